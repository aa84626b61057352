package lattice

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// Viterbi is a reusable workspace for finding best paths.
type Viterbi struct {
	maxScores    []float32 // [1+token][Stride] the score of the best path to each label, minus a constant per token
	transposed   []float32 // the matrices, with the next label first
	backPointers []int32   // [token of a chunk][Stride]
	bounded      boundedViterbi
}

// Decode fills path with the best label for each token; ties go to the first
// label. It returns the first token that no allowed path reaches, or the number
// of tokens if there is none. Sentences before that token are decoded.
//
// The forward kernel keeps no back pointers, since each of its steps waits for the one before.
func (v *Viterbi) Decode(s *Scores, path []int32) (reachedCount int) {
	if s.shared != nil {
		return v.bounded.decode(s, path)
	}
	tokenCount, stride := len(s.Class), s.Stride
	v.maxScores = alloc.Resize(v.maxScores, (tokenCount+1)*stride)
	for j := range stride {
		v.maxScores[j] = forbiddenScore
	}
	v.maxScores[0] = 0
	s.MaxSweep(v.maxScores, s.Node, s.Edge, s.Class)
	// After a token that no path reaches, all scores are NaN or forbidden.
	isReached := slices.ContainsFunc(v.maxScores[tokenCount*stride:], func(score float32) bool { return score > forbiddenScore })
	switch {
	case isReached && s.Labels <= maxBackPointerLabels && vec.HasKernels():
		v.followBackPointers(s, path)
	case isReached && len(s.Edge) <= tokenCount*stride:
		v.transposed = alloc.Resize(v.transposed, len(s.Edge))
		clear(v.transposed)
		vec.Transpose(&s.Shape, v.transposed, s.Edge)
		s.Backtrace(path, v.maxScores[stride:], v.transposed, s.Class)
	default:
		return v.backtraceByColumns(s, path)
	}
	return tokenCount
}

// maxBackPointerLabels is the label count up to which finding every label's predecessor at once is
// faster than finding one label's, which must wait for the next token's label.
const maxBackPointerLabels = 8

// followBackPointers finds the back pointers of a chunk of tokens at a time, from the last chunk to the first.
func (v *Viterbi) followBackPointers(s *Scores, path []int32) {
	const chunkLength = 256
	stride, lastScores := s.Stride, v.maxScores[len(s.Class)*s.Stride:]
	v.backPointers = alloc.Resize(v.backPointers, chunkLength*stride)
	label := int32(slices.Index(lastScores, slices.Max(lastScores)))
	for to := len(s.Class); to > 0; to -= chunkLength {
		from := max(to-chunkLength, 0)
		s.ComputeBackPointers(v.backPointers, v.maxScores[from*stride:], s.Edge, s.Class[from:to])
		for pointers, t := v.backPointers, to-1; t >= from; t-- {
			path[t], label = label, pointers[(t-from)*stride+int(label)]
		}
	}
}

// backtraceByColumns reads the matrices in place, for when they are too many to transpose. It also finds an unreached token.
func (v *Viterbi) backtraceByColumns(s *Scores, path []int32) (reachedCount int) {
	tokenCount, stride := len(s.Class), s.Stride
	reachedCount = tokenCount
	column := s.Edge // the transitions into the label chosen at the next token; all zero after the last
	for t := tokenCount - 1; t >= 0; t-- {
		label, maxScore := 0, forbiddenScore
		for i, score := range v.maxScores[(t+1)*stride:][:s.Labels] {
			score += column[i*stride]
			if score > maxScore {
				label, maxScore = i, score
			}
		}
		path[t] = int32(label)
		column = s.Edge[s.edgeIndex(t, 0, path[t]):]
		if maxScore == forbiddenScore {
			reachedCount, column = t, s.Edge
		}
	}
	return reachedCount
}
