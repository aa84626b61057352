package train

// A convergenceTest follows the objective from step to step.
type convergenceTest struct {
	eta               float64 // bounds the relative change over a window, and the gradient
	maxStepChange     float64 // bounds the relative change of one step; at most eta
	stepsBeforeGrowth int     // of the window
	// tightensFarFromStart divides maxStepChange by 3 once the objective is a tenth below its first value.
	// Such a start has errors that only the penalty corrects, slowly.
	tightensFarFromStart bool
	values               []float64
	minValueCount        int // before which the test fails
}

// postpone fails the next few tests, because the steps after a restart are short.
func (c *convergenceTest) postpone() { c.minValueCount = len(c.values) + 6 }

// update records the objective after a step, and reports whether the minimum is near.
//
// CRF++'s rule, three small changes in a row, also holds on the plateaus that L-BFGS crosses on an
// ill-conditioned problem. So two more conditions must hold:
//
//   - The decrease over a window is under 3*eta. The window grows with the step count, as plateaus do.
//   - g·(diagonal*g), twice the decrease that a diagonal Newton step predicts, is under 10*eta of the objective.
func (c *convergenceTest) update(value float64, computeGradientNorm func() float64) bool {
	const minWindow = 3
	c.values = append(c.values, value)
	last := len(c.values) - 1
	if last < minWindow || len(c.values) < c.minValueCount {
		return false
	}
	if c.tightensFarFromStart && value < 0.9*c.values[0] {
		c.maxStepChange, c.tightensFarFromStart = c.maxStepChange/3, false
	}
	for i := last - minWindow; i < last; i++ {
		if c.values[i]-c.values[i+1] >= c.maxStepChange*c.values[i] {
			return false
		}
	}
	window := max(minWindow, (len(c.values)-c.stepsBeforeGrowth)/2)
	return c.values[last-window]-value < 3*c.eta*value && computeGradientNorm() < 10*c.eta*value
}
