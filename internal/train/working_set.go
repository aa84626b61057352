package train

import (
	"slices"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/parallel"
)

// Under an L1 penalty most weights stay at zero. So OWL-QN gets a working set of them: those that are not zero,
// or whose gradient is near the penalty. Each pass still computes the whole gradient, which shows when the set must change.

// minWorkingSetProblemSize is the number of weights below which their sweeps cost less than the history that a new set discards.
const minWorkingSetProblemSize = 1 << 14

func (p *problem) usesWorkingSet() bool {
	return p.l1 > 0 && p.countVariables() >= minWorkingSetProblemSize
}

// A survey describes some weights at the point that was last evaluated.
type survey struct {
	candidateCount int     // of those that belong in a new working set
	candidates     []int   // their offsets, if they were asked for
	violation      float64 // the sum of diagonal * pseudo-gradient² over those that are zero
}

// surveyWeights surveys this rank's weights at the given ascending offsets, or all of them if that is nil.
func (s *weightShard) surveyWeights(offsets []int, withCandidates bool) (total survey) {
	const candidateRatio = 0.3 // of the gradient to the penalty
	p := s.objective.problem
	from, to := s.getRange()
	surveys := make([]survey, len(p.layout.Segments))
	parallel.For(p.options.Threads, len(surveys), func(_, i int) {
		segment, result := p.layout.Segments[i], survey{}
		l1, weights, gradient := p.getL1Coefficient(segment), s.weights, s.gradient
		visit := func(offset int) {
			magnitude := max(gradient[offset], -gradient[offset])
			if weights[offset] != 0 || magnitude > candidateRatio*l1 {
				result.candidateCount++
				if withCandidates {
					result.candidates = append(result.candidates, offset)
				}
				if excess := float64(magnitude - l1); excess > 0 && weights[offset] == 0 {
					result.violation += float64(s.diagonal[offset]) * excess * excess
				}
			}
		}
		start, end := max(segment.From, from), min(segment.To, to)
		for offset := start; offsets == nil && offset < end; offset++ {
			visit(offset)
		}
		for k, _ := slices.BinarySearch(offsets, start); k < len(offsets) && offsets[k] < end; k++ {
			visit(offsets[k])
		}
		surveys[i] = result
	})
	for _, result := range surveys {
		total.candidates = append(total.candidates, result.candidates...)
		total.candidateCount += result.candidateCount
		total.violation += result.violation
	}
	return total
}

// reviseWorkingSet changes the variables if under half of them are still candidates, or if the violation of the
// other weights exceeds maxViolation. It reports whether it did; the next evaluation must then be at the same point.
func (s *weightShard) reviseWorkingSet(maxViolation float64) bool {
	p := s.objective.problem
	all := s.surveyWeights(p.layout.Pairs, false)
	sums := []float64{float64(all.candidateCount), 0}
	if s.pairs != nil {
		sums[1] = all.violation - s.surveyWeights(s.pairs, false).violation
	}
	p.data.Cluster.AllReduceFloat64(sums)
	candidateCount, violation := int(sums[0]), p.broadcast(sums[1])
	if candidateCount == 0 || 2*candidateCount >= s.variableCount && violation <= maxViolation {
		return false
	}
	s.pairs = append([]int{}, s.surveyWeights(p.layout.Pairs, true).candidates...)
	s.variableCount, s.isEvaluated = candidateCount, true
	return true
}

func (p *problem) getL1Coefficient(segment dataset.Segment) float32 {
	return float32(min(p.l1/float64(segment.Scale), maxCoefficient))
}
