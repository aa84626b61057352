// Package lattice computes best paths and marginals in a linear chain. Its input is scores only, never strings.
//
// Sentences are concatenated and treated as one chain. The transition matrix into each first token is all zero,
// which makes the sentences independent, so a kernel runs over a whole batch with no branch at their boundaries.
package lattice

import "example.com/crfkit/internal/vec"

// Start is the class of the all-zero transition matrix into each first token.
const Start = 0

// Scores are the log potentials of consecutive sentences. A forbidden label or
// transition scores -Inf; padding is 0.
type Scores struct {
	vec.Shape
	Node  []float32 // [token][Stride]
	Edge  []float32 // [class][Rows][Stride], previous label first
	Class []uint32  // [token] the class of the transition matrix into the token

	shared *SharedEdges // set if Edge belongs to it
}

// NodeScore returns the score of a label at token t.
func (s *Scores) NodeScore(t int, label int32) float32 { return s.Node[t*s.Stride+int(label)] }

// EdgeScore returns the score of the transition from one label to another at token t.
func (s *Scores) EdgeScore(t int, from, to int32) float32 { return s.Edge[s.edgeIndex(t, from, to)] }

func (s *Scores) edgeIndex(t int, from, to int32) int {
	return (int(s.Class[t])*s.Rows+int(from))*s.Stride + int(to)
}

// nodeRow returns the score of each label at token t.
func (s *Scores) nodeRow(t int) []float32 { return s.Node[t*s.Stride:][:s.Labels] }

// edgeRow returns the scores of the transitions from one label to each label at token t.
func (s *Scores) edgeRow(t, from int) []float32 {
	return s.Edge[s.edgeIndex(t, int32(from), 0):][:s.Labels]
}

// sliceTokens returns the scores of the tokens [from, to), which must be whole sentences.
func (s *Scores) sliceTokens(from, to int) Scores {
	return Scores{s.Shape, s.Node[from*s.Stride : to*s.Stride], s.Edge, s.Class[from:to], s.shared}
}
