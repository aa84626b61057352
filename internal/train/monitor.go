package train

import (
	"cmp"
	"context"
	"math"
	"sync"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/vec"
)

// A Pass reports one pass over the corpus. In a pass that updates the weights
// as it goes, the errors and the loss are those before each update.
type Pass struct {
	Number        int // from 0
	TokenError    float64
	SentenceError float64
	Objective     float64 // for MIRA, the squared norm of the weights
	Change        float64 // in the objective, relative to the pass before
	Active        int64   // weights in use; for MIRA, sentences visited

	AtBound   int     // MIRA: sentences whose steps have added up to Cost
	Violation float64 // MIRA: the largest shortfall of a margin

	// Model returns a copy of the model so far. If unigrams is not nil, the model has only
	// those of the dataset's unigram features. It may be called only during Options.Progress.
	Model func(unigrams *dataset.Features) *model.Model
}

// The reasons why training stops, as the log and model.Info show them.
const (
	stopConverged   = "the objective converged"
	stopNoDecrease  = "no step lowers the objective"
	stopPassLimit   = "the pass limit was reached"
	stopNoViolation = "no sentence violates its margin"
	stopLowLoss     = "the loss reached its bound"
	stopInterrupted = "interrupted"
)

// A monitor counts the passes of a trainer, reports them, and says when to stop.
type monitor struct {
	ctx     context.Context
	problem *problem

	passCount  int
	lastPass   Pass
	isCanceled bool // on this rank or another
	stopReason string
}

// reportPass completes and announces a pass that ended with the weights
// times scale. It reports whether another pass may follow.
func (m *monitor) reportPass(pass Pass, stats passStats, weights []float32, scale float32) bool {
	data := m.problem.data
	pass.Number, pass.Change = m.passCount, 1
	pass.TokenError = float64(stats.wrongTokenCount) / float64(data.TokenCount)
	// The dual start counts each piece of a long sentence.
	pass.SentenceError = min(float64(stats.wrongSentenceCount)/float64(data.SentenceCount), 1)
	if previous := m.lastPass.Objective; m.passCount > 0 && previous > 0 {
		pass.Change = math.Abs(previous-pass.Objective) / previous
	}
	m.passCount++
	m.lastPass = pass
	if callback := m.problem.options.Progress; callback != nil {
		if pass.Model == nil {
			pass.Model = m.newSnapshotter(weights, scale)
		}
		callback(pass)
	}
	m.isCanceled = !cluster.AllReduceAnd(data.Cluster, m.ctx.Err() == nil)
	if m.isCanceled {
		m.stopReason = stopInterrupted
	} else if m.countRemainingPasses() <= 0 {
		m.stopReason = cmp.Or(m.stopReason, stopPassLimit)
	}
	return m.countRemainingPasses() > 0
}

// newSnapshotter returns the function for Pass.Model, which copies the weights on its first call.
func (m *monitor) newSnapshotter(weights []float32, scale float32) func(*dataset.Features) *model.Model {
	copyWeights := sync.OnceValue(func() solution {
		copied := alloc.MakeFloats(len(weights))
		vec.Scale(copied, weights, scale)
		return m.problem.quantizeTo16Bits(copied)
	})
	return func(unigrams *dataset.Features) *model.Model {
		snapshot := m.buildModel(copyWeights())
		if unigrams != nil {
			snapshot.Unigrams = buildTable(m.problem.layout, unigrams, 1, copyWeights())
		}
		return snapshot
	}
}

func (m *monitor) countRemainingPasses() int {
	switch {
	case m.isCanceled:
		return 0
	case m.problem.options.MaxPasses == 0:
		return math.MaxInt
	}
	return m.problem.options.MaxPasses - m.passCount
}
