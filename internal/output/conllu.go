package output

import (
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/tag"
)

// A conlluPrinter writes CoNLL-U input back, with the predicted fields replaced.
type conlluPrinter struct {
	columns []int
	fields  [][]string // [label][index in columns]
}

func newCoNLLUPrinter(e *tag.Engine, style Style) *conlluPrinter {
	p := &conlluPrinter{columns: style.LabelColumn.Indexes()}
	for _, name := range e.Tags.Names {
		p.fields = append(p.fields, style.LabelColumn.SplitLabel(name))
	}
	return p
}

func (p *conlluPrinter) print(out *tag.Output, s *tag.Sentence) error {
	b, text := s.Batch, out.Text
	rest := b.Lines[s.Index]
	for i, label := range s.Path {
		for j, column := range p.columns {
			field := b.FindField(s.First+i, column)
			text = append(b.AppendEcho(text, corpus.Span{Start: rest.Start, End: field.Start}), p.fields[label][j]...)
			rest.Start = field.End
		}
	}
	out.Text = b.AppendEcho(text, rest)
	return nil
}
