package train

import (
	"math"
	"slices"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// Weights are rounded to multiples of a power of two once, when training ends,
// so that every format holds the same numbers. They then compress well, and
// their sums are exact in float32, in any order.

// maxQuantizationLoss is the fraction of the objective that rounding may add.
const maxQuantizationLoss = 1e-5

// estimateStep returns the first step to try for weights whose objective is value.
//
// Rounding errors of variance step²/12 add trace(Hessian)*step²/24. The penalty
// adds 1/C to the trace for each weight, and the loss at most about its own value for each slot.
func (p *problem) estimateStep(value float64) float64 {
	trace := float64(p.layout.WeightCount())*p.l2 + float64(p.data.Nodes.Count+p.data.Edges.Count)*value
	return floorToPowerOfTwo(math.Sqrt(2 * 24 * maxQuantizationLoss * value / trace))
}

// quantize rounds the weights, whose objective is value, into dst, with about the coarsest step
// that adds under maxQuantizationLoss. If no step does, it copies them.
func (o *objective) quantize(weights, dst []float32, value float64) solution {
	p := o.problem
	minStep := p.broadcast(p.computeMinStep(weights))
	for step := max(p.estimateStep(value), minStep); step >= minStep; step /= 2 {
		p.roundWeights(dst, weights, step)
		if rounded := o.evaluateWithL1(dst); rounded <= value*(1+maxQuantizationLoss) {
			return solution{weights: dst, step: step, objective: rounded}
		}
	}
	copy(dst, weights)
	return solution{weights: dst, objective: value}
}

// quantizeTo16Bits rounds weights in place, to 16 bits below the largest, for when there is no objective to check.
func (p *problem) quantizeTo16Bits(weights []float32) solution {
	step := p.computeMinStep(weights) * (1 << 5)
	p.roundWeights(weights, weights, step)
	return solution{weights: weights, step: step}
}

// roundWeights rounds each feature's share of src into dst.
func (p *problem) roundWeights(dst, src []float32, step float64) {
	p.forEachSegment(func(s dataset.Segment) { vec.Round(s.Slice(dst), s.Slice(src), float32(step)*max(s.Copies, 1)) })
}

// computeMinStep returns a step of which no weight is more than 2^22 times as large, as vec.Round requires.
func (p *problem) computeMinStep(weights []float32) float64 {
	maxBits := make([]uint32, parallel.WorkerCount(p.options.Threads)) // magnitudes are ordered as their bits are
	parallel.For(p.options.Threads, len(p.layout.Segments), func(worker, i int) {
		bits := maxBits[worker]
		for _, weight := range p.layout.Segments[i].Slice(weights) {
			bits = max(bits, math.Float32bits(weight)&^(1<<31))
		}
		maxBits[worker] = bits
	})
	return max(floorToPowerOfTwo(float64(math.Float32frombits(slices.Max(maxBits))))/(1<<21), 0x1p-100)
}

func floorToPowerOfTwo(x float64) float64 {
	const mantissaMask = 1<<52 - 1
	return math.Float64frombits(math.Float64bits(x) &^ mantissaMask)
}
