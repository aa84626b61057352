package corpus

import (
	"bytes"
	"cmp"
)

// A taskAnnotation is one annotator's spans in a Label Studio task.
type taskAnnotation struct {
	hasResults       bool
	first, end       int // in recordParser.listedSpans
	fromName, toName Span
	err              error // of its first invalid span
}

// readTaskData reads the data of a task. Its text is the member "text", or else the only string.
func (p *recordParser) readTaskData() {
	c, m := &p.cursor, &p.members
	stringCount, hasTextKey := 0, false
	for key := range c.readMembers() {
		if c.peek() != '"' || hasTextKey {
			c.skipValue()
			continue
		}
		hasTextKey = string(key) == "text"
		m.text = c.readString()
		stringCount++
	}
	m.hasText = hasTextKey || stringCount == 1
	m.isTask = m.hasText
}

// The members of a task's annotation.
const (
	resultField = iota
	cancelledField
	groundTruthField
)

var taskAnnotationKeys = []string{resultField: "result", cancelledField: "was_cancelled", groundTruthField: "ground_truth"}

// readTaskAnnotations selects a task's ground truth, or else its first annotation that was not cancelled.
func (p *recordParser) readTaskAnnotations() {
	c, selected := &p.cursor, &p.members.taskAnnotation
	for range c.readElements() {
		var a taskAnnotation
		isCancelled, isGroundTruth := false, false
		for index, field := 0, 0; field != endOfObject; index++ {
			switch field = c.readField(&p.annotationLayout, index); field {
			case resultField:
				a = taskAnnotation{hasResults: true, first: len(p.listedSpans)}
				if err := c.tryRead(func() { p.readTaskResults(&a) }); err != nil {
					a.err = err
				}
				a.end = len(p.listedSpans)
			case cancelledField:
				isCancelled = c.readFlag()
			case groundTruthField:
				isGroundTruth = c.readFlag()
			case otherField:
				c.skipValue()
			}
		}
		if !isCancelled && (isGroundTruth || !selected.hasResults) {
			*selected = a
		}
	}
}

// The members of a result.
const (
	valueField = iota
	fromNameField
	toNameField
	typeField
)

var resultKeys = []string{valueField: "value", fromNameField: "from_name", toNameField: "to_name", typeField: "type"}

func (p *recordParser) readTaskResults(a *taskAnnotation) {
	for range p.cursor.readElements() {
		p.readTaskResult(a)
	}
}

// readTaskResult reads one result. Other types than "labels", such as relations and choices, hold no span.
func (p *recordParser) readTaskResult(a *taskAnnotation) {
	c := &p.cursor
	var span annotation
	var fromName, toName Span
	var spanErr error
	isSpan, hasValue := false, false
	for index, field := 0, 0; field != endOfObject; index++ {
		switch field = c.readField(&p.resultLayout, index); field {
		case valueField:
			hasValue = true
			spanErr = c.tryRead(func() { p.readSpan(&span) })
		case fromNameField:
			fromName = c.readString()
		case toNameField:
			toName = c.readString()
		case typeField:
			isSpan = bytes.EqualFold(p.batch.Bytes(c.readString()), []byte("labels"))
		case otherField:
			c.skipValue()
		}
	}
	if isSpan && hasValue {
		a.fromName = fromName
		a.toName = toName
		a.err = cmp.Or(a.err, spanErr)
		p.listedSpans = append(p.listedSpans, span)
	}
}

// selectTaskSpans is selectSpans for a task.
func (p *recordParser) selectTaskSpans(record *Record) (hasSpans bool) {
	a := &p.members.taskAnnotation
	record.Key = "predictions"
	record.Value = p.members.taskPrediction
	record.Dialect = LabelStudioTasks
	record.FromName = a.fromName
	record.ToName = a.toName
	if p.batch.source.Labelled && a.err != nil {
		p.cursor.fail(a.err)
	} else if p.batch.source.Labelled {
		p.spans = append(p.spans, p.listedSpans[a.first:a.end]...)
	}
	return a.hasResults
}
