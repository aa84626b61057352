package output

import (
	"strconv"

	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/tag"
)

// A crfsuitePrinter writes the output of `crfsuite tag`. Verbose 1 is its -p -i, and 2 adds -l.
type crfsuitePrinter struct {
	style       Style
	labels      []string
	conditional lattice.Conditional
}

func newCRFsuitePrinter(e *tag.Engine, style Style) *crfsuitePrinter {
	return &crfsuitePrinter{style: style, labels: e.Tags.Names}
}

func (p *crfsuitePrinter) print(out *tag.Output, s *tag.Sentence) error {
	if p.style.Paths > 0 {
		for path, probability := range s.Paths(p.style.Paths) {
			out.Text = appendProbabilityLine(out.Text, probability)
			if err := p.printLabels(out, s, path); err != nil {
				return err
			}
		}
		return nil
	}
	if p.style.Verbose > 0 {
		score := s.Score()
		text := strconv.AppendFloat(append(out.Text, "@score\t"...), score, 'f', 6, 64)
		text = strconv.AppendFloat(append(text, '\t'), score-s.LogProbability(&p.conditional), 'f', 6, 64)
		out.Text = appendProbabilityLine(append(text, '\n'), s.Probability())
	}
	return p.printLabels(out, s, s.Path)
}

func appendProbabilityLine(text []byte, probability float64) []byte {
	return append(appendProbability(append(text, "@probability\t"...), probability), '\n')
}

func (p *crfsuitePrinter) printLabels(out *tag.Output, s *tag.Sentence, path []int32) error {
	for i, label := range path {
		text := append(out.Text, p.labels[label]...)
		if p.style.Verbose > 0 {
			text = appendMarginals(text, ':', p.style.Verbose, p.labels, s.Marginals(i), label)
		}
		out.Text = append(text, '\n')
		if err := out.FlushIfFull(); err != nil {
			return err
		}
	}
	out.Text = append(out.Text, '\n')
	return nil
}
