package train

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// A residual is the gradient of a block's loss with respect to its scores:
// the expected counts of labels and transitions, less their counts on the gold path.
type residual[F vec.Float] struct {
	nodes []F // laid out like Scores.Node
	edges []F // laid out like Scores.Edge

	edgeVariances []F // like edges, if they were asked for
}

// An inference holds forward-backward in one precision.
type inference[F vec.Float] struct {
	forwardBackward lattice.ForwardBackward[F]
	partial         partialWorkspace[F]
}

// A preciseWorkspace computes residuals in float64.
type preciseWorkspace struct {
	inference inference[float64]
	residual  residual[float64]
}

// computeResidual runs forward-backward on the scores, and fills r. The loss includes the weight of the sentences, and r does not.
// A token counts as wrong if its gold label does not have the highest marginal.
func (w *workspace) computeResidual(r *residual[float32], withVariances bool) passStats {
	s, gold := &w.scores, w.getGold()
	var loss float64
	switch precise := w.precise; {
	case precise == nil && w.lanePlan != nil:
		loss = w.computeLaneResidual(r, withVariances)
	case precise == nil:
		loss = w.inference.computeResidual(r, w, withVariances)
	default:
		loss = precise.inference.computeResidual(&precise.residual, w, withVariances)
		r.nodes = convertToFloat32(r.nodes, precise.residual.nodes)
		r.edges = convertToFloat32(r.edges, precise.residual.edges)
		r.edgeVariances = convertToFloat32(r.edgeVariances, precise.residual.edgeVariances)
	}
	w.wrongTokens = w.wrongTokens[:0]
	nodes, stride := r.nodes, s.Stride
	for token, label := range gold {
		if label >= 0 && nodes[token*stride+int(label)] <= -0.5 && !isMostProbable(nodes[token*stride:][:s.Labels], int(label)) {
			w.wrongTokens = append(w.wrongTokens, token)
		}
	}
	stats := w.countErrors()
	stats.loss = loss * float64(w.data.GetWeight(w.block))
	return stats
}

func (w *workspace) computeLaneResidual(r *residual[float32], withVariances bool) (loss float64) {
	s := &w.scores
	var variances []float32
	if withVariances {
		r.edgeVariances = resizeAndClear(r.edgeVariances, len(s.Edge))
		variances = r.edgeVariances[s.MatrixSize():]
	}
	r.edges = resizeAndClear(r.edges, len(s.Edge))
	return max(w.lanes.Run(s, w.lanePlan, &r.nodes, r.edges[s.MatrixSize():], variances), 0)
}

// computeResidual fills r for the block of w, and returns the loss.
func (in *inference[F]) computeResidual(r *residual[F], w *workspace, withVariances bool) (loss float64) {
	s, gold, fb := &w.scores, w.getGold(), &in.forwardBackward
	fb.Load(s)
	fb.Run(0, len(gold))
	if w.data.LabelSets != nil && slices.Min(gold) < 0 {
		loss = in.partial.computeResidual(r, s, gold, w.data.LabelSets, fb, withVariances)
	} else {
		loss = fb.Loss(gold)
		r.takeExpectedCounts(s, fb, withVariances)
		r.addPath(s, gold, -1)
	}
	return max(loss, 0) // rounding can take the loss of a certain path below zero
}

// takeExpectedCounts sets r to the expected counts of the labels and transitions of s, on which fb has run.
// It overwrites the sums of fb.
func (r *residual[F]) takeExpectedCounts(s *lattice.Scores, fb *lattice.ForwardBackward[F], withVariances bool) {
	r.edges = resizeAndClear(r.edges, len(s.Edge))
	fb.AddPairs(r.edges)
	fb.FinishPairs(r.edges)
	if withVariances {
		r.edgeVariances = resizeAndClear(r.edgeVariances, len(s.Edge))
		fb.AddPairVariances(r.edgeVariances)
	}
	r.nodes = fb.TakeMarginals(r.nodes)
}

// addPath adds amount for each label and each transition of a path.
func (r *residual[F]) addPath(s *lattice.Scores, path []int32, amount F) {
	stride, rows, previous := s.Stride, s.Rows, 0
	nodes, edges := r.nodes, r.edges
	for token, class := range s.Class {
		label := int(path[token])
		nodes[token*stride+label] += amount
		if class != lattice.Start {
			edges[(int(class)*rows+previous)*stride+label] += amount
		}
		previous = label
	}
}

// isMostProbable reports whether gold is the first label with the highest marginal, given a token's residual.
func isMostProbable(residual []float32, gold int) bool {
	marginal := residual[gold] + 1
	for label, other := range residual {
		if other > marginal || other == marginal && label < gold {
			return false
		}
	}
	return true
}

func convertToFloat32(dst []float32, src []float64) []float32 {
	dst = alloc.Resize(dst, len(src))
	for i, x := range src {
		dst[i] = float32(x)
	}
	return dst
}

func resizeAndClear[F vec.Float](s []F, length int) []F {
	s = alloc.Resize(s, length)
	clear(s)
	return s
}
