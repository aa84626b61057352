package corpus

import (
	"errors"
	"fmt"
	"slices"

	"example.com/crfkit/internal/option"
)

// jsonlFormat is one JSON object per sentence, as annotation tools export them: a text with spans, or tokens with labels.
type jsonlFormat struct{}

func (jsonlFormat) getProperties() formatProperties {
	return formatProperties{name: "jsonl", delimiter: lineEndDelimiter, hasLabels: true, hasRawText: true, columnCount: 1}
}

func (jsonlFormat) detectMismatch(text []byte, o *Options) error {
	if len(text) == 0 || text[0] == '{' || text[0] == '[' {
		return nil
	}
	if err := detectCoNLLU(text, o.Format); err != nil {
		return err
	}
	return option.Errorf("expected a JSON object, found %.20q; raw text is %s, and rows are %s", getFirstLine(text), option.InputFormat.With(Text), option.InputFormat.With(Columns))
}

func (jsonlFormat) parse(b *Batch, text []byte) error {
	if b.recordParser == nil {
		b.recordParser = newRecordParser()
	}
	p := b.recordParser
	p.batch = b
	if b.source.ForcesSpans {
		p.outsideLabel = b.appendText(anyLabel)
	} else {
		p.outsideLabel = b.appendText("O")
	}
	for line := range b.splitLines(text) {
		if err := p.parseLine(line); err != nil {
			return b.newErrorAt(int(line.Start), err)
		}
	}
	return nil
}

// A recordParser converts records to sentences. A batch retains it for its buffers.
type recordParser struct {
	batch        *Batch
	cursor       jsonCursor
	outsideLabel Span // of the tokens in no span

	tokenLayout, spanLayout, annotationLayout, resultLayout objectLayout

	members      recordMembers
	tokenStrings []Span
	tokenLabels  []Span
	tokenObjects []annotation
	listedSpans  []annotation // of all the record's lists
	spans        []annotation // those that label the sentence
	tokens       []Span       // of the sentence
	pieces       []Span       // scratch for splitTokens
}

func newRecordParser() *recordParser {
	p := new(recordParser)
	p.tokenLayout.keys = annotationKeys[:labelField]
	p.spanLayout.keys = annotationKeys
	p.annotationLayout.keys = taskAnnotationKeys
	p.resultLayout.keys = resultKeys
	return p
}

// recordMembers is what one pass over a record finds. A value that is absent is an empty span.
type recordMembers struct {
	text           Span // unescaped
	hasText        bool
	hasTokens      bool
	hasLabelNames  bool // tokenLabels is an array of strings
	hasID          bool
	relations      Span
	isReviewed     bool // an annotator has seen the record, so no spans means that it has none
	isRejected     bool
	isTask         bool // of Label Studio
	hasSpanGroups  bool // "spans" is no list of spans: in spaCy it is an object
	spanLists      [len(spanKeys)]spanList
	tokenLabels    Span
	taskAnnotation taskAnnotation
	taskPrediction Span
}

// spanKeys are the members that may hold a list of spans, in order of precedence.
var spanKeys = [...]string{"spans", "ents", "entities", "label", "labels"}

func findSpanKey(key []byte) int {
	return slices.IndexFunc(spanKeys[:], func(spanKey string) bool { return string(key) == spanKey })
}

const tokenLabelsKey = "ner_tags"

// parseLine adds the sentence of a line, unless the line is blank or labelled input must skip it.
func (p *recordParser) parseLine(line Span) error {
	b, c := p.batch, &p.cursor
	c.batch = b
	c.text = b.Text[:line.End]
	c.offset = int(line.Start)
	c.err = nil
	isArray := b.source.hasSplitRecords
	if c.peek() == 0 {
		return nil
	}
	if isArray && c.accept('[') && c.accept(']') {
		b.Trailer = newSpan(int(line.Start), int(line.End)+1)
		return nil
	}
	c.peek()
	record := Record{Object: newSpan(c.offset, 0)}
	p.readMembers()
	record.Object.End = uint32(c.offset)
	if isArray && !c.accept(',') {
		c.accept(']')
	}
	if c.peek() != 0 {
		c.failExpecting("the end of the record")
	}
	if c.err != nil {
		return c.err
	}
	isSkipped, err := p.addRows(&record)
	if c.err != nil {
		return c.err
	}
	if err != nil {
		return err
	}
	if isSkipped {
		b.source.skippedRecordCount.Add(1)
		return nil
	}
	b.Records = append(b.Records, record)
	b.Lines = append(b.Lines, line)
	b.EndSentence()
	return nil
}

func (p *recordParser) readMembers() {
	c, m := &p.cursor, &p.members
	*m = recordMembers{}
	p.listedSpans = p.listedSpans[:0]
	p.tokenStrings = p.tokenStrings[:0]
	p.tokenObjects = p.tokenObjects[:0]
	for key := range c.readMembers() {
		switch first := c.peek(); {
		case (string(key) == "text" || string(key) == "data" && !m.hasText) && first == '"':
			m.text = c.readString()
			m.hasText = true
			m.isTask = false
		case string(key) == "data" && first == '{' && !m.hasText:
			p.readTaskData()
		case string(key) == "tokens" && first == '[':
			p.readTokens()
		case string(key) == tokenLabelsKey && first == '[':
			start := c.offset
			p.tokenLabels, m.hasLabelNames = c.readStrings(p.tokenLabels[:0])
			m.tokenLabels = newSpan(start, c.offset)
		case (string(key) == "annotations" || string(key) == "completions") && first == '[':
			if err := c.tryRead(p.readTaskAnnotations); err != nil { // an error only if the record is a task
				m.taskAnnotation.err = err
			}
		case string(key) == "answer" && first == '"':
			m.isRejected = p.readIsRejected()
			m.isReviewed = true
		case (first == '[' || first == 'n') && findSpanKey(key) >= 0:
			p.readSpanList(findSpanKey(key))
		default:
			m.recordValue(key, c.skipValue())
		}
	}
}

// recordValue notes a member that is read later, if at all.
func (m *recordMembers) recordValue(key []byte, value Span) {
	switch string(key) {
	case "id":
		m.hasID = true
	case "relations":
		m.relations = value
	case "annotation_id":
		m.isReviewed = true
	case tokenLabelsKey:
		m.tokenLabels = value
	case "predictions":
		m.taskPrediction = value
	case "spans":
		m.hasSpanGroups = true
	}
}

func (p *recordParser) readTokens() {
	c := &p.cursor
	p.members.hasTokens = true
	for range c.readElements() {
		if c.peek() == '{' {
			p.tokenObjects = append(p.tokenObjects, annotation{})
			p.readAnnotation(&p.tokenObjects[len(p.tokenObjects)-1], &p.tokenLayout)
		} else {
			p.tokenStrings = append(p.tokenStrings, c.readString())
		}
	}
}

// addRows completes record, and adds its rows to the batch.
func (p *recordParser) addRows(record *Record) (isSkipped bool, err error) {
	m, needsLabels := &p.members, p.batch.source.Labelled && !p.batch.source.ForcesSpans
	if needsLabels && m.isRejected {
		return true, nil
	}
	hasSpans := p.selectSpans(record)
	if m.isRejected {
		p.spans = p.spans[:0]
	}
	if m.hasTokens && len(p.tokenObjects) == 0 && (!m.hasText || !m.tokenLabels.isEmpty() || !hasSpans && len(p.tokenStrings) > 0) {
		*record = Record{Object: record.Object, Key: tokenLabelsKey, Value: m.tokenLabels, Dialect: TokenLabels}
		return false, p.addTokenLabelRows()
	}
	switch {
	case !m.hasText:
		return false, errors.New(`the record has neither a string "text" nor a list of strings "tokens"`)
	case needsLabels && !hasSpans && m.isTask:
		return true, nil
	case needsLabels && !hasSpans && !m.isReviewed:
		return false, fmt.Errorf(`the record has no spans under any of %q; write "spans": [] for a text that has none`, spanKeys)
	}
	record.Text = m.text
	record.HasTokens = len(p.tokenObjects) > 0
	return false, p.addTextRows(record)
}

// addTokenLabelRows adds the rows of a record whose tokens are strings.
func (p *recordParser) addTokenLabelRows() error {
	b := p.batch
	if !b.source.Labelled {
		b.Cells = append(b.Cells, p.tokenStrings...)
		b.endSingleCellRows()
		return nil
	}
	switch m := &p.members; {
	case b.source.ForcesSpans && (m.tokenLabels.isEmpty() || m.isRejected):
		p.addOutsideRows(p.tokenStrings)
		return nil
	case m.tokenLabels.isEmpty():
		return fmt.Errorf(`the record has "tokens" but no %q`, tokenLabelsKey)
	case !m.hasLabelNames:
		return fmt.Errorf("%q must hold the names of labels, found %.20q; convert class numbers with ClassLabel.int2str", tokenLabelsKey, b.Bytes(m.tokenLabels))
	case len(p.tokenLabels) != len(p.tokenStrings):
		return fmt.Errorf(`the record has %d "tokens" but %d %q`, len(p.tokenStrings), len(p.tokenLabels), tokenLabelsKey)
	}
	for i, label := range p.tokenLabels {
		label = b.trimSpaces(label)
		if err := validateLabel(b.Bytes(label)); err != nil {
			return err
		}
		b.Cells = append(b.Cells, p.tokenStrings[i], label)
		b.endRow()
	}
	return nil
}

func validateLabel(label []byte) error {
	if len(label) == 0 || !all(label, func(c byte) bool { return c >= ' ' }) {
		return fmt.Errorf("the label %.40q is empty or has a control character", label)
	}
	return nil
}
