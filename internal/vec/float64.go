package vec

import (
	"math"
	"sync"
)

// The kernels here serve printed probabilities and n-best scores, which need float64. The assembly does
// not check that the listed rows are within the matrix.

// AddRowsFloat64 adds factors[k] times row rows[k] of matrix to the row dst, for each k.
func (s *Shape) AddRowsFloat64(dst, matrix []float64, rows []uint32, factors []float64) {
	if k, count := selectRowKernels[float32](s), len(rows); k != nil && count > 0 {
		k.addRowsFloat64(checkedPointer(dst, s.Stride), checkedPointer(matrix, s.Stride), checkedPointer(rows, count), checkedPointer(factors, count), count, s.tiles, 8*s.Stride)
		return
	}
	for k, row := range rows {
		addRow(dst[:s.Stride], matrix[int(row)*s.Stride:], factors[k])
	}
}

// MaxRowsFloat64 raises the row dst to at least scores[k] plus row rows[k] of matrix, for each k.
func (s *Shape) MaxRowsFloat64(dst []float64, matrix []float32, rows []uint32, scores []float64) {
	if k, count := selectRowKernels[float32](s), len(rows); k != nil && count > 0 {
		k.maxRowsFloat64(checkedPointer(dst, s.Stride), checkedPointer(matrix, s.Stride), checkedPointer(rows, count), checkedPointer(scores, count), count, s.tiles, 4*s.Stride)
		return
	}
	for k, row := range rows {
		for j, edge := range matrix[int(row)*s.Stride:][:s.Stride] {
			if sum := scores[k] + float64(edge); sum > dst[j] {
				dst[j] = sum
			}
		}
	}
}

const expTableLength = 256

// getExpTable returns the bits of 2^(i/expTableLength) for each i.
var getExpTable = sync.OnceValue(func() *[expTableLength]uint64 {
	table := new([expTableLength]uint64)
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i) / expTableLength))
	}
	return table
})

// expRow sets dst[j] = exp(max(src[j]-maxScore, floor)), where no src[j] is above maxScore, with a relative error under 1e-13.
// It splits the exponent into n·ln 2/expTableLength + r, and takes exp(r) from its Taylor series.
func expRow[F Float](dst []F, src []float32, maxScore, floor float32) {
	const minNormalExponent, roundingConstant, unit = -700, 3 << 51, math.Ln2 / expTableLength
	table, dst := getExpTable(), dst[:len(src)]
	for j, score := range src {
		x := float64(score) - float64(maxScore)
		if !(x > float64(floor)) {
			x = float64(floor)
		}
		if x < minNormalExponent {
			dst[j] = F(math.Exp(x))
			continue
		}
		shifted := float64(x*(1/unit)) + roundingConstant // its low bits are n
		n, r := math.Float64bits(shifted), x-(shifted-roundingConstant)*unit
		power := math.Float64frombits(table[n%expTableLength] + n/expTableLength<<52)
		square := r * r
		dst[j] = F(power + power*(r+square*(0.5+r*(1.0/6)+square*(1.0/24))))
	}
}
