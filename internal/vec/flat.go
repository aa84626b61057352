package vec

import (
	"math"
	"unsafe"
)

// The kernels here and in orthant.go are elementwise, over the length of their first argument. An output
// may alias an input. Assembly processes whole blocks of blockLength elements, and Go the remainder.
const blockLength = 32

// splitBlocks returns the number of blocks of x that assembly processes, and the number n of elements in them.
func splitBlocks[F Float](x []F) (blockCount, n int) {
	if activeKernels == nil || unsafe.Sizeof(x[0]) != 4 {
		return 0, 0
	}
	return len(x) / blockLength, len(x) &^ (blockLength - 1)
}

// A BFloat16 is a bfloat16: the high 16 bits of a float32, with the same range and 8 bits of precision.
type BFloat16 uint16

// Float32 returns the value of h.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// Sqrt returns the square root of x.
func Sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Dot returns the sum of x*y.
func Dot(x, y []float32) (sum float32) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		sum = activeKernels.dot(checkedPointer(x, n), checkedPointer(y, n), blockCount)
	}
	for i, y := n, y[:len(x)]; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}

// DotBFloat16 returns the sum of x*y.
func DotBFloat16(x []float32, y []BFloat16) (sum float32) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		sum = activeKernels.dotBFloat16(checkedPointer(x, n), checkedPointer(y, n), blockCount)
	}
	for i, y := n, y[:len(x)]; i < len(x); i++ {
		sum += x[i] * y[i].Float32()
	}
	return sum
}

// Scale sets dst = a*x.
func Scale[F Float](dst, x []F, a F) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.scale(checkedPointer(dst, n), checkedPointer(x, n), blockCount, float32(a))
	}
	for i, x := n, x[:len(dst)]; i < len(dst); i++ {
		dst[i] = a * x[i]
	}
}

// Multiply sets dst = x*y.
func Multiply[F Float](dst, x, y []F) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.multiply(checkedPointer(dst, n), checkedPointer(x, n), checkedPointer(y, n), blockCount)
	}
	for i, x, y := n, x[:len(dst)], y[:len(dst)]; i < len(dst); i++ {
		dst[i] = x[i] * y[i]
	}
}

// AddScaled sets dst = x + a*y.
func AddScaled(dst, x []float32, a float32, y []float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.addScaled(checkedPointer(dst, n), checkedPointer(x, n), checkedPointer(y, n), blockCount, a)
	}
	for i, x, y := n, x[:len(dst)], y[:len(dst)]; i < len(dst); i++ {
		dst[i] = x[i] + a*y[i]
	}
}

// AddScaledBFloat16 sets dst = x + a*y.
func AddScaledBFloat16(dst, x []float32, a float32, y []BFloat16) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.addScaledBFloat16(checkedPointer(dst, n), checkedPointer(x, n), checkedPointer(y, n), blockCount, a)
	}
	for i, x, y := n, x[:len(dst)], y[:len(dst)]; i < len(dst); i++ {
		dst[i] = x[i] + a*y[i].Float32()
	}
}

// ToBFloat16 rounds x to dst.
func ToBFloat16(dst []BFloat16, x []float32) {
	blockCount, n := splitBlocks(x[:len(dst)])
	if blockCount > 0 {
		activeKernels.toBFloat16(checkedPointer(dst, n), checkedPointer(x, n), blockCount)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = BFloat16((math.Float32bits(x[i]) + 1<<15) >> 16)
	}
}

// Round sets dst to the multiple of step that is nearest to x, for |x| < 2^22·step.
// Adding and subtracting 1.5·2^23 rounds a float32 to an integer.
func Round(dst, x []float32, step float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.round(checkedPointer(dst, n), checkedPointer(x, n), blockCount, 1/step, step)
	}
	for i, inverseStep := n, 1/step; i < len(dst); i++ {
		dst[i] = (float32(float32(x[i]*inverseStep)+3<<22) - 3<<22) * step
	}
}

// Variance sets dst = |x|(1-|x|). For x = q or q-1, that is the variance of a Bernoulli(q) variable.
func Variance(dst, x []float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.variance(checkedPointer(dst, n), checkedPointer(x, n), blockCount)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = abs(x[i]) * (1 - abs(x[i]))
	}
}

// DampedInverse sets x = c / (1 + c|x|)^(7/8).
func DampedInverse(x []float32, c float32) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		activeKernels.dampedInverse(checkedPointer(x, n), blockCount, c)
	}
	for i := n; i < len(x); i++ {
		v := 1 + c*abs(x[i])
		x[i] = c * Sqrt(Sqrt(Sqrt(v))) / v
	}
}
