package vec

// These elementwise kernels implement orthant-wise minimisation under an L1 penalty (Andrew and Gao 2007).

// SumAbs returns the sum of |x|.
func SumAbs(x []float32) (sum float32) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		sum = activeKernels.sumAbs(checkedPointer(x, n), blockCount)
	}
	for _, v := range x[n:] {
		sum += abs(v)
	}
	return sum
}

// CountNonzero returns the number of nonzero elements. Assembly counts in float32, so len(x) must be at most 2^24.
func CountNonzero(x []float32) (count int) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		count = int(activeKernels.countNonzero(checkedPointer(x, n), blockCount))
	}
	for _, v := range x[n:] {
		if v != 0 {
			count++
		}
	}
	return count
}

// PseudoGradient sets dst to the minimum-norm subgradient of f + l1*|x|, given f's gradient.
func PseudoGradient(dst, gradient, x []float32, l1 float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.pseudoGradient(checkedPointer(dst, n), checkedPointer(gradient, n), checkedPointer(x, n), blockCount, l1)
	}
	for i := n; i < len(dst); i++ {
		switch g := gradient[i]; {
		case x[i] > 0 || x[i] == 0 && g < -l1:
			dst[i] = g + l1
		case x[i] < 0 || g > l1:
			dst[i] = g - l1
		default:
			dst[i] = 0
		}
	}
}

// MaskInactive sets dst[i] = 0 where x[i] and pseudoGradient[i] are both 0, which is where
// the penalty keeps x[i] at zero, and dst[i] = v[i] elsewhere.
func MaskInactive(dst, v, x, pseudoGradient []float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.maskInactive(checkedPointer(dst, n), checkedPointer(v, n), checkedPointer(x, n), checkedPointer(pseudoGradient, n), blockCount)
	}
	for i := n; i < len(dst); i++ {
		value := v[i]
		if x[i] == 0 && pseudoGradient[i] == 0 {
			value = 0
		}
		dst[i] = value
	}
}

// The step overshoot·x crosses zero even after it is rounded to bfloat16.
const overshoot = -1 - 1.0/128

// ProjectStep replaces each step[i] that would take x[i] to or past zero by overshoot·x[i], which ZeroSignChanges
// then clips to exactly zero. Where x[i] is 0, it zeroes step[i] unless its sign is that of -pseudoGradient[i].
func ProjectStep(step, x, pseudoGradient []float32) {
	blockCount, n := splitBlocks(step)
	if blockCount > 0 {
		activeKernels.projectStep(checkedPointer(step, n), checkedPointer(x, n), checkedPointer(pseudoGradient, n), blockCount, overshoot)
	}
	for i := n; i < len(step); i++ {
		orthantSign := x[i]
		if orthantSign == 0 {
			orthantSign = -pseudoGradient[i]
		}
		if (x[i]+step[i])*orthantSign <= 0 {
			step[i] = x[i] * overshoot
		}
	}
}

// ZeroSignChanges sets x[i] = 0 where x[i]·origin[i] < 0.
func ZeroSignChanges(x, origin []float32) {
	blockCount, n := splitBlocks(x)
	if blockCount > 0 {
		activeKernels.zeroSignChanges(checkedPointer(x, n), checkedPointer(origin, n), blockCount)
	}
	for i := n; i < len(x); i++ {
		if x[i]*origin[i] < 0 {
			x[i] = 0
		}
	}
}
