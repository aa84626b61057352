package lbfgs

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

var (
	shortHistory = History{InitialSize: 5, MaxSize: 5}
	longHistory  = History{InitialSize: MinLongHistorySize, MaxSize: MaxHistorySize, FullPrecision: true}
)

// newQuadratic returns 1 + sum of h(x-center)²/2, with curvatures h over three decades.
// Its diagonal gives only their square roots.
func newQuadratic(n int) (f Function, h, center []float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for range n {
		h = append(h, math.Pow(1000, r.Float64()))
		center = append(center, r.NormFloat64())
	}
	return func(x, gradient, diagonal []float32) float64 {
		value := 1.0
		for i := range x {
			d := float64(x[i]) - center[i]
			value += h[i] * d * d / 2
			gradient[i] = float32(h[i] * d)
			if diagonal != nil {
				diagonal[i] = float32(1 / math.Sqrt(h[i]))
			}
		}
		return value
	}, h, center
}

func minimize(t *testing.T, f Function, n int, options Options) []float32 {
	m := New(f, make([]float32, n), options)
	for stepCount, last := 0, m.Value(); m.Step(); stepCount, last = stepCount+1, m.Value() {
		if m.Value() >= last || stepCount > 300 {
			t.Fatalf("step %d went from %v to %v", stepCount, last, m.Value())
		}
	}
	return m.Finish()
}

func TestFindsMinimum(t *testing.T) {
	const n, boundary = 1001, 300
	for _, history := range []History{shortHistory, longHistory} {
		for _, ranges := range [][]L1Range{nil, {{boundary, 10}, {n, 2}}} {
			f, h, center := newQuadratic(n)
			for i, x := range minimize(t, f, n, Options{L1: ranges, History: history}) {
				magnitude := math.Abs(center[i])
				if ranges != nil {
					magnitude -= float64(ranges[min(i/boundary, 1)].Coefficient) / h[i]
				}
				expected := math.Copysign(max(magnitude, 0), center[i])
				if math.Abs(float64(x)-expected) > 0.01 || magnitude < -0.01 && x != 0 {
					t.Fatalf("%+v, L1 %v: x[%d] = %v, expected %v", history, ranges, i, x, expected)
				}
			}
		}
	}
}

func TestLineSearchExtendsStepOnLinearRegion(t *testing.T) {
	hyperbola := func(x, gradient, diagonal []float32) float64 {
		d := float64(x[0]) - 1e4
		gradient[0] = float32(d / math.Hypot(d, 1))
		if diagonal != nil {
			diagonal[0] = 1
		}
		return math.Hypot(d, 1)
	}
	if x := minimize(t, hyperbola, 1, Options{History: shortHistory})[0]; math.Abs(float64(x)-1e4) > 0.01 {
		t.Errorf("x = %v, expected 1e4", x)
	}
}

func TestResultIndependentOfThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4)) // the worker count is capped at it
	const n = 70*chunkSize + 5
	f, _, _ := newQuadratic(n)
	var points [][]float32
	for _, threads := range []int{1, 4} {
		m := New(f, make([]float32, n), Options{Threads: threads, History: shortHistory})
		for range 10 {
			m.Step()
		}
		points = append(points, m.Finish())
	}
	if !slices.Equal(points[0], points[1]) {
		t.Error("one thread and four reach different points")
	}
}

func TestStopsAtExactMinimum(t *testing.T) {
	constant := func(x, gradient, diagonal []float32) float64 {
		gradient[0], diagonal[0] = 0, 1
		return 3
	}
	if m := New(constant, []float32{2}, Options{History: shortHistory}); m.Step() || m.Finish()[0] != 2 {
		t.Errorf("moved to %v", m.Finish())
	}
}
