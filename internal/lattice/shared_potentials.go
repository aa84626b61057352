package lattice

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// sharedPotentials is what Posterior.Load computes from SharedEdges for one factor. It is read-only.
type sharedPotentials struct {
	factor            float64
	scaledEdge        []float32 // nil if factor is 1
	edges, transposed []float64
	maxScores         []float32
	areInRange        bool

	// narrow holds class 1 of edges and of transposed in float32. It is nil if one is nonzero but under minNarrowValue.
	narrow [2][]float32
}

// minNarrowValue is such that the product of two larger values is a normal float32.
const minNarrowValue = 1e-18

// getPotentials returns the potentials for a factor. It keeps those of the latest one.
func (e *SharedEdges) getPotentials(factor float64) *sharedPotentials {
	e.potentialsMutex.Lock()
	defer e.potentialsMutex.Unlock()
	if e.potentials != nil && e.potentials.factor == factor {
		return e.potentials
	}
	var p Posterior
	p.Load(&Scores{Shape: e.shape, Edge: e.edge}, factor)
	chain := &p.forwardBackward.chain
	shared := &sharedPotentials{
		factor: factor, scaledEdge: p.scaled.Edge, edges: chain.Edges, transposed: chain.Transposed,
		maxScores: p.forwardBackward.edgeMaxScores, areInRange: p.edgesInRange,
	}
	for direction, matrices := range [2][]float64{chain.Edges, chain.Transposed} {
		shared.narrow[direction] = convertToNarrow(matrices[e.shape.MatrixSize():])
	}
	e.potentials = shared
	return shared
}

func convertToNarrow(values []float64) []float32 {
	narrow := alloc.MakeFloats(len(values))
	for i, x := range values {
		if x != 0 && x < minNarrowValue {
			return nil
		}
		narrow[i] = float32(x)
	}
	return narrow
}

// loadShared is Load for scores with SharedEdges.
func (p *Posterior) loadShared(s *Scores, factor float64) {
	shared, fb := s.shared.getPotentials(factor), &p.forwardBackward
	fb.scores, p.edgesInRange = s, shared.areInRange
	if factor != 1 {
		p.scaled = Scores{Shape: s.Shape, Node: scaleScores(p.scaled.Node, s.Node, factor), Edge: shared.scaledEdge, Class: s.Class}
		fb.scores = &p.scaled
	}
	fb.chain.Edges, fb.chain.Transposed, fb.edgeMaxScores = shared.edges, shared.transposed, shared.maxScores
	p.multiplier.shape, p.multiplier.potentials = s.Shape, shared
	fb.chain.Multiply = p.multiplier.multiply
}

// A mixedMultiplier multiplies rows by sharedPotentials in mixed precision. The few labels that hold
// almost all of a row's mass use float64, and the rest use float32, which reads half as much, and whose rounding errors are then negligible.
type mixedMultiplier struct {
	shape       vec.Shape
	potentials  *sharedPotentials
	sums        []float32
	wideRows    []uint32
	wideFactors []float64 // parallel to wideRows
}

// multiply implements vec.Chain.Multiply.
func (m *mixedMultiplier) multiply(out, in []float64, class uint32, isBackward bool) {
	const maxNarrowShare = 1e-4
	var total float64
	for _, x := range in {
		total += x
	}
	clear(out)
	if class == Start {
		for j := range in {
			out[j] = total
		}
		return
	}
	stride, wide, narrow := m.shape.Stride, m.potentials.edges, m.potentials.narrow[0]
	if isBackward {
		wide, narrow = m.potentials.transposed, m.potentials.narrow[1]
	}
	m.sums = alloc.Resize(m.sums, stride)
	clear(m.sums)
	m.wideRows, m.wideFactors = m.wideRows[:0], m.wideFactors[:0]
	for i, x := range in {
		switch share := x / total; {
		case x == 0:
		case narrow != nil && share > minNarrowValue && share < maxNarrowShare:
			vec.AddScaled(m.sums, m.sums, float32(share), narrow[i*stride:])
		default:
			m.wideRows, m.wideFactors = append(m.wideRows, uint32(i)), append(m.wideFactors, x)
		}
	}
	m.shape.AddRowsFloat64(out, wide[m.shape.MatrixSize():], m.wideRows, m.wideFactors)
	for j := range in {
		out[j] += total * float64(m.sums[j])
	}
}
