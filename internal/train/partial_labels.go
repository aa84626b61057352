package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// With partial labels, the loss is -log of the summed probability of the allowed paths: log Z less the
// log Z of the lattice restricted to them. Its residual is the difference of their expected counts.

// excludedScoreOffset lowers the score of a label that a token may not have, far past the floor of forward-backward.
const excludedScoreOffset = -1e4

// A partialWorkspace holds the restricted lattice of a block.
type partialWorkspace[F vec.Float] struct {
	scores   lattice.Scores
	expected residual[F]
}

// computeResidual fills r, and returns the loss.
// fb has just run on s, and is overwritten.
func (w *partialWorkspace[F]) computeResidual(r *residual[F], s *lattice.Scores, gold []int32, labelSets [][]int32, fb *lattice.ForwardBackward[F], withVariances bool) float64 {
	loss := fb.LogZ()
	r.takeExpectedCounts(s, fb, withVariances)
	nodes := alloc.Resize(w.scores.Node, len(s.Node))
	w.scores = *s
	w.scores.Node = nodes
	for token := range gold {
		scores, restricted := s.Node[token*s.Stride:][:s.Stride], nodes[token*s.Stride:]
		allowed := gold[token : token+1]
		if gold[token] < 0 {
			allowed = labelSets[^gold[token]]
		}
		copy(restricted, scores)
		for label := range s.Labels {
			restricted[label] = scores[allowed[0]] + excludedScoreOffset
		}
		for _, label := range allowed {
			restricted[label] = scores[label]
		}
	}
	fb.Load(&w.scores)
	fb.Run(0, len(gold))
	loss -= fb.LogZ()
	w.expected.takeExpectedCounts(&w.scores, fb, false)
	for i, count := range w.expected.nodes {
		r.nodes[i] -= count
	}
	for i, count := range w.expected.edges {
		r.edges[i] -= count
	}
	return loss
}
