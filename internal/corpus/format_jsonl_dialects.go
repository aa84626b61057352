package corpus

import (
	"errors"
)

// An annotation is a span or a token of a record.
type annotation struct {
	start, end int  // in the record's offset unit
	label      Span // of a span
	text       Span // the annotated text, if the record repeats it
	isRejected bool // by its own "answer", which Prodigy sets when it merges binary decisions
	bytes      Span // start and end in the batch's text, once they are converted
}

// A spanList is a member of a record that holds spans.
type spanList struct {
	value      Span // empty if the record lacks the member
	dialect    Dialect
	first, end int // in recordParser.listedSpans
}

// selectSpans sets the fields of record that say where and how its spans are written, and
// reports whether it has a list of them. If the input is labelled, it also fills p.spans.
func (p *recordParser) selectSpans(record *Record) (hasSpans bool) {
	m := &p.members
	p.spans = p.spans[:0]
	if m.isTask {
		return p.selectTaskSpans(record)
	}
	record.Relations = m.relations
	record.Key = "spans"
	if m.hasSpanGroups {
		record.Key = "ents"
	}
	for i := range m.spanLists {
		list := &m.spanLists[i]
		isEmpty := list.first == list.end
		if list.value.isEmpty() || isEmpty && hasSpans {
			continue
		}
		hasSpans = true
		record.Key = spanKeys[i]
		record.Value = list.value
		record.Dialect = list.dialect
		if !isEmpty {
			p.spans = append(p.spans, p.listedSpans[list.first:list.end]...)
			break
		}
		if record.Key == "entities" && !m.relations.isEmpty() {
			record.Dialect = OffsetObjects
		} else if record.Key != "spans" && record.Key != "ents" {
			record.Dialect = SpanTriples
		}
	}
	// Triples under "entities" are also spaCy's training data, which has no "id".
	if record.Dialect == OffsetObjects || record.Dialect == SpanTriples && (m.hasID || record.Key == "label" || record.Key == "labels") {
		record.OffsetUnit = UTF16Units
	}
	if !p.batch.source.Labelled {
		p.spans = p.spans[:0]
	}
	return hasSpans
}

// readSpanList reads the value of spanKeys[keyIndex], which is an array or null. An array of
// strings or numbers, such as the classes of the whole text, is not a list of spans.
func (p *recordParser) readSpanList(keyIndex int) {
	c, start := &p.cursor, p.cursor.offset
	list := spanList{first: len(p.listedSpans)}
	if c.peek() == 'n' {
		c.skipValue()
	} else {
		for range c.readElements() {
			if first := c.peek(); first != '[' && first != '{' && len(p.listedSpans) == list.first {
				c.rewind(start)
				p.members.recordValue([]byte(spanKeys[keyIndex]), c.skipValue())
				return
			}
			p.listedSpans = append(p.listedSpans, annotation{})
			list.dialect = p.readSpan(&p.listedSpans[len(p.listedSpans)-1])
		}
	}
	list.value = newSpan(start, c.offset)
	list.end = len(p.listedSpans)
	p.members.spanLists[keyIndex] = list
}

// readSpan reads a triple or an object.
func (p *recordParser) readSpan(span *annotation) Dialect {
	c := &p.cursor
	if !c.accept('[') {
		return p.readAnnotation(span, &p.spanLayout)
	}
	span.start = c.readInteger()
	c.expect(',')
	span.end = c.readInteger()
	c.expect(',')
	span.label = c.readString()
	for c.accept(',') {
		c.skipValue()
	}
	c.expect(']')
	return SpanTriples
}

// The members of a span or token. A token has only those before labelField.
const (
	startField = iota
	endField
	textField
	startOffsetField
	endOffsetField
	labelField
	labelsField
	answerField
)

var annotationKeys = []string{
	startField: "start", endField: "end", textField: "text", startOffsetField: "start_offset", endOffsetField: "end_offset",
	labelField: "label", labelsField: "labels", answerField: "answer",
}

var errNoOffsets = errors.New(`a span or token lacks "start" or "end"`)

// readAnnotation reads the object of a span or of a token.
func (p *recordParser) readAnnotation(a *annotation, layout *objectLayout) (dialect Dialect) {
	c := &p.cursor
	a.start = -1
	a.end = -1
	for index := 0; ; index++ {
		switch field := c.readField(layout, index); {
		case field == endOfObject:
			if a.start < 0 || a.end < 0 {
				c.fail(errNoOffsets)
			}
			return dialect
		case field == startField:
			a.start = c.readInteger()
		case field == endField || field == endOffsetField:
			a.end = c.readInteger()
		case field == textField && c.peek() == '"':
			a.text = c.readString()
		case field == otherField:
			c.skipValue()
		case field == startOffsetField:
			a.start = c.readInteger()
			dialect = OffsetObjects
		case field == answerField && c.peek() == '"':
			a.isRejected = p.readIsRejected()
		case field == labelField:
			a.label = c.readString()
		case field == labelsField:
			dialect = LabelStudioValues
			a.label = p.readOnlyLabel()
		default:
			c.skipValue()
		}
	}
}

func (p *recordParser) readOnlyLabel() (label Span) {
	c := &p.cursor
	for index := range c.readElements() {
		if index > 0 {
			c.fail(errors.New("a span has several labels, but each token can have only one"))
		}
		label = c.readString()
	}
	return label
}

// readIsRejected reads one of Prodigy's answers, and reports whether it withholds the annotation.
func (p *recordParser) readIsRejected() bool {
	answer := p.batch.Bytes(p.cursor.readString())
	return string(answer) == "reject" || string(answer) == "ignore"
}
