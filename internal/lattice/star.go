package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// Star is a reusable workspace for forward-backward over all labels, but only the transitions of which at least
// one end is a hub of its token. With the likely labels as hubs, it omits just the paths that have unlikely
// labels at two adjacent tokens, a mass of second order. A token costs O(hubs·L) instead of O(L²).
type Star struct {
	shape             vec.Shape
	edges, transposed []float32 // exponentiated

	// The expected count of a transition is edges times the sum of its elements in these two.
	fromHubs, intoHubs []float32 // [previous][label], and [label][previous]

	alpha, marginals []float32 // [token][Stride]
	totals           []float32 // [token] the divisor of alpha
	beta, gamma      []float32 // [Stride]
	hubValues        []float32
}

// The floors of score - max keep products of a node, an edge and a sum within the normal range of float32.
const StarNodeFloor, starEdgeFloor = -30, -25

// NewStar returns a workspace for lattices of one shape.
func NewStar(shape vec.Shape) *Star {
	size := shape.MatrixSize()
	return &Star{
		shape: shape, edges: alloc.MakeFloats(size), transposed: alloc.MakeFloats(size),
		fromHubs: alloc.MakeFloats(size), intoHubs: alloc.MakeFloats(size),
		beta: alloc.MakeFloats(shape.Stride), gamma: alloc.MakeFloats(shape.Stride),
	}
}

// Load sets the transition scores for any number of Runs, and clears the expected counts.
func (s *Star) Load(matrix []float32) {
	vec.Exp(&s.shape, s.edges, make([]float32, 1), matrix, true, starEdgeFloor)
	clear(s.transposed)
	vec.AddTransposed(s.transposed, s.shape.Stride, s.edges, s.shape.Stride, s.shape.Rows, s.shape.Rows)
	clear(s.fromHubs)
	clear(s.intoHubs)
}

func (s *Star) getRow(rows []float32, i int) []float32 {
	return rows[i*s.shape.Stride:][:s.shape.Stride]
}

// selectHubs returns slots that multiply each hub's row of a matrix by its element of values.
func (s *Star) selectHubs(hubs []uint32, values []float32) vec.Slots {
	s.hubValues = s.hubValues[:0]
	for _, hub := range hubs {
		s.hubValues = append(s.hubValues, values[hub])
	}
	return vec.Slots{IDs: hubs, PrefetchIDs: hubs, Values: s.hubValues, Count: len(hubs), Step: len(hubs)}
}

// propagate sets out = in × matrix over the star's transitions, given the hubs of in and of out.
func (s *Star) propagate(out, in, matrix, transposed []float32, inHubs, outHubs []uint32) {
	s.shape.Gather(out, matrix, s.selectHubs(inHubs, in), 1)
	for _, hub := range outHubs {
		out[hub] = vec.Dot(in, s.getRow(transposed, int(hub)))
	}
}

// Run returns the marginals of one sentence, as [token][Stride], and -log p(gold). It replaces nodes by their
// potentials, exp(max(score - maximum, StarNodeFloor)), and adds
// to the expected counts. Each token's hubs must be distinct, and include its gold label.
func (s *Star) Run(nodes []float32, hubs [][]uint32, gold []int32) (marginals []float32, loss float64) {
	s.alpha, s.marginals, s.totals = alloc.Resize(s.alpha, len(nodes)), alloc.Resize(s.marginals, len(nodes)), alloc.Resize(s.totals, len(gold))
	vec.Exp(&s.shape, nodes, s.totals, nodes, false, StarNodeFloor)
	for t, label := range gold {
		alpha, node := s.getRow(s.alpha, t), s.getRow(nodes, t)
		potential := float64(node[label])
		if t == 0 {
			copy(alpha, node)
		} else {
			s.propagate(alpha, s.getRow(s.alpha, t-1), s.edges, s.transposed, hubs[t-1], hubs[t])
			vec.Multiply(alpha, alpha, node)
			potential *= float64(s.getRow(s.edges, int(gold[t-1]))[label])
		}
		s.totals[t] = vec.SumAbs(alpha)
		vec.Scale(alpha, alpha, 1/s.totals[t])
		loss -= math.Log(potential / float64(s.totals[t]))
	}
	for j := range s.beta {
		s.beta[j] = 1
	}
	for t := len(gold) - 1; t > 0; t-- {
		vec.Multiply(s.getRow(s.marginals, t), s.getRow(s.alpha, t), s.beta)
		vec.Multiply(s.gamma, s.beta, s.getRow(nodes, t))
		vec.Scale(s.gamma, s.gamma, 1/s.totals[t])
		s.addPairs(s.getRow(s.alpha, t-1), hubs[t-1], hubs[t])
		s.propagate(s.beta, s.gamma, s.transposed, s.edges, hubs[t], hubs[t-1])
	}
	vec.Multiply(s.getRow(s.marginals, 0), s.getRow(s.alpha, 0), s.beta)
	return s.marginals, loss
}

// addPairs adds the outer product of alpha and s.gamma over the star's transitions. It overwrites s.beta.
func (s *Star) addPairs(alpha []float32, previousHubs, hubs []uint32) {
	s.shape.Scatter(s.fromHubs, s.gamma, s.selectHubs(previousHubs, alpha), 1)
	others := s.beta
	copy(others, alpha)
	for _, hub := range previousHubs {
		others[hub] = 0
	}
	s.shape.Scatter(s.intoHubs, others, s.selectHubs(hubs, s.gamma), 1)
}

// FinishPairs returns the expected count of each transition in the Runs since Load. The caller may change them.
func (s *Star) FinishPairs() []float32 {
	vec.AddTransposed(s.fromHubs, s.shape.Stride, s.intoHubs, s.shape.Stride, s.shape.Rows, s.shape.Rows)
	vec.Multiply(s.fromHubs, s.fromHubs, s.edges)
	return s.fromHubs
}
