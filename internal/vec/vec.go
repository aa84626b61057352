// Package vec holds the numeric kernels. Each is a plain Go function that calls
// generated assembly when the processor has AVX-512, AVX2 or NEON.
// The Go code is the portable path, and the reference for the tests.
//
// GODEBUG=cpu.avx512f=off and cpu.avx2=off select the narrower instruction sets on amd64.
// Instruction sets round differently, so their results are close but not bit-identical.
package vec

import "unsafe"

//go:generate go run ./gen

// Float is a type of score. Most kernels have assembly only for float32.
type Float interface{ float32 | float64 }

type ptr = unsafe.Pointer

// A kernelSet is the assembly kernels for one instruction set.
type kernelSet struct {
	name string
	rows [len(tileWidths) + 1]rowKernels // one for each tile width, then for wider rows

	dot, dotBFloat16             func(x, y ptr, blocks int) float32
	sumAbs, countNonzero         func(x ptr, blocks int) float32
	scale                        func(dst, x ptr, blocks int, a float32)
	multiply                     func(dst, x, y ptr, blocks int)
	addScaled, addScaledBFloat16 func(dst, x, y ptr, blocks int, a float32)
	toBFloat16, variance, log    func(dst, x ptr, blocks int)
	round                        func(dst, x ptr, blocks int, inverseStep, step float32)
	dampedInverse                func(x ptr, blocks int, c float32)
	pseudoGradient               func(dst, gradient, x ptr, blocks int, l1 float32)
	maskInactive                 func(dst, v, x, pseudoGradient ptr, blocks int)
	projectStep                  func(step, x, pseudoGradient ptr, blocks int, overshoot float32)
	prefetch                     func(x ptr, lines int)
	prefetchRows                 func(table, ids ptr, count, stride int)
	zeroSignChanges              func(x, origin ptr, blocks int)

	dampDifferences              func(x, means, estimates ptr, gain, epsilon float32, blocks int) float32
	maxLanes                     func(dst, x ptr, blocks int) float32
	addBFloat16Rows              func(dst, table, rows ptr, count, blocks, stride int)
	sumRowPairs                  func(dst, table, pairs ptr, count int)
	addTransposed, setTransposed func(dst, src ptr, groups, dstStride, srcStride int)

	rowsToLanes, lanesToRows func(lanes, rows, tokens ptr, steps, groups, stride int)
	expLanes                 func(nodes ptr, steps, labels, stepBytes int, floor float32)
	sweepLanes               func(sums, incoming, nodes, scales, continues, matrix ptr, steps, labels, groups, stride, stepBytes, scaleBytes int)
	posteriorLanes           func(nodes, alpha, beta, scales, continues ptr, steps, groups int)
	outerLanes               func(dst, left, right ptr, steps, stepBytes int)

	maxBlocks func(maxima, x ptr, blocks int)
	maxRows   func(dst, maxima, nodes, matrix, labels, scores ptr, count, blocks, stride int, offset float32)
	maskBelow func(masks, x, y, bits ptr, blocks int, threshold float32)
}

type slotKernel func(rows, table, ids, prefetchIDs, values, starts ptr, items, startStep, count, gap, tiles, stride int, threshold float32)

type rowKernels struct {
	gather, gatherValued, gatherThresholded, gatherInt16, scatter, scatterValued slotKernel

	exp          func(dst, maxScores, src, masks ptr, items, rows, paddingBytes, tiles, stride int, floor float32)
	sweep        func(alpha, incoming, scales, beta, nodes, edges, transposed, classes ptr, tokens, lastRowOffset, lastClassOffset, rowGroups, tiles, stride, negativeStride, matrix int)
	posterior    func(incoming, beta, scales ptr, tokens, tiles, stride int)
	center       func(x, mask ptr, items, rows, paddingBytes, tiles, stride int, inverseCount float32)
	outer        func(dst, left, right ptr, tokens, rowGroups, tiles, stride int)
	maxSweep     func(best, nodes, edges, classes, masks ptr, tokens, rowGroups, tiles, stride, matrix int)
	backtrace    func(path, best, classes, transposed, column, ranks ptr, tokens, tiles, stride, matrix int)
	backPointers func(dst, best, classes, edges ptr, tokens, labels, tiles, stride, matrix int)

	addRowsFloat64, maxRowsFloat64 func(dst, matrix, rows, operands ptr, count, tiles, stride int)
}

// activeKernels is the fastest set that this processor supports, or nil for plain Go.
var activeKernels = listKernelSets()[0]

// checkedPointer returns the address of s[0]. It panics if len(s) < n, since assembly has no bounds checks.
func checkedPointer[T any](s []T, n int) ptr {
	_ = s[n-1]
	return ptr(unsafe.SliceData(s))
}
