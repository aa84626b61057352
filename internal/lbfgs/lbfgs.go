// Package lbfgs minimises a convex function of millions of variables, by
// preconditioned L-BFGS (Nocedal 1980) or, under an L1 penalty, by its
// orthant-wise form (Andrew and Gao 2007). It knows no CRFs.
//
// A step is bound by memory bandwidth. So the history may be kept in 16 bits, and
// each sweep does all its work on a chunk while that is in cache. Sums are taken
// chunk by chunk, in order, so results do not depend on the thread count.
package lbfgs

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// A Function returns its value at x and fills gradient. If diagonal is not nil
// it fills that too, with a positive estimate of the inverse Hessian's
// diagonal, up to a constant factor. It may move x along directions that lower the value.
type Function func(x, gradient, diagonal []float32) float64

// A History says how the curvature pairs are stored.
type History struct {
	// The number of pairs starts at InitialSize and grows by one every four steps,
	// up to MaxSize: a problem that takes many steps is ill-conditioned.
	InitialSize, MaxSize int

	// FullPrecision stores pairs in float32. Steps rounded to bfloat16 take half
	// the memory, but make no progress past a condition number of about 2^16.
	FullPrecision bool
}

// The sizes of a long history.
const (
	MinLongHistorySize = 10
	MaxHistorySize     = 40
)

// IsLong reports whether the history is long from the start. Convergence is then superlinear.
func (h History) IsLong() bool { return h.InitialSize >= MinLongHistorySize }

// BytesPerVariable returns the memory that a Minimizer needs, x included.
func (h History) BytesPerVariable() int64 {
	if h.FullPrecision {
		return 4*4 + 2*4*int64(h.MaxSize)
	}
	return 4*4 + 2*2*int64(h.MaxSize)
}

// An L1Range charges Coefficient * |x[i]| for each i from the end of the previous range up to End.
type L1Range struct {
	End         int
	Coefficient float32
}

// Options are the settings of a Minimizer.
type Options struct {
	L1      []L1Range // covers all the variables; nil for no L1 penalty
	Threads int       // default all cores
	History History

	// InitialScale times the diagonal is the inverse Hessian while the history is
	// empty. The default gives the first step the length 1, which suits a distant start.
	InitialScale float64

	// AllReduce, if not nil, replaces each number by its sum over some processes.
	// Each then holds one part of the variables, and the Function gives the whole value.
	AllReduce func([]float64)
}

// A Minimizer holds the current point and the curvature seen on the way to it.
type Minimizer struct {
	options   Options
	function  Function
	value     float64
	stepCount int
	scale     float64 // of the diagonal, in the latest step

	x, gradient, diagonal []float32
	origin                []float32 // x at the start of the current line search

	isGradientStale bool // the gradient is that of a rejected point

	history   []*pair // oldest first
	freePairs []*pair

	chunks      []chunk
	scratch     [][3][]float32 // [worker]
	partialSums []float64      // [chunk][sum]
}

// New evaluates function at x, which it takes over.
func New(function Function, x []float32, options Options) *Minimizer {
	m := &Minimizer{
		options:  options,
		function: function,
		x:        x,
		origin:   alloc.MakeFloats(len(x)),
		gradient: alloc.MakeFloats(len(x)),
		diagonal: alloc.MakeFloats(len(x)),
		chunks:   splitIntoChunks(len(x), options.L1),
		scratch:  make([][3][]float32, parallel.WorkerCount(options.Threads)),
	}
	size := min(chunkSize, len(x))
	for worker := range m.scratch {
		m.scratch[worker] = [3][]float32{alloc.MakeFloats(size), alloc.MakeFloats(size), alloc.MakeFloats(size)}
	}
	m.Restart()
	return m
}

// Restart empties the history and evaluates the function again. Call it after the function has changed.
func (m *Minimizer) Restart() {
	m.clearHistory()
	m.isGradientStale = false
	m.value = m.function(m.x, m.gradient, m.diagonal)
	if m.options.L1 != nil {
		m.value += m.sweep(1, func(c *chunk, sums []float64) { sums[0] = c.computeL1Penalty(m.x) })[0]
	}
}

// Value returns the function's value at the current point, with the L1 penalty.
func (m *Minimizer) Value() float64 { return m.value }

// Scale returns the factor on the diagonal in the latest step, or 0. It suits Options.InitialScale on a similar problem.
func (m *Minimizer) Scale() float64 { return m.scale }

// PreconditionedGradientNorm returns the sum of diagonal * g², where g is the
// gradient or, under an L1 penalty, the pseudo-gradient.
func (m *Minimizer) PreconditionedGradientNorm() float64 {
	m.refreshGradient()
	return m.sweep(1, func(c *chunk, sums []float64) {
		gradient := m.computePseudoGradient(c)
		vec.Multiply(c.scratch[1], gradient, c.slice(m.diagonal))
		sums[0] = float64(vec.Dot(c.scratch[1], gradient))
	})[0]
}

// Finish returns the current point, and releases the rest of the memory.
func (m *Minimizer) Finish() []float32 {
	m.clearHistory()
	for _, p := range m.freePairs {
		p.s.release()
		p.y.release()
	}
	for _, v := range [][]float32{m.origin, m.gradient, m.diagonal} {
		alloc.Release(v)
	}
	return m.x
}

// Step moves to a point with a lower value. It returns false if the function's
// rounding error hides any decrease.
func (m *Minimizer) Step() bool {
	hadHistory := len(m.history) > 0
	if m.tryStep(1) {
		return true
	}
	if !hadHistory {
		return false
	}
	if m.Probe() {
		return true
	}
	m.Restart()
	return m.tryStep(1)
}

// Probe is a step that assumes a far lower curvature along the directions that the history lacks. On a plateau,
// that finds the decrease which ordinary steps take long to reach. It needs a long history, and else returns false.
func (m *Minimizer) Probe() bool {
	const boost = 1e4
	return m.options.History.IsLong() && m.tryStep(boost)
}

func (m *Minimizer) refreshGradient() {
	if m.isGradientStale {
		m.function(m.x, m.gradient, nil)
		m.isGradientStale = false
	}
}

func (m *Minimizer) tryStep(boost float64) bool {
	m.refreshGradient()
	p, slope := m.computeDirection(boost)
	if !(slope < 0) || !m.searchLine(p, slope) {
		m.freePairs = append(m.freePairs, p)
		m.isGradientStale = true
		return false
	}
	m.updateHistory(p)
	m.stepCount++
	return true
}

// computePseudoGradient returns the gradient over a chunk or, under an L1
// penalty, the subgradient of least norm, in scratch[0].
func (m *Minimizer) computePseudoGradient(c *chunk) []float32 {
	if m.options.L1 == nil {
		return c.slice(m.gradient)
	}
	vec.PseudoGradient(c.scratch[0], c.slice(m.gradient), c.slice(m.x), c.l1)
	return c.scratch[0]
}
