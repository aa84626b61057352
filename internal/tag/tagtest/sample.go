// Package tagtest generates random models and sentences for tests.
package tagtest

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// The lines cover shift groups with gaps and duplicates, shared and nested prefixes, and real values.
var templateLines = []string{
	"U00:%x[-2,0]", "U01:%x[-1,0]", "U02:%x[0,0]", "U03:%x[1,0]", "U04:%x[3,0]", "U05:%x[0,0]", "U06:%x[9,0]",
	"U10:%x[-1,0]/%x[0,1]", "U11:%x[0,0]/%x[1,1]", "U12:%x[2,0]/%x[3,1]", "U13:%x[0,0]-%x[1,1]",
	"U2%x[0,1]", "U2%x[1,1]", "U2a%x[-1,1]", "U", "U30:%x[@-1,0]", "U31:%v[0,2]", "U32:%x[0,1]%v[-1,2]", "U33:%x[1,1]",
	"U40:%x[-3..-1,0]", "U41:%x[1..2,1]", "U02:%x[0,0]", "U42:%x[0..1,0]/%x[0,1]",
	"B", "B0:%x[0,1]", "B1:%x[-1,1]", "B2:%x[-1,0]%x[0,0]", "*4:%x[1,0]",
}

// A Sample is a random model, sentences for it, and their expected scores.
type Sample struct {
	Model   *model.Model
	Batch   corpus.Batch
	frame   *template.Frame
	weights [2]map[string][]float32 // unigram, bigram
}

// Must returns value, and panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// DrawSample returns a model with that many labels, and one sentence for each of lengths.
func DrawSample(r *rand.Rand, labels int, lengths ...int) *Sample {
	return drawSample(r, labels, templateLines, lengths)
}

// DrawSparseSample is DrawSample for a model with sparse tables, label parts and no bigram macros.
func DrawSparseSample(r *rand.Rand, labels int, lengths ...int) *Sample {
	s := drawSample(r, labels, templateLines[:slices.Index(templateLines, "B")+1], lengths)
	s.RedrawAsSparse(r, 0)
	return s
}

// RedrawAsSparse gives the model label parts and sparse tables. Unigram rows have no weights before firstColumn.
func (s *Sample) RedrawAsSparse(r *rand.Rand, firstColumn int) {
	labels := len(s.Model.Labels)
	names := make([]string, labels)
	for label := range names {
		names[label] = fmt.Sprintf("%d|a%d|b%d", label%5, r.IntN(4), r.IntN(labels))
	}
	parts := Must(model.SplitLabels(names, "|"))
	s.Model.SetSparseTables(parts, [2]model.SparseRows{s.redrawTable(r, parts, 0, firstColumn), s.redrawTable(r, parts, 1, 0)})
}

// redrawTable gives each feature of a table a random sparse row, and expands it, by definition, into s.weights.
func (s *Sample) redrawTable(r *rand.Rand, parts *model.LabelParts, table, firstColumn int) model.SparseRows {
	labelCount, side := parts.LabelCount(), parts.ColumnCount()
	listColumns := func(label int) []int {
		columns := []int{label}
		for _, part := range parts.ListParts()[label] {
			columns = append(columns, labelCount+int(part))
		}
		return columns
	}
	keys := new(model.Keys)
	var rows [][]model.Entry
	for _, key := range slices.Sorted(maps.Keys(s.weights[table])) {
		var entries []model.Entry
		stored, density := DrawWeights(r, []int{side, side * side}[table]), r.Float64()*r.Float64()
		for column, weight := range stored {
			if r.Float64() < density && column >= firstColumn {
				entries = append(entries, model.Entry{Column: uint32(column), Weight: weight})
			} else {
				stored[column] = 0
			}
		}
		keys.Append([]byte(key))
		rows = append(rows, entries)
		expanded := s.weights[table][key]
		clear(expanded)
		for i := range expanded {
			for _, previous := range [][]int{{0}, listColumns(i / labelCount)}[table] {
				for _, column := range listColumns(i % labelCount) {
					expanded[i] += stored[previous*side+column]
				}
			}
		}
	}
	return model.NewSparseRows(keys, func(dst []model.Entry, i int) []model.Entry { return append(dst, rows[i]...) })
}

func drawSample(r *rand.Rand, labels int, templateLines []string, lengths []int) *Sample {
	lines := []string{templateLines[2]}
	for _, line := range templateLines[3:] {
		if r.IntN(3) > 0 {
			lines = append(lines, line)
		}
	}
	lines = append(lines, templateLines[:r.IntN(3)]...)
	return DrawSampleForTemplates(r, lines, labels, lengths...)
}

// DrawSampleForTemplates is DrawSample with the given template lines, which may read three columns.
func DrawSampleForTemplates(r *rand.Rand, lines []string, labels int, lengths ...int) *Sample {
	set := Must(template.Parse("template", []byte(strings.Join(lines, "\n"))))
	s := &Sample{Model: &model.Model{Templates: set, Columns: 3}, frame: template.NewFrame(set)}
	for label := range labels {
		s.Model.Labels = append(s.Model.Labels, fmt.Sprint("L", label))
	}
	s.Batch.Reset()
	for _, n := range lengths {
		for range n {
			s.Batch.AddRow(string(rune('a'+r.IntN(4))), []string{"a", "ab", "b"}[r.IntN(3)], fmt.Sprint(float64(r.IntN(9)-4)/2))
		}
		s.Batch.EndSentence()
	}
	if err := s.frame.Load(&s.Batch); err != nil {
		panic(err)
	}
	s.Model.Unigrams, s.weights[0] = s.drawTable(r, set.Unigram, labels)
	s.Model.Bigrams, s.weights[1] = s.drawTable(r, set.Bigram, labels*labels)
	return s
}

// DrawWeights returns n multiples of 1/256 in [-1, 1].
func DrawWeights(r *rand.Rand, n int) (weights []float32) {
	for range n {
		weights = append(weights, float32(r.IntN(513)-256)/256)
	}
	return weights
}

// drawTable leaves out some of the features that the sentences have.
func (s *Sample) drawTable(r *rand.Rand, ts []*template.Template, width int) (model.Table, map[string][]float32) {
	weights, keys := map[string][]float32{}, new(model.Keys)
	for _, t := range ts {
		for token := range s.Batch.TokenCount() {
			if key := s.frame.AppendKey(nil, t, token); weights[string(key)] == nil && r.IntN(2) == 0 {
				weights[string(key)] = DrawWeights(r, width)
				keys.Append(key)
			}
		}
	}
	return model.NewTable(keys, width, func(i int, dst []float32) { copy(dst, weights[string(keys.At(i))]) }), weights
}

// ComputeLocalScore returns the score of a label at a token, by the model's definition. previous is -1 at a first token.
func (s *Sample) ComputeLocalScore(token int, previous, label int32) (score float64) {
	m, values := s.Model, make([]float32, s.Batch.TokenCount())
	for _, t := range m.Templates.Unigram {
		values[token] = 1
		if t.HasValue() {
			s.frame.ComputeValues(t, values)
		}
		if row := s.weights[0][string(s.frame.AppendKey(nil, t, token))]; row != nil {
			score += float64(values[token] * row[label])
		}
	}
	for _, t := range m.Templates.Bigram {
		if row := s.weights[1][string(s.frame.AppendKey(nil, t, token))]; row != nil && previous >= 0 {
			score += float64(row[int(previous)*len(m.Labels)+int(label)])
		}
	}
	if previous < 0 && m.Start != nil {
		score += float64(m.Start[label])
	}
	return score
}

// ComputePathScore returns the score of the path that starts at token first, by the model's definition.
func (s *Sample) ComputePathScore(first int, path []int32) (score float64) {
	previous := int32(-1)
	for i, label := range path {
		score += s.ComputeLocalScore(first+i, previous, label)
		if s.Model.Info.Algorithm == model.MEMM {
			z := 0.0
			for other := range int32(len(s.Model.Labels)) {
				z += math.Exp(s.ComputeLocalScore(first+i, previous, other))
			}
			score -= math.Log(z)
		}
		previous = label
	}
	return score
}
