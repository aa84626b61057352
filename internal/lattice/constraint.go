package lattice

import "math"

// forbiddenScore implements constraints: Viterbi, Posterior and NBest exclude every path that contains it.
var forbiddenScore = float32(math.Inf(-1))

// Restrict forbids at token t each label that is not allowed.
func (s *Scores) Restrict(t int, allowed []bool) { maskScores(s.nodeRow(t), allowed) }

// RestrictTransitions forbids, inside every sentence, each pair of labels that
// is not allowed. The pairs are laid out as [previous][label].
// With SharedEdges, allowed must never change: its address identifies a masked copy that all lattices share.
func (s *Scores) RestrictTransitions(allowed []bool) {
	if s.shared != nil {
		s.UseSharedEdges(s.shared.restrict(allowed))
		return
	}
	for matrix := s.Edge[s.MatrixSize():]; len(matrix) > 0; matrix = matrix[s.MatrixSize():] {
		for from := range s.Labels {
			maskScores(matrix[from*s.Stride:][:s.Labels], allowed[from*s.Labels:])
		}
	}
}

func maskScores(scores []float32, allowed []bool) {
	for label, ok := range allowed[:len(scores)] {
		if !ok {
			scores[label] = forbiddenScore
		}
	}
}
