package lbfgs

import (
	"cmp"
	"math"
	"slices"

	"example.com/crfkit/internal/vec"
)

// computeDirection returns a new pair whose s is the quasi-Newton step, and the slope along it. It multiplies gamma by boost.
//
// This is the two-loop recursion with both loops run on scalars, from the
// products s·y that updateHistory keeps. The vectors are then read only twice:
//
//	r = diagonal * (g - sum of a*y)
//	s = -(gamma*r + sum of (a-b)*s)
func (m *Minimizer) computeDirection(boost float64) (p *pair, slope float64) {
	history := m.history
	var a, b [MaxHistorySize]float64
	for i, p := range slices.Backward(history) {
		a[i] = p.sPseudoGradient
		for j := i + 1; j < len(history); j++ {
			a[i] -= a[j] * p.sy[j-i]
		}
		a[i] /= p.sy[0]
	}
	r := m.origin // unused until the line search
	yr := m.sweep(len(history)+1, func(c *chunk, sums []float64) { m.precondition(c, c.slice(r), a[:], sums) })

	m.scale = m.chooseGamma(yr[len(history)])
	gamma := boost * m.scale
	for i, p := range history {
		b[i] = gamma * yr[i]
		for j := range i {
			b[i] += (a[j] - b[j]) * history[j].sy[i-j]
		}
		b[i] /= p.sy[0]
	}

	p = m.acquirePair()
	dots := m.sweep(2, func(c *chunk, sums []float64) {
		step, pseudoGradient := c.scratch[1], m.computePseudoGradient(c)
		vec.Scale(step, c.slice(r), float32(-gamma))
		for i, old := range history {
			old.s.addScaledTo(c, step, step, b[i]-a[i])
		}
		if m.options.L1 != nil {
			vec.ProjectStep(step, c.slice(m.x), pseudoGradient)
		}
		p.s.store(c, step)
		p.y.store(c, c.slice(m.gradient))
		sums[0] = p.s.dot(c, pseudoGradient)
		sums[1] = p.s.dot(c, c.slice(m.gradient))
	})
	p.sGradient = dots[1]
	return p, dots[0]
}

// chooseGamma returns the factor that fits the diagonal to the curvature of the last step, given the last sum of precondition.
func (m *Minimizer) chooseGamma(norm float64) float64 {
	if len(m.history) == 0 {
		return cmp.Or(m.options.InitialScale, 1/math.Sqrt(norm+math.SmallestNonzeroFloat32))
	}
	return m.history[len(m.history)-1].sy[0] / norm
}

// precondition fills a chunk of r. It sets sums[i] to y·r for each pair i, and the
// last sum to y·(diagonal*y) for the last pair, or to r·r if there is none.
func (m *Minimizer) precondition(c *chunk, r []float32, a, sums []float64) {
	q, diagonal := m.computePseudoGradient(c), c.slice(m.diagonal)
	if m.options.L1 != nil {
		vec.MaskInactive(c.scratch[1], diagonal, c.slice(m.x), q)
		diagonal = c.scratch[1]
	}
	for i, p := range m.history {
		p.y.addScaledTo(c, r, q, -a[i])
		q = r
	}
	vec.Multiply(r, q, diagonal)
	if len(m.history) == 0 {
		sums[0] = float64(vec.Dot(r, r))
		return
	}
	for i, p := range m.history {
		sums[i] = p.y.dot(c, r)
	}
	y, last := c.scratch[2], m.history[len(m.history)-1].y
	clear(y)
	last.addScaledTo(c, y, y, 1)
	vec.Multiply(y, y, diagonal)
	sums[len(m.history)] = last.dot(c, y)
}
