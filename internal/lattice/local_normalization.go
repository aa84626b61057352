package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// A Normalizer converts the scores of a locally normalised model, a MEMM
// (McCallum, Freitag and Pereira 2000), to those of an equivalent lattice:
//
//	p(j | i) = exp(node[t][j] + edge[t][i][j]) / Z[t][i]
//
// Z[t][i] depends only on the previous label i, so log Z[t][i] is subtracted from node[t-1][i].
// A path's score is then its log probability. A Normalizer is a reusable workspace for one Shape.
type Normalizer struct {
	edges, transposed []float32 // exponentiated, as in ForwardBackward
	edgeMaxScores     []float32 // [class]

	// These hold one chunk of tokens.
	nodes         []float32 // [token][Stride] exponentiated
	nodeMaxScores []float32 // [token]
	rows          []uint32  // [token][Stride] the row of transposed for each label
	logSums       []float32 // [token][Stride] log Z[t][i], less the two maxima
}

const (
	// normalizerFloor clamps each exponent, so that the product of two potentials is a normal float32.
	normalizerFloor = -43
	// minLogSum is such that clamped terms are negligible in a larger sum.
	minLogSum = -20
	// normalizerChunkFloats is the size of a chunk's arrays, which stay in the first-level cache.
	normalizerChunkFloats = 2048
)

// Normalize rewrites the node scores of s, none of which may be forbidden yet.
func (z *Normalizer) Normalize(s *Scores) {
	z.edges, z.transposed = alloc.Resize(z.edges, len(s.Edge)), alloc.Resize(z.transposed, len(s.Edge))
	z.edgeMaxScores = alloc.Resize(z.edgeMaxScores, len(s.Edge)/s.MatrixSize())
	vec.Exp(&s.Shape, z.edges, z.edgeMaxScores, s.Edge, true, normalizerFloor)
	vec.Transpose(&s.Shape, z.transposed, z.edges)
	for from, chunkLength := 0, 1+normalizerChunkFloats/s.Stride; from < len(s.Class); from += chunkLength {
		to := min(from+chunkLength, len(s.Class))
		z.computeLogSums(s, from, to)
		for t := from; t < to; t++ {
			subtractLogZ(s, t, z.logSums[(t-from)*s.Stride:], z.nodeMaxScores[t-from]+z.edgeMaxScores[s.Class[t]])
		}
	}
}

// computeLogSums sets z.logSums and z.nodeMaxScores for the tokens [from, to).
func (z *Normalizer) computeLogSums(s *Scores, from, to int) {
	size := (to - from) * s.Stride
	z.nodes, z.logSums, z.nodeMaxScores = alloc.Resize(z.nodes, size), alloc.Resize(z.logSums, size), alloc.Resize(z.nodeMaxScores, to-from)
	if len(z.rows) < size {
		z.rows = make([]uint32, size)
	}
	for t, class := range s.Class[from:to] {
		// Most tokens have the class that was at their index in the previous chunk.
		if rows, firstRow := z.rows[t*s.Stride:][:s.Stride], class*uint32(s.Rows); rows[1] != firstRow+1 {
			for j := range rows {
				rows[j] = firstRow + uint32(j)
			}
		}
	}
	vec.Exp(&s.Shape, z.nodes, z.nodeMaxScores, s.Node[from*s.Stride:], false, normalizerFloor)
	s.Gather(z.logSums, z.transposed, vec.Slots{IDs: z.rows, PrefetchIDs: z.rows, Values: z.nodes, Count: s.Labels, Step: s.Stride}, 1)
	vec.Log(z.logSums, z.logSums)
}

// subtractLogZ subtracts log Z[t], which is logSums plus maxScore, from the token before t, or from t if it is a first token.
func subtractLogZ(s *Scores, t int, logSums []float32, maxScore float32) {
	if s.Class[t] == Start {
		for j, score := range s.nodeRow(t) {
			s.nodeRow(t)[j] = score - maxScore - logSums[0]
		}
		return
	}
	previousScores := s.nodeRow(t - 1)
	for i, logSum := range logSums[:len(previousScores)] {
		if logSum >= minLogSum {
			previousScores[i] = previousScores[i] - maxScore - logSum
		} else { // no label is near both the node and the edge maximum
			previousScores[i] = float32(float64(previousScores[i]) - computeLogZ(s.nodeRow(t), s.edgeRow(t, i)))
		}
	}
}

// computeLogZ returns the log of the sum of exp(nodes[j] + edges[j]).
func computeLogZ(nodes, edges []float32) float64 {
	sum, maxScore := 0.0, math.Inf(-1)
	for j, edge := range edges {
		maxScore = max(maxScore, float64(edge)+float64(nodes[j]))
	}
	for j, edge := range edges {
		if difference := float64(edge) + float64(nodes[j]) - maxScore; difference > minLogSum {
			sum += math.Exp(difference)
		}
	}
	return maxScore + math.Log(sum)
}
