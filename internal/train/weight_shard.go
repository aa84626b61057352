package train

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lbfgs"
)

// A weightShard maps the weight table to the variables that one rank optimises: its share of the
// weights that exist. It keeps only that part of the history. If that is the whole table, it copies nothing.
type weightShard struct {
	objective     *objective
	pairs         []int // [variable] its offset in the table; nil if the variables are consecutive
	variableCount int   // over all ranks
	offsets       []int // [ranks+1] where each rank's part of the table starts

	weights            []float32 // the whole table, as last evaluated
	gradient, diagonal []float32 // laid out likewise; nil if the variables are the whole table

	value       float64 // of the last evaluation
	isEvaluated bool    // the next evaluation is at the same point, so it only copies the results
}

// countVariables returns the number of variables on all ranks.
func (p *problem) countVariables() int {
	if p.layout.Pairs != nil {
		return len(p.layout.Pairs)
	}
	return p.layout.TableSize()
}

func newWeightShard(o *objective, weights []float32) *weightShard {
	s, ranks, pairs := &weightShard{objective: o, weights: weights, variableCount: o.problem.countVariables()}, o.problem.data.Cluster, o.problem.layout.Pairs
	getFirstVariable := func(rank int) int { return o.problem.countVariables() * rank / ranks.Size() }
	for rank := range ranks.Size() {
		offset := getFirstVariable(rank)
		if pairs != nil && rank > 0 {
			offset = pairs[offset]
		}
		s.offsets = append(s.offsets, offset)
	}
	s.offsets = append(s.offsets, len(weights))
	if pairs != nil {
		s.pairs = pairs[getFirstVariable(ranks.Rank()):getFirstVariable(ranks.Rank()+1)]
	}
	if o.problem.needsTableCopies() {
		s.gradient, s.diagonal = alloc.MakeFloats(len(weights)), alloc.MakeFloats(len(weights))
	}
	return s
}

// needsTableCopies reports whether the variables may be only a part of the table.
func (p *problem) needsTableCopies() bool {
	return p.data.Cluster.Size() > 1 || p.layout.Pairs != nil || p.usesWorkingSet()
}

func (s *weightShard) isWholeTable() bool { return s.gradient == nil }

// getRange returns this rank's part of the table.
func (s *weightShard) getRange() (from, to int) {
	rank := s.objective.problem.data.Cluster.Rank()
	return s.offsets[rank], s.offsets[rank+1]
}

// countVariablesBefore returns how many of this rank's variables lie before an offset of the table.
func (s *weightShard) countVariablesBefore(offset int) int {
	if s.pairs != nil {
		count, _ := slices.BinarySearch(s.pairs, offset)
		return count
	}
	from, to := s.getRange()
	return min(max(offset, from), to) - from
}

// extractVariables copies this rank's variables from a table to dst, which may be nil.
func (s *weightShard) extractVariables(dst, table []float32) {
	if from, to := s.getRange(); s.pairs == nil {
		copy(dst, table[from:to])
		return
	}
	for i := range dst {
		dst[i] = table[s.pairs[i]]
	}
}

// getStart returns this rank's variables in s.weights, for a minimizer to take over.
func (s *weightShard) getStart() []float32 {
	if s.isWholeTable() {
		return s.weights
	}
	variables := alloc.MakeFloats(s.countVariablesBefore(len(s.weights)))
	s.extractVariables(variables, s.weights)
	return variables
}

// gatherWeights sets s.weights, centred, from the variables of all ranks, and returns them.
func (s *weightShard) gatherWeights(variables []float32) []float32 {
	switch from, _ := s.getRange(); {
	case s.isWholeTable():
		s.weights = variables
	case s.pairs == nil:
		copy(s.weights[from:], variables)
	default:
		for i, offset := range s.pairs {
			s.weights[offset] = variables[i]
		}
	}
	s.objective.problem.data.Cluster.AllGather(s.weights, s.offsets)
	s.objective.problem.centerWeights(s.weights)
	return s.weights
}

// evaluate is an lbfgs.Function of this rank's variables.
func (s *weightShard) evaluate(variables, gradient, diagonal []float32) float64 {
	if s.isWholeTable() {
		return s.objective.evaluate(s.gatherWeights(variables), gradient, diagonal)
	}
	if !s.isEvaluated {
		s.gatherWeights(variables)
		s.evaluateTable(diagonal != nil)
	}
	s.isEvaluated = false
	s.extractVariables(gradient, s.gradient)
	s.extractVariables(diagonal, s.diagonal)
	return s.value
}

// evaluateTable evaluates s.weights.
func (s *weightShard) evaluateTable(withDiagonal bool) {
	var diagonal []float32
	if withDiagonal {
		diagonal = s.diagonal
	}
	s.value, s.isEvaluated = s.objective.evaluate(s.weights, s.gradient, diagonal), true
}

// listL1Ranges returns the L1 penalty on this rank's variables, or nil if there is none.
func (s *weightShard) listL1Ranges() (ranges []lbfgs.L1Range) {
	p := s.objective.problem
	if p.l1 == 0 {
		return nil
	}
	for _, segment := range p.layout.Segments {
		coefficient := p.getL1Coefficient(segment)
		if len(ranges) == 0 || ranges[len(ranges)-1].Coefficient != coefficient {
			ranges = append(ranges, lbfgs.L1Range{Coefficient: coefficient})
		}
		ranges[len(ranges)-1].End = s.countVariablesBefore(segment.To)
	}
	return ranges
}
