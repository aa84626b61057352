package lbfgs

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// A pair records one step: x moved by length*s, and the gradient by length*y.
type pair struct {
	s, y   storedVector // until the step is taken, y holds the gradient before it
	length float64

	sy              []float64 // s·y of this pair, then s·y of each later one
	sGradient       float64   // s·gradient at the current point
	sPseudoGradient float64   // s·pseudo-gradient there
}

// A storedVector is in float32 or in bfloat16: one of its fields is nil.
type storedVector struct {
	full    []float32
	rounded []vec.BFloat16
}

func newStoredVector(length int, fullPrecision bool) storedVector {
	if fullPrecision {
		return storedVector{full: alloc.MakeFloats(length)}
	}
	return storedVector{rounded: alloc.Make[vec.BFloat16](length)}
}

func (v storedVector) release() {
	alloc.Release(v.full)
	alloc.Release(v.rounded)
}

// store sets the chunk of v to x.
func (v storedVector) store(c *chunk, x []float32) {
	if v.full != nil {
		copy(c.slice(v.full), x)
	} else {
		vec.ToBFloat16(v.rounded[c.from:c.to], x)
	}
}

// dot returns the inner product of x with the chunk of v.
func (v storedVector) dot(c *chunk, x []float32) float64 {
	if v.full != nil {
		return float64(vec.Dot(x, c.slice(v.full)))
	}
	return float64(vec.DotBFloat16(x, v.rounded[c.from:c.to]))
}

// addScaledTo sets dst = x + scale * the chunk of v.
func (v storedVector) addScaledTo(c *chunk, dst, x []float32, scale float64) {
	if v.full != nil {
		vec.AddScaled(dst, x, float32(scale), c.slice(v.full))
	} else {
		vec.AddScaledBFloat16(dst, x, float32(scale), v.rounded[c.from:c.to])
	}
}

// acquirePair returns a pair to overwrite: the oldest, if the history is full.
func (m *Minimizer) acquirePair() (p *pair) {
	switch history := m.options.History; {
	case len(m.history) == min(history.InitialSize+m.stepCount/4, history.MaxSize):
		p, m.history = m.history[0], m.history[1:]
	case len(m.freePairs) > 0:
		p, m.freePairs = m.freePairs[0], m.freePairs[1:]
	default:
		p = &pair{s: newStoredVector(len(m.x), history.FullPrecision), y: newStoredVector(len(m.x), history.FullPrecision)}
	}
	p.sy = p.sy[:0]
	return p
}

func (m *Minimizer) clearHistory() {
	m.freePairs = append(m.freePairs, m.history...)
	m.history = nil
}

// recordActualStep replaces the planned step by x - origin. On an ill-conditioned
// problem the rounding of x changes the gradient as much as the step does.
func (m *Minimizer) recordActualStep(p *pair) {
	p.length = 1
	p.sGradient = m.sweep(1, func(c *chunk, sums []float64) {
		step := c.slice(p.s.full)
		vec.AddScaled(step, c.slice(m.x), -1, c.slice(m.origin))
		sums[0] = p.y.dot(c, step)
	})[0]
}

// updateHistory appends the step just taken. Each s·y is the change in
// s·gradient, which is needed anyway and is free of the rounding of y.
func (m *Minimizer) updateHistory(p *pair) {
	if m.options.History.FullPrecision {
		m.recordActualStep(p)
	}
	m.history = append(m.history, p)
	dots := m.sweep(2*len(m.history), func(c *chunk, sums []float64) {
		y, gradient, pseudoGradient := c.scratch[1], c.slice(m.gradient), m.computePseudoGradient(c)
		p.y.addScaledTo(c, y, gradient, -1)
		if p.length != 1 {
			vec.Scale(y, y, float32(1/p.length))
		}
		p.y.store(c, y)
		for i, old := range m.history {
			sums[2*i] = old.s.dot(c, gradient)
			sums[2*i+1] = sums[2*i]
			if m.options.L1 != nil {
				sums[2*i+1] = old.s.dot(c, pseudoGradient)
			}
		}
	})
	for i, old := range m.history {
		old.sy = append(old.sy, (dots[2*i]-old.sGradient)/p.length)
		old.sGradient, old.sPseudoGradient = dots[2*i], dots[2*i+1]
	}
	if p.sy[0] <= 0 { // rounding error exceeds the curvature
		m.clearHistory()
	}
}
