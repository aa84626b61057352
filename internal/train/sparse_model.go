package train

import (
	"cmp"
	"math"
	"sync"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
)

// sparseStep is the multiple to which a sparse model's weights are rounded.
const sparseStep = 1.0 / 32

// sparseWeights are the quantized rows of a sparseLearner, as each feature's share.
type sparseWeights struct {
	parts   *model.LabelParts
	entries []model.Entry
	starts  []int // [unigram row+1] in entries; the entries after the last row are those of each bigram feature
}

func (l *sparseLearner) getMargin() float32 { return cmp.Or(l.problem.options.GoldMargin, goldMargin) }

// quantize returns a rounded copy of the weights.
func (l *sparseLearner) quantize() solution {
	layout, columnCount := l.problem.layout, l.nodeParts.ColumnCount()
	s := &sparseWeights{parts: l.nodeParts, entries: make([]model.Entry, 0, l.countWeights()), starts: make([]int, 1, len(l.nodeRows.headers)+1)}
	weightScale := cmp.Or(l.problem.options.WeightScale, 1)
	step := sparseStep * math.Exp2(math.Ceil(math.Log2(weightScale)))
	appendRow := func(rows *growingRows, row, firstColumn int, featureCount, scale float32) {
		stepsPerUnit, unit := weightScale/(float64(featureCount)*step), step/float64(scale)
		rows.forEachWeight(rows.headers[row], func(column uint32, weight float32) {
			if steps := math.RoundToEven(float64(weight) * stepsPerUnit); steps != 0 {
				s.entries = append(s.entries, model.Entry{Column: uint32(firstColumn) + column, Weight: float32(steps * unit)})
			}
		})
	}
	for row := range l.nodeRows.headers {
		appendRow(l.nodeRows, row, l.firstNodeColumn, layout.Copies[row], layout.GetScale(row))
		s.starts = append(s.starts, len(s.entries))
	}
	for column := range l.edgeRows.headers {
		appendRow(l.edgeRows, column, column*columnCount, float32(len(layout.Bigrams.Rows)), 1)
	}
	return solution{sparse: s, step: step}
}

// setTables sets the tables of m, with only the given unigram features.
func (s *sparseWeights) setTables(m *model.Model, unigrams, bigrams *dataset.Features) {
	m.SetSparseTables(s.parts, [2]model.SparseRows{
		model.NewSparseRows(&unigrams.Keys, func(dst []model.Entry, i int) []model.Entry {
			row := unigrams.Rows[i]
			return append(dst, s.entries[s.starts[row]:s.starts[row+1]]...)
		}),
		model.NewSparseRows(&bigrams.Keys, func(dst []model.Entry, _ int) []model.Entry {
			return append(dst, s.entries[s.starts[len(s.starts)-1]:]...)
		}),
	})
}

// newSnapshotter returns the function for Pass.Model, which copies the weights on its first call.
func (l *sparseLearner) newSnapshotter(progress *monitor) func(*dataset.Features) *model.Model {
	quantize := sync.OnceValue(l.quantize)
	return func(unigrams *dataset.Features) *model.Model {
		snapshot := progress.buildModel(quantize())
		if unigrams != nil {
			quantize().sparse.setTables(snapshot, unigrams, &l.problem.layout.Bigrams)
		}
		return snapshot
	}
}
