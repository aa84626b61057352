package output

import (
	"strconv"

	"example.com/crfkit/internal/tag"
)

// A columnPrinter writes CRF++'s output.
type columnPrinter struct {
	style  Style
	labels []string

	// The n-best paths differ from the best in few labels, so they copy most of its rows.
	bestRows []byte
	rowEnds  []int // [1+token] offsets in bestRows
}

func newColumnPrinter(e *tag.Engine, style Style) *columnPrinter {
	return &columnPrinter{style: style, labels: e.Tags.Names}
}

func (p *columnPrinter) print(out *tag.Output, s *tag.Sentence) error {
	if p.style.Paths > 0 && len(s.Path) > 0 {
		return p.printPaths(out, s)
	}
	if p.style.Verbose > 0 && len(s.Path) > 0 {
		out.Text = append(appendProbability(append(out.Text, "# "...), s.Probability()), '\n')
	}
	for i, label := range s.Path {
		out.Text = p.appendRow(out.Text, s, i, label)
		if err := out.FlushIfFull(); err != nil {
			return err
		}
	}
	out.Text = append(out.Text, '\n')
	return nil
}

func (p *columnPrinter) printPaths(out *tag.Output, s *tag.Sentence) error {
	p.bestRows = p.bestRows[:0]
	p.rowEnds = append(p.rowEnds[:0], 0)
	for i, label := range s.Path {
		p.bestRows = p.appendRow(p.bestRows, s, i, label)
		p.rowEnds = append(p.rowEnds, len(p.bestRows))
	}
	rank := int64(0)
	for path, probability := range s.Paths(p.style.Paths) {
		text := append(strconv.AppendInt(append(out.Text, "# "...), rank, 10), ' ')
		text = append(appendProbability(text, probability), '\n')
		copiedBytes := 0
		for i, label := range path {
			if label != s.Path[i] {
				text = p.appendRow(append(text, p.bestRows[copiedBytes:p.rowEnds[i]]...), s, i, label)
				copiedBytes = p.rowEnds[i+1]
			}
		}
		out.Text = append(append(text, p.bestRows[copiedBytes:]...), '\n')
		if err := out.FlushIfFull(); err != nil {
			return err
		}
		rank++
	}
	return nil
}

func (p *columnPrinter) appendRow(text []byte, s *tag.Sentence, i int, label int32) []byte {
	b, token := s.Batch, s.First+i
	for _, cell := range b.Cells[b.Rows[token]:b.Rows[token+1]] {
		text = append(b.AppendEcho(text, cell), '\t')
	}
	text = append(text, p.labels[label]...)
	if p.style.Verbose > 0 {
		text = appendMarginals(text, '/', p.style.Verbose, p.labels, s.Marginals(i), label)
	}
	return append(text, '\n')
}

// appendMarginals appends the marginal of label, and above verbosity 1 the name and marginal of every label.
func appendMarginals(text []byte, separator byte, verbosity int, names []string, marginals []float64, label int32) []byte {
	text = appendProbability(append(text, separator), marginals[label])
	if verbosity > 1 {
		for j, name := range names {
			text = appendProbability(append(append(append(text, '\t'), name...), separator), marginals[j])
		}
	}
	return text
}
