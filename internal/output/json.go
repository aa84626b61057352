package output

import (
	"encoding/json"
	"strconv"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// A jsonPrinter writes one object per sentence. It appends the fields directly, since
// reflection would take many times as long as tagging.
type jsonPrinter struct {
	style         Style
	tags          *scheme.Tagset // nil if the labels form no spans
	labels, types [][]byte       // as JSON strings

	spans       []scheme.Span
	conditional lattice.Conditional
}

func newJSONPrinter(e *tag.Engine, style Style) *jsonPrinter {
	p := &jsonPrinter{style: style, labels: quoteAll(e.Tags.Names), types: quoteAll(e.Tags.Types)}
	if e.Tags.FormsSpans() {
		p.tags = e.Tags
	}
	return p
}

func quoteAll(names []string) (quoted [][]byte) {
	for _, name := range names {
		text, _ := json.Marshal(name) // a string cannot fail
		quoted = append(quoted, text)
	}
	return quoted
}

func (p *jsonPrinter) print(out *tag.Output, s *tag.Sentence) error {
	text := append(out.Text, `{"tokens":[`...)
	for i := range s.Path {
		text = append(appendQuoted(text, s.Batch.Bytes(s.Batch.TokenText(s.First+i))), ',')
	}
	text = p.appendPath(append(appendClosingBracket(text, ']'), ','), s, s.Path)
	if p.style.Verbose > 0 {
		text = p.appendProbabilities(text, s)
	}
	out.Text = text
	if p.style.Verbose > 1 {
		if err := p.printAllMarginals(out, s); err != nil {
			return err
		}
	}
	if p.style.Paths > 0 {
		if err := p.printPaths(out, s); err != nil {
			return err
		}
	}
	out.Text = append(out.Text, "}\n"...)
	return nil
}

func (p *jsonPrinter) printPaths(out *tag.Output, s *tag.Sentence) error {
	separator := `,"nbest":[{`
	for path, probability := range s.Paths(p.style.Paths) {
		text := p.appendPath(append(out.Text, separator...), s, path)
		out.Text = append(appendSignificant(append(text, `,"probability":`...), probability), '}')
		separator = ",{"
		if err := out.FlushIfFull(); err != nil {
			return err
		}
	}
	out.Text = append(out.Text, ']')
	return nil
}

func (p *jsonPrinter) appendLabels(text []byte, path []int32) []byte {
	text = append(text, '[')
	for _, label := range path {
		text = append(append(text, p.labels[label]...), ',')
	}
	return appendClosingBracket(text, ']')
}

func (p *jsonPrinter) appendPath(text []byte, s *tag.Sentence, path []int32) []byte {
	text = append(p.appendLabels(append(text, `"labels":`...), path), `,"spans":[`...)
	if p.tags != nil {
		p.spans = p.tags.AppendSpans(p.spans[:0], path)
		text = p.appendSpans(text, s)
	}
	return appendClosingBracket(text, ']')
}

func (p *jsonPrinter) appendSpans(text []byte, s *tag.Sentence) []byte {
	source, hasText := s.Batch.FindText(s.Index)
	counter := s.Batch.NewOffsetCounter(source, corpus.CodePoints)
	for _, span := range p.spans {
		text = appendNumber(append(text, '{'), `"from":`, int(span.Start))
		text = appendNumber(text, `,"to":`, int(span.End))
		if p.tags.Types[span.Type] != "" {
			text = append(append(text, `,"type":`...), p.types[span.Type]...)
		}
		if hasText {
			located := locateSpan(s, span, &counter)
			text = appendNumber(appendNumber(text, `,"start":`, located.start), `,"end":`, located.end)
			text = appendQuoted(append(text, `,"text":`...), located.text)
		}
		text = append(p.appendSpanProbability(text, `,"probability":`, s, span), "},"...)
	}
	return text
}

func locateSpan(s *tag.Sentence, tokens scheme.Span, counter *corpus.OffsetCounter) locatedSpan {
	b := s.Batch
	start, end := b.TokenSpan(s.First+int(tokens.Start)).Start, b.TokenSpan(s.First+int(tokens.End)-1).End
	return locatedSpan{tokens: tokens, start: counter.CountUnits(start), end: counter.CountUnits(end), text: b.Text[start:end]}
}

// appendSpanProbability appends key and the span's probability, if the style is verbose.
func (p *jsonPrinter) appendSpanProbability(text []byte, key string, s *tag.Sentence, span scheme.Span) []byte {
	if p.style.Verbose == 0 {
		return text
	}
	return appendSignificant(append(text, key...), s.SpanProbability(&p.conditional, p.tags, span))
}

func (p *jsonPrinter) appendProbabilities(text []byte, s *tag.Sentence) []byte {
	text = append(appendSignificant(append(text, `,"probability":`...), s.Probability()), `,"marginals":[`...)
	for i, label := range s.Path {
		text = append(appendSignificant(text, s.Marginals(i)[label]), ',')
	}
	return appendClosingBracket(text, ']')
}

func (p *jsonPrinter) printAllMarginals(out *tag.Output, s *tag.Sentence) error {
	out.Text = append(out.Text, `,"all_marginals":[`...)
	for i := range s.Path {
		if err := out.FlushIfFull(); err != nil {
			return err
		}
		text := append(out.Text, '{')
		for label, marginal := range s.Marginals(i) {
			text = append(appendSignificant(append(append(text, p.labels[label]...), ':'), marginal), ',')
		}
		out.Text = append(appendClosingBracket(text, '}'), ',')
	}
	out.Text = appendClosingBracket(out.Text, ']')
	return nil
}

// appendClosingBracket closes an array or an object, and removes the comma after its last member.
func appendClosingBracket(text []byte, bracket byte) []byte {
	if text[len(text)-1] == ',' {
		text = text[:len(text)-1]
	}
	return append(text, bracket)
}

func appendNumber(text []byte, name string, n int) []byte {
	return strconv.AppendInt(append(text, name...), int64(n), 10)
}

// appendQuoted appends valid UTF-8 as a JSON string. It calls the library if
// s has a character that needs escaping in JSON or in HTML.
func appendQuoted(text, s []byte) []byte {
	for _, c := range s {
		if c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			quoted, _ := json.Marshal(string(s)) // a string cannot fail
			return append(text, quoted...)
		}
	}
	return append(append(append(text, '"'), s...), '"')
}
