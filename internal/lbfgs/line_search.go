package lbfgs

import (
	"math"

	"example.com/crfkit/internal/vec"
)

// A step of length t is accepted if the decrease, as a fraction of -slope*t, lies between these
// (Goldstein). For a convex function the upper bound implies Wolfe's curvature condition.
const (
	armijoConstant    = 1e-4
	goldsteinConstant = 0.9
)

const (
	maxTrialCount = 30
	resolution    = 1e-7 // the smallest relative decrease that a float32 function shows
)

// searchLine moves x along p.s, and sets p.length. It shortens a step that is too long, and extends
// one along which the function is still linear. If it fails, x is unchanged but the gradient is stale.
func (m *Minimizer) searchLine(p *pair, slope float64) bool {
	// The diagonal changes fast at first, then slowly, and costs half an evaluation.
	var diagonal []float32
	if m.stepCount < 2 || m.stepCount%8 == 0 {
		diagonal = m.diagonal
	}
	m.x, m.origin = m.origin, m.x
	evaluate := func() float64 {
		penalty := m.moveAlong(p)
		return penalty + m.function(m.x, m.gradient, diagonal)
	}
	tooShort, tooLong := 0.0, math.Inf(1)
	p.length = 1
	for range maxTrialCount {
		value := evaluate()
		fraction := (value - m.value) / (slope * p.length)
		switch {
		case fraction > goldsteinConstant:
			tooShort = p.length
		case fraction >= armijoConstant:
			m.value = value
			return true
		default:
			tooLong = p.length
		}
		p.length = chooseNextLength(tooShort, tooLong, fraction)
		if -slope*(tooLong-tooShort) < resolution*m.value {
			break
		}
	}
	if tooShort > 0 {
		p.length = tooShort
		m.value = evaluate()
		return true
	}
	m.x, m.origin = m.origin, m.x
	return false
}

// chooseNextLength returns a length between the bounds, of which the latest gave the fraction of the linear decrease.
func chooseNextLength(tooShort, tooLong, fraction float64) float64 {
	parabolaMinimum := 1 / (2 * max(1-fraction, 0)) // in units of the latest length
	switch {
	case math.IsInf(tooLong, 1):
		return tooShort * min(parabolaMinimum, 10)
	case tooShort > 0:
		return math.Sqrt(tooShort * tooLong)
	case parabolaMinimum > 0.1:
		return tooLong * min(parabolaMinimum, 0.5)
	}
	return tooLong * 0.1 // also after NaN
}

// moveAlong sets x = origin + p.length*p.s, and returns the L1 penalty there.
func (m *Minimizer) moveAlong(p *pair) float64 {
	return m.sweep(1, func(c *chunk, sums []float64) {
		p.s.addScaledTo(c, c.slice(m.x), c.slice(m.origin), p.length)
		if m.options.L1 != nil {
			vec.ZeroSignChanges(c.slice(m.x), c.slice(m.origin))
			sums[0] = c.computeL1Penalty(m.x)
		}
	})[0]
}
