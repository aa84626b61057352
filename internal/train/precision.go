package train

import (
	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/vec"
)

// The loss has a rounding error of about 1e-7 for each token, and the expected counts of a sentence
// one that grows with its length. Past these bounds, the error can hide a decrease of the objective.
const (
	minFloat32LossPerToken   = 1e-4
	maxFloat32SentenceLength = 1 << 12
)

// minFloat64LossPerToken is the rounding error of the loss in float64. A smaller objective cannot be told from zero.
const minFloat64LossPerToken = 1e-15

// hasLongSentence reports whether some rank has a sentence that is too long for float32.
func (p *problem) hasLongSentence() bool {
	return !cluster.AllReduceAnd(p.data.Cluster, p.data.FindMaxSentenceLength() <= maxFloat32SentenceLength)
}

// needsFloat64 reports whether float32's rounding error matters beside the given objective.
func (p *problem) needsFloat64(objective float64) bool {
	return objective <= minFloat32LossPerToken*float64(p.data.TokenCount) || p.hasLongSentence()
}

// raisePrecision makes later evaluations run forward-backward in float64, without SIMD.
// It returns false if they already do, or if some rank lacks the memory.
func (o *objective) raisePrecision() bool {
	p := o.problem
	requiredBytes := 8*int64(p.layout.TableSize()) + 2*estimateLatticeBytes(p, p.data.FindMaxSentenceLength())
	if o.isPrecise() || !cluster.AllReduceAnd(p.data.Cluster, memory.Check(requiredBytes) == nil) {
		return false
	}
	o.preciseGradient = make([]float64, p.layout.TableSize())
	for _, w := range o.workers {
		w.workspace.inference, w.workspace.precise = inference[float32]{}, new(preciseWorkspace)
		w.workspace.precise.inference.forwardBackward.ClampEdges = true
	}
	return true
}

func (o *objective) isPrecise() bool { return o.preciseGradient != nil }

// scatterPrecisely is vec.Shape.Scatter into float64. Along a run of one label the
// partial sums grow until float32 rounds away most of each residual.
func scatterPrecisely(table []float64, residuals []float32, slots vec.Slots, stride int) {
	for token := range len(residuals) / stride {
		for slot, end := slots.GetRange(token); slot < end; slot++ {
			value, row := float64(slots.GetValue(slot)), table[int(slots.IDs[slot])*stride:]
			for label, residual := range residuals[token*stride:][:stride] {
				row[label] += value * float64(residual)
			}
		}
	}
}

// computeScoreCorrection returns what the block's loss gains, to first order, if its scores are summed in float64.
// Along a run of one label the rounding errors of float32 scores have one sign, and add up to more than a step's decrease.
func (w *workspace) computeScoreCorrection(r *residual[float32], weights []float32) float64 {
	s := &w.scores
	weighErrors := func(scores, residuals []float32, slots vec.Slots, width int) (sum float64) {
		exact := make([]float64, width)
		for item := range len(scores) / width {
			clear(exact)
			for slot, end := slots.GetRange(item); slot < end; slot++ {
				value := float64(slots.GetValue(slot))
				for i, weight := range weights[int(slots.IDs[slot])*s.Stride:][:width] {
					exact[i] += value * float64(weight)
				}
			}
			for i, score := range scores[item*width:][:width] {
				sum += float64(residuals[item*width+i]) * (exact[i] - float64(score))
			}
		}
		return sum
	}
	nodes, edges := w.getSlots()
	size := s.MatrixSize()
	return weighErrors(s.Node, r.nodes, nodes, s.Stride) + weighErrors(s.Edge[size:], r.edges[size:], edges, size)
}
