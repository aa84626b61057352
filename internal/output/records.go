package output

import (
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// A recordPrinter writes each JSON record back, with the predicted spans in the record's own dialect.
type recordPrinter struct {
	json      *jsonPrinter
	relations *relationIndex // of the record being printed; usually nil
}

func (p recordPrinter) print(out *tag.Output, s *tag.Sentence) error {
	b := s.Batch
	record, line := &b.Records[s.Index], b.Lines[s.Index]
	if p.json.tags == nil && record.Dialect != corpus.TokenLabels {
		return option.Errorf("the model's labels form no spans to write into a record; use %s", option.OutputFormat.With(JSON))
	}
	if p.relations = newRelationIndex(b, record); p.relations != nil {
		out.Text = p.appendRecordWithRelations(out.Text, s, record)
		return nil
	}
	value := record.Value
	isNewMember := value.Start == value.End
	if isNewMember {
		value = corpus.Span{Start: record.Object.End - 1, End: record.Object.End - 1}
	}
	text := append(out.Text, b.Text[line.Start:value.Start]...)
	if isNewMember {
		text = append(append(append(text, `,"`...), record.Key...), `":`...)
	}
	switch record.Dialect {
	case corpus.TokenLabels:
		text = p.json.appendLabels(text, s.Path)
	case corpus.LabelStudioTasks:
		text = p.appendSpans(append(text, `[{"result":`...), s, record)
		if p.json.style.Verbose > 0 {
			text = appendSignificant(append(text, `,"score":`...), s.Probability())
		}
		text = append(text, "}]"...)
	default:
		text = p.appendSpans(text, s, record)
	}
	out.Text = append(append(text, b.Text[value.End:line.End]...), '\n')
	return nil
}

// appendRecordWithRelations appends the record's line with both its entities and its relations replaced.
func (p recordPrinter) appendRecordWithRelations(text []byte, s *tag.Sentence, record *corpus.Record) []byte {
	type replacement struct {
		old corpus.Span
		new []byte
	}
	first := replacement{record.Value, p.appendSpans(nil, s, record)}
	second := replacement{record.Relations, p.relations.appendRelations(nil)}
	if second.old.Start < first.old.Start {
		first, second = second, first
	}
	input, line := s.Batch.Text, s.Batch.Lines[s.Index]
	text = append(append(text, input[line.Start:first.old.Start]...), first.new...)
	text = append(append(text, input[first.old.End:second.old.Start]...), second.new...)
	return append(append(text, input[second.old.End:line.End]...), '\n')
}

// A locatedSpan is a predicted span with its position in the record's text.
type locatedSpan struct {
	tokens     scheme.Span
	index      int // among the record's spans
	start, end int // in the record's offset unit
	text       []byte
}

func (p recordPrinter) appendSpans(text []byte, s *tag.Sentence, record *corpus.Record) []byte {
	j, counter := p.json, s.Batch.NewOffsetCounter(record.Text, record.OffsetUnit)
	j.spans = j.tags.AppendSpans(j.spans[:0], s.Path)
	text = append(text, '[')
	for index, tokens := range j.spans {
		span := locateSpan(s, tokens, &counter)
		span.index = index
		text = append(p.appendSpan(text, s, record, &span), ',')
	}
	return appendClosingBracket(text, ']')
}

func (p recordPrinter) appendSpan(text []byte, s *tag.Sentence, record *corpus.Record, span *locatedSpan) []byte {
	b, label, probabilityKey := s.Batch, p.json.types[span.tokens.Type], `,"probability":`
	switch record.Dialect {
	case corpus.SpanTriples:
		text = appendNumber(appendNumber(text, "[", span.start), ",", span.end)
		return append(append(append(text, ','), label...), ']')
	case corpus.OffsetObjects:
		text = append(append(p.relations.appendID(append(text, `{"id":`...), span), `,"label":`...), label...)
		text = appendNumber(appendNumber(text, `,"start_offset":`, span.start), `,"end_offset":`, span.end)
	case corpus.LabelStudioValues:
		text = appendLabelStudioValue(text, span, label)
	case corpus.LabelStudioTasks:
		text = appendName(append(text, `{"from_name":`...), b.Bytes(record.FromName), "label")
		text = appendName(append(text, `,"to_name":`...), b.Bytes(record.ToName), "text")
		text = append(appendLabelStudioValue(append(text, `,"type":"labels","value":`...), span, label), '}')
		probabilityKey = `,"score":`
	default:
		text = appendNumber(appendNumber(text, `{"start":`, span.start), `,"end":`, span.end)
		if record.HasTokens && record.Key == "spans" { // Prodigy's token_end is inclusive
			text = appendNumber(text, `,"token_start":`, int(b.TokenIDs[s.First+int(span.tokens.Start)]))
			text = appendNumber(text, `,"token_end":`, int(b.TokenIDs[s.First+int(span.tokens.End)-1]))
		}
		text = append(append(text, `,"label":`...), label...)
	}
	return append(p.json.appendSpanProbability(text, probabilityKey, s, span.tokens), '}')
}

// appendLabelStudioValue appends an object without its closing brace.
func appendLabelStudioValue(text []byte, span *locatedSpan, label []byte) []byte {
	text = appendNumber(appendNumber(text, `{"start":`, span.start), `,"end":`, span.end)
	text = appendQuoted(append(text, `,"text":`...), span.text)
	return append(append(append(text, `,"labels":[`...), label...), ']')
}

func appendName(text, name []byte, defaultName string) []byte {
	if len(name) == 0 {
		return appendQuoted(text, []byte(defaultName))
	}
	return appendQuoted(text, name)
}
