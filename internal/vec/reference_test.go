package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"example.com/crfkit/internal/alloc"
)

// A kernelTrial draws inputs and collects outputs. Every array lies between guard zones
// at a random alignment, and is compared as an output, so out-of-bounds writes are detected.
type kernelTrial struct {
	*rand.Rand
	arrays [][]float32
}

func (r *kernelTrial) newArray(n int, draw func(i int) float32) []float32 {
	guardLength := 16 + r.IntN(16)
	guarded := alloc.MakeFloats(guardLength + n + 16)
	for i := range guarded {
		guarded[i] = 7
	}
	for i := range n {
		guarded[guardLength+i] = draw(i)
	}
	r.arrays = append(r.arrays, guarded)
	return guarded[guardLength:][:n:n]
}

// drawNormal draws n numbers, a quarter of them zero.
func (r *kernelTrial) drawNormal(n int) []float32 {
	return r.newArray(n, func(int) float32 { return float32(r.NormFloat64()) * float32(min(r.IntN(4), 1)) })
}

// drawPositiveRows draws rows with zeros in their padding.
func (r *kernelTrial) drawPositiveRows(s Shape, rows int) []float32 {
	return r.newArray(rows*s.Stride, func(i int) float32 {
		if i%s.Stride >= s.Labels {
			return 0
		}
		return 0.01 + r.Float32()
	})
}

func (r *kernelTrial) drawBFloat16(n int) []BFloat16 {
	h := make([]BFloat16, n+1)[1:]
	ToBFloat16(h, r.drawNormal(n))
	return h
}

func (r *kernelTrial) drawIDs(n, limit int) []uint32 {
	drawIDs := make([]uint32, n)
	for i := range drawIDs {
		drawIDs[i] = uint32(r.IntN(limit))
	}
	return drawIDs
}

func (r *kernelTrial) recordScalar(x float32) { r.arrays = append(r.arrays, []float32{x}) }

// assertMatchesReference runs a kernel on every instruction set with the same inputs, and compares it with plain Go.
func assertMatchesReference(t *testing.T, size int, run func(r *kernelTrial)) {
	t.Helper()
	defer func(original *kernelSet) { activeKernels = original }(activeKernels)
	collectOutputs := func(kernels *kernelSet) [][]float32 {
		activeKernels = kernels
		r := &kernelTrial{Rand: rand.New(rand.NewPCG(1, uint64(size)))}
		run(r)
		return r.arrays
	}
	expected := collectOutputs(nil)
	for _, kernels := range listKernelSets() {
		for a, array := range collectOutputs(kernels) {
			for i, got := range array {
				reference := expected[a][i]
				if got != reference && !(abs(got-reference) <= 2e-5*max(abs(reference), 0.5)) {
					t.Fatalf("%s, size %d: array %d has %v at %d, expected %v", kernels.name, size, a, got, i, reference)
				}
			}
		}
	}
}

func TestWideKernelsMatchReference(t *testing.T) {
	for n := 1; n < 4*blockLength; n += 3 {
		assertMatchesReference(t, n, func(r *kernelTrial) {
			var maxima LaneMaxima
			x := r.drawNormal(n)
			maxScore := maxima.Compute(x)
			indexes := maxima.AppendAtLeast(nil, x, 0.5)
			if expected := slices.DeleteFunc(slices.Clone(x), func(v float32) bool { return v < 0.5 }); maxScore != slices.Max(x) || len(indexes) != len(expected) {
				t.Fatalf("%v has the maximum %v, and %d elements of at least 0.5", x, maxScore, len(indexes))
			}
			r.arrays = append(r.arrays, maxima[:])

			s := NewShape(n)
			SumRowPairs(r.drawNormal(2*PairRowLength), r.drawNormal(n*PairRowLength), [][2]uint32{{0, uint32(n - 1)}, {uint32(n / 2), uint32(n / 3)}})
			AddBFloat16Rows(r.drawNormal(n), r.drawBFloat16(6*n), r.drawIDs(n%4, 6))
			r.recordScalar(DampDifferences(r.drawNormal(n), r.drawNormal(n), r.drawNormal(n), 3))
			SetTransposed(r.drawNormal(8*s.Stride), s.Stride, r.drawNormal(12*s.Rows), 12, 8, s.Rows)
			AddTransposed(r.drawNormal(8*s.Stride), s.Stride, r.drawNormal(12*s.Rows), 12, 8, s.Rows)
		})
	}
}

func TestBlockKernelsMatchReference(t *testing.T) {
	for blockCount := 1; blockCount < 20; blockCount++ {
		assertMatchesReference(t, blockCount, func(r *kernelTrial) {
			n, count := blockCount*BlockLength, 1+blockCount%5
			MaxBlocks(r.drawNormal(blockCount), r.drawNormal(n))
			MaxRows(r.drawNormal(n), r.drawNormal(blockCount), r.drawNormal(n), r.drawNormal(9*(n+8)), n+8, r.drawIDs(count, 9), r.drawNormal(count), 0.25)
			isSelected := r.newArray(7+n, func(int) float32 { return 0 })
			for _, i := range new(Selector).AppendAtLeast(nil, 7, r.drawNormal(n), r.drawNormal(n), 0) {
				isSelected[i]++
			}
		})
	}
}

func TestElementwiseKernelsMatchReference(t *testing.T) {
	for name, run := range map[string]func(r *kernelTrial, n int){
		"Dot":          func(r *kernelTrial, n int) { r.recordScalar(Dot(r.drawNormal(n), r.drawNormal(n))) },
		"DotHalves":    func(r *kernelTrial, n int) { r.recordScalar(DotBFloat16(r.drawNormal(n), r.drawBFloat16(n))) },
		"SumAbs":       func(r *kernelTrial, n int) { r.recordScalar(SumAbs(r.drawNormal(n))) },
		"CountNonzero": func(r *kernelTrial, n int) { r.recordScalar(float32(CountNonzero(r.drawNormal(n)))) },
		"Scale":        func(r *kernelTrial, n int) { Scale(r.drawNormal(n), r.drawNormal(n), -3) },
		"Multiply":     func(r *kernelTrial, n int) { Multiply(r.drawNormal(n), r.drawNormal(n), r.drawNormal(n)) },
		"AddScaled":    func(r *kernelTrial, n int) { AddScaled(r.drawNormal(n), r.drawNormal(n), 0.3, r.drawNormal(n)) },
		"AddScaledHalves": func(r *kernelTrial, n int) {
			AddScaledBFloat16(r.drawNormal(n), r.drawNormal(n), 0.3, r.drawBFloat16(n))
		},
		"Round":    func(r *kernelTrial, n int) { Round(r.drawNormal(n), r.drawNormal(n), 0.375) },
		"Variance": func(r *kernelTrial, n int) { Variance(r.drawNormal(n), r.drawNormal(n)) },
		"Log": func(r *kernelTrial, n int) {
			Log(r.drawNormal(n), r.newArray(n, func(int) float32 { return float32(math.Exp(170*r.Float64() - 85)) }))
		},
		"DampedInverse":  func(r *kernelTrial, n int) { DampedInverse(r.drawNormal(n), 4) },
		"PseudoGradient": func(r *kernelTrial, n int) { PseudoGradient(r.drawNormal(n), r.drawNormal(n), r.drawNormal(n), 0.5) },
		"KeepFree": func(r *kernelTrial, n int) {
			MaskInactive(r.drawNormal(n), r.drawNormal(n), r.drawNormal(n), r.drawNormal(n))
		},
		"StayInOrthant": func(r *kernelTrial, n int) { ProjectStep(r.drawNormal(n), r.drawNormal(n), r.drawNormal(n)) },
		"StopAtZero":    func(r *kernelTrial, n int) { ZeroSignChanges(r.drawNormal(n), r.drawNormal(n)) },
	} {
		t.Run(name, func(t *testing.T) {
			for n := range 4 * blockLength {
				assertMatchesReference(t, n, func(r *kernelTrial) { run(r, n) })
			}
		})
	}
}

func TestRowKernelsMatchReference(t *testing.T) {
	const classes = 3
	slots := func(r *kernelTrial, items int) Slots {
		slots := Slots{IDs: r.drawIDs(items*5, 10), Count: r.IntN(6), Step: 5}
		if r.IntN(2) == 0 {
			slots.Values = r.drawNormal(items * 5)
		}
		return slots
	}
	matrices := func(r *kernelTrial, s Shape) []float32 { return r.drawPositiveRows(s, classes*s.Rows) }
	for name, run := range map[string]func(r *kernelTrial, s Shape, n int){
		"Gather": func(r *kernelTrial, s Shape, n int) {
			for _, rows := range []int{1, 1, 1, 3} {
				s.Gather(r.drawNormal(n*rows*s.Stride), r.drawNormal(12*s.Stride), slots(r, n), rows)
			}
		},
		"GatherInt16": func(r *kernelTrial, s Shape, n int) {
			table, plain := make([]int16, 12*s.Stride), slots(r, n)
			for i := range table {
				table[i] = int16(r.Uint32())
			}
			plain.Values = nil
			s.GatherInt16(r.drawNormal(n*s.Stride), table, plain, 0.25)
		},
		"GatherThresholded": func(r *kernelTrial, s Shape, n int) {
			table, valued := r.drawNormal(12*s.Stride), slots(r, n)
			valued.Values = r.drawNormal(len(valued.IDs))
			withNaN := slices.Clone(table)
			for i := 0; i < len(table); i += 3 {
				withNaN[i] = float32(math.NaN())
			}
			s.GatherThresholded(r.drawNormal(n*s.Stride), withNaN, valued, 1, 0.5)
		},
		"Gather and Scatter with Starts": func(r *kernelTrial, s Shape, n int) {
			ragged := Slots{Count: 30, Starts: []uint32{7}}
			for i, extra := range r.drawIDs(n, 60) {
				ragged.Starts = append(ragged.Starts, ragged.Starts[i]+1+extra)
			}
			ragged.IDs = r.drawIDs(int(ragged.Starts[n]-7), 12)
			s.Gather(r.drawNormal(n*s.Stride), r.drawNormal(12*s.Stride), ragged, 1)
			ragged.Values, ragged.PrefetchIDs = r.drawNormal(len(ragged.IDs)), r.drawIDs(50, 12)
			s.Scatter(r.drawNormal(12*s.Stride), r.drawNormal(n*s.Stride), ragged, 1)
		},
		"Scatter": func(r *kernelTrial, s Shape, n int) {
			for _, rows := range []int{1, 1, 1, 3} {
				s.Scatter(r.drawNormal(12*s.Stride), r.drawNormal(n*rows*s.Stride), slots(r, n), rows)
			}
		},
		"Exp": func(r *kernelTrial, s Shape, n int) {
			largeScores := r.drawNormal(n * s.Stride)
			Scale(largeScores, largeScores, 1000)
			Exp(&s, r.drawNormal(n*s.Stride), r.drawNormal(n), largeScores, false, -70)
			Exp(&s, r.drawNormal(n*s.Stride), r.drawNormal(n), r.drawNormal(n*s.Stride), false, -2)
			Exp(&s, r.drawNormal(2*s.MatrixSize()), r.drawNormal(2), r.drawNormal(2*s.MatrixSize()), true, -40)
		},
		"Sweep and Posterior": func(r *kernelTrial, s Shape, n int) {
			c := Chain[float32]{
				Nodes: r.drawPositiveRows(s, n), Edges: matrices(r, s), Transposed: matrices(r, s), Classes: r.drawIDs(n+1, classes),
				Alpha: r.drawPositiveRows(s, n+1), Beta: r.drawPositiveRows(s, n+1), Incoming: r.drawNormal(n * s.Stride), Scales: r.drawNormal(n),
			}
			c.Sweep(&s)
			c.Posterior(&s)
		},
		"AddRowsFloat64 and MaxRowsFloat64": func(r *kernelTrial, s Shape, n int) {
			widen := func(x []float32) (wide []float64) {
				for _, value := range x {
					wide = append(wide, float64(value))
				}
				return wide
			}
			sums, maxima := widen(r.drawNormal(s.Stride+4)), widen(r.drawNormal(s.Stride+4))
			s.AddRowsFloat64(sums, widen(r.drawNormal(9*s.Stride)), r.drawIDs(n, 9), widen(r.drawNormal(n)))
			s.MaxRowsFloat64(maxima, r.drawNormal(9*s.Stride), r.drawIDs(n, 9), widen(r.drawNormal(n)))
			for _, value := range slices.Concat(sums, maxima) {
				r.recordScalar(float32(value))
			}
		},
		"Transpose": func(r *kernelTrial, s Shape, _ int) {
			Transpose(&s, r.drawNormal(s.MatrixSize()), r.drawNormal(s.MatrixSize()))
		},
		"Center": func(r *kernelTrial, s Shape, n int) {
			s.Center(r.drawPositiveRows(s, n), false)
			matrices := r.drawPositiveRows(s, 2*s.Rows)
			for matrix := range slices.Chunk(matrices, s.MatrixSize()) {
				clear(matrix[s.Labels*s.Stride:])
			}
			s.Center(matrices, true)
		},
		"AddOuter": func(r *kernelTrial, s Shape, n int) {
			AddOuter(&s, r.drawNormal(s.MatrixSize()), r.drawPositiveRows(s, n), r.drawPositiveRows(s, n))
		},
		"MaxSweep": func(r *kernelTrial, s Shape, n int) {
			best := r.drawNormal((n + 1) * s.Stride)
			for j := s.Labels; j < s.Stride; j++ {
				best[j] = float32(math.Inf(-1))
			}
			s.MaxSweep(best, r.drawPositiveRows(s, n), matrices(r, s), r.drawIDs(n, classes))
			path, transposed := make([]int32, n), matrices(r, s)
			Round(best, best, 0.5) // for ties
			Round(transposed, transposed, 0.5)
			s.Backtrace(path, best[s.Stride:], transposed, r.drawIDs(n, classes))
			pointers := make([]int32, n*s.Stride)
			s.ComputeBackPointers(pointers, best, transposed, r.drawIDs(n, classes))
			for row := range slices.Chunk(pointers, s.Stride) {
				path = append(path, row[:s.Labels]...)
			}
			for _, label := range path {
				r.recordScalar(float32(label))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			for labels := 1; labels < 300; labels += 1 + labels/70*37 {
				assertMatchesReference(t, labels, func(r *kernelTrial) { run(r, NewShape(labels), labels%7) })
			}
		})
	}
}

func TestLaneKernelsMatchReference(t *testing.T) {
	for labels := 1; labels <= 25; labels++ {
		assertMatchesReference(t, labels, func(r *kernelTrial) {
			s, n := NewShape(labels), 1+labels%5
			newLanes := func(count int, draw func(int) float32) []Lane {
				return unsafe.Slice((*Lane)(r.newArray(count*LaneCount, draw)), count)
			}
			drawZero := func(int) float32 { return 0 }
			l := Lanes{
				Continues: newLanes(n+1, func(i int) float32 { return float32(min(r.IntN(4), i/LaneCount%n, 1)) }),
				Nodes:     newLanes(n*s.Rows, drawZero), Alpha: newLanes((n+1)*s.Rows, drawZero), Beta: newLanes((n+1)*s.Rows, drawZero),
				AlphaScales: newLanes(n+1, drawZero), BetaScales: newLanes(n+1, drawZero),
			}
			for _, token := range r.Perm(n * LaneCount) {
				l.Tokens = append(l.Tokens, uint32(token))
			}
			l.Load(&s, r.drawPositiveRows(s, n*LaneCount), -0.5)
			l.Forward(&s, r.drawPositiveRows(s, s.Rows))
			l.Backward(&s, r.drawPositiveRows(s, s.Rows))
			l.Posterior(&s)
			l.Store(&s, r.drawNormal(n*LaneCount*s.Stride))
			AddOuterLanes(&s, r.drawNormal(s.MatrixSize()), l.Alpha[:n*s.Rows], l.Beta)
		})
	}
}

func TestFloat64ExpIsAccurate(t *testing.T) {
	s := NewShape(2)
	got := make([]float64, s.Stride)
	for x := float32(0); x > -750; x -= 0.0137 {
		Exp(&s, got, make([]float32, 1), []float32{x, 0, 0, 0}, false, float32(math.Inf(-1)))
		if expected := math.Exp(float64(x)); !(math.Abs(got[0]-expected) <= 1e-13*expected) || got[1] != 1 {
			t.Fatalf("exp(%v) = %v, expected %v", x, got[0], expected)
		}
	}
}

func TestExpIsAccurate(t *testing.T) {
	s := NewShape(2)
	got := make([]float32, s.Stride)
	for x := float32(0); x > -87; x -= 0.0137 {
		Exp(&s, got, make([]float32, 1), []float32{x, 0, 0, 0}, false, -87)
		if expected := math.Exp(float64(x)); math.Abs(float64(got[0])/expected-1) > 6e-7 {
			t.Fatalf("exp(%v) = %v, expected %v", x, got[0], expected)
		}
	}
}
