package vec

import "math"

// The kernels here serve rows of hundreds or thousands of labels, of which only a few matter.

// LaneMaxima summarises a row: element i is the maximum of the row's elements i, i+32, i+64 and so on.
// A search for large elements then scans only the lanes that have one.
type LaneMaxima [blockLength]float32

// Compute summarises x, which has no NaN, and returns its maximum.
func (m *LaneMaxima) Compute(x []float32) float32 {
	maxScore := float32(math.Inf(-1))
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		maxScore = activeKernels.maxLanes(ptr(m), checkedPointer(x, n), blockCount)
	} else {
		for lane := range m {
			m[lane] = maxScore
		}
	}
	for i := n; i < len(x); i++ {
		m[i%blockLength] = max(m[i%blockLength], x[i])
		if x[i] > maxScore {
			maxScore = x[i]
		}
	}
	return maxScore
}

// AppendAtLeast appends to dst, in no particular order, each index of the summarised x with x[index] >= threshold.
func (m *LaneMaxima) AppendAtLeast(dst []uint32, x []float32, threshold float32) []uint32 {
	for lane, maxScore := range m {
		for i := lane; maxScore >= threshold && i < len(x); i += blockLength {
			if x[i] >= threshold {
				dst = append(dst, uint32(i))
			}
		}
	}
	return dst
}

// PairRowLength is the length of a row for SumRowPairs.
const PairRowLength = 16

// SumRowPairs sets each row i of dst, in order, to the sum of the rows pairs[i] of table.
// dst may be a part of table. The assembly does not check that the pairs are within it.
func SumRowPairs(dst, table []float32, pairs [][2]uint32) {
	if activeKernels != nil && len(pairs) > 0 {
		activeKernels.sumRowPairs(checkedPointer(dst, len(pairs)*PairRowLength), checkedPointer(table, PairRowLength), checkedPointer(pairs, 1), len(pairs))
		return
	}
	for i, pair := range pairs {
		AddScaled(dst[i*PairRowLength:][:PairRowLength], table[pair[0]*PairRowLength:], 1, table[pair[1]*PairRowLength:])
	}
}

// AddBFloat16Rows adds to dst, in order, the listed rows of a table whose rows are as long as dst.
func AddBFloat16Rows(dst []float32, table []BFloat16, rows []uint32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 && len(rows) > 0 {
		activeKernels.addBFloat16Rows(checkedPointer(dst, n), checkedPointer(table, n), checkedPointer(rows, len(rows)), len(rows), blockCount, 2*len(dst))
	}
	for i := 0; i < len(rows) && n < len(dst); i++ {
		AddScaledBFloat16(dst[n:], dst[n:], 1, table[int(rows[i])*len(dst)+n:])
	}
}

// DampDifferences compares x with estimates. With d = x - estimates, and m for Carlson's bound on the logarithmic
// mean of their magnitudes, it sets x = d/(1 + gain*m) and means = m/(1 + gain*m), and returns the sum of d²/m.
func DampDifferences(x, means, estimates []float32, gain float32) (sum float32) {
	const epsilon = 1e-15 // added to each magnitude
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		sum = activeKernels.dampDifferences(checkedPointer(x, n), checkedPointer(means, n), checkedPointer(estimates, n), gain, epsilon, blockCount)
	}
	for i := n; i < len(x); i++ {
		a, b, difference := abs(x[i])+epsilon, abs(estimates[i])+epsilon, x[i]-estimates[i]
		mean := (a + b + 4*Sqrt(a*b)) * (1.0 / 6)
		sum += difference / mean * difference
		x[i], means[i] = difference/(1+gain*mean), mean/(1+gain*mean)
	}
	return sum
}

// AddTransposed sets dst[i*dstStride+j] += src[j*srcStride+i] for each i < rowCount and j < columnCount.
// Both counts are positive multiples of 4.
func AddTransposed(dst []float32, dstStride int, src []float32, srcStride, rowCount, columnCount int) {
	transposeRows(dst, dstStride, src, srcStride, rowCount, columnCount, true)
}

// SetTransposed is AddTransposed with = in place of +=.
func SetTransposed(dst []float32, dstStride int, src []float32, srcStride, rowCount, columnCount int) {
	transposeRows(dst, dstStride, src, srcStride, rowCount, columnCount, false)
}

func transposeRows(dst []float32, dstStride int, src []float32, srcStride, rowCount, columnCount int, addsToDst bool) {
	if activeKernels != nil {
		kernel := activeKernels.setTransposed
		if addsToDst {
			kernel = activeKernels.addTransposed
		}
		for i := 0; i < rowCount; i += 4 {
			kernel(checkedPointer(dst[i*dstStride:], 3*dstStride+columnCount), checkedPointer(src[i:], (columnCount-1)*srcStride+4),
				columnCount/4, 4*dstStride, 4*srcStride)
		}
		return
	}
	for i := range rowCount {
		row := dst[i*dstStride:][:columnCount]
		if !addsToDst {
			clear(row)
		}
		for j := range row {
			row[j] += src[j*srcStride+i]
		}
	}
}
