package vec

import (
	"math"
	"math/bits"
	"slices"
)

// The kernels here treat a long row as blocks, so that a caller can skip each block whose maximum is too low.
// The length of a row is a positive multiple of BlockLength, and no element is NaN.

// BlockLength is the number of elements in a block.
const BlockLength = blockLength

// MaxBlocks sets maxima[b] to the maximum of block b of x.
func MaxBlocks(maxima, x []float32) {
	if blockCount, n := splitBlocks(x); blockCount > 0 {
		activeKernels.maxBlocks(checkedPointer(maxima, blockCount), checkedPointer(x, n), blockCount)
		return
	}
	for b := range len(x) / BlockLength {
		maxima[b] = slices.Max(x[b*BlockLength:][:BlockLength])
	}
}

// MaxRows is one step of MaxSweep from the listed previous labels alone, of which there is at least one:
//
//	dst[j] = max over k of (scores[k] + matrix[labels[k]*stride+j]) - offset + nodes[j]
//
// It also runs MaxBlocks(maxima, dst). The assembly does not check that the labels are within the matrix.
func MaxRows(dst, maxima, nodes, matrix []float32, stride int, labels []uint32, scores []float32, offset float32) {
	if blockCount, n := splitBlocks(dst); blockCount > 0 {
		count := len(labels)
		activeKernels.maxRows(checkedPointer(dst, n), checkedPointer(maxima, blockCount), checkedPointer(nodes, n), checkedPointer(matrix, n),
			checkedPointer(labels, count), checkedPointer(scores, count), count, blockCount, 4*stride, offset)
		return
	}
	for j := range dst {
		maxScore := float32(math.Inf(-1))
		for k, label := range labels {
			maxScore = max(maxScore, scores[k]+matrix[int(label)*stride+j])
		}
		dst[j] = maxScore - offset + nodes[j]
	}
	MaxBlocks(maxima, dst)
}

// bitOfLane[i] is 1<<i.
var bitOfLane = func() (table [BlockLength]uint32) {
	for i := range table {
		table[i] = 1 << i
	}
	return table
}()

// A Selector finds the large sums of two rows. It is a reusable workspace.
type Selector struct {
	masks []uint32 // [block] bit i is set if element i is below the threshold
}

// AppendAtLeast appends first+i to dst, in ascending order, for each i with x[i]+y[i] >= threshold. No sum may be NaN.
func (s *Selector) AppendAtLeast(dst []uint32, first int, x, y []float32, threshold float32) []uint32 {
	blockCount, n := splitBlocks(x)
	if blockCount > len(s.masks) {
		s.masks = make([]uint32, blockCount)
	}
	if blockCount > 0 {
		activeKernels.maskBelow(checkedPointer(s.masks, blockCount), checkedPointer(x, n), checkedPointer(y, n), ptr(&bitOfLane), blockCount, threshold)
	}
	for b, isBelow := range s.masks[:blockCount] {
		for mask := ^isBelow; mask != 0; mask &= mask - 1 {
			dst = append(dst, uint32(first+b*BlockLength+bits.TrailingZeros32(mask)))
		}
	}
	for i := n; i < len(x); i++ {
		if x[i]+y[i] >= threshold {
			dst = append(dst, uint32(first+i))
		}
	}
	return dst
}
