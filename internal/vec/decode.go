package vec

import "math"

// Backtrace sets path to the best labels, given the row of MaxSweep for each token; ties go to the first label.
// Each row must have a finite score. transposed holds the matrices with the next label first, and finite padding.
func (s *Shape) Backtrace(path []int32, best, transposed []float32, classes []uint32) {
	n, stride := len(path), s.Stride
	column := s.masks[2*stride:] // the transitions into the label of the next token; zeros after the last
	if k := selectRowKernels[float32](s); k != nil && n > 0 {
		k.backtrace(ptr(&path[n-1]), checkedPointer(best[(n-1)*stride:], stride), ptr(&classes[n-1]), checkedPointer(transposed, s.MatrixSize()),
			ptr(&column[0]), ptr(&s.masks[3*stride]), n, s.tiles, 4*stride, 4*s.MatrixSize())
		return
	}
	for t := n - 1; t >= 0; t-- {
		path[t] = findBestSum(best[t*stride:][:s.Labels], column, 1)
		column = transposed[(int(classes[t])*s.Rows+int(path[t]))*stride:]
	}
}

// ComputeBackPointers sets, for each class, dst[t][j] to the first i that maximises best[t][i] + edges[classes[t]][i][j].
// It does the work of Backtrace for every next label, but no token waits for another. The padding of dst is unspecified.
func (s *Shape) ComputeBackPointers(dst []int32, best, edges []float32, classes []uint32) {
	n, stride := len(classes), s.Stride
	if k := selectRowKernels[float32](s); k != nil && n > 0 {
		k.backPointers(checkedPointer(dst, n*stride), checkedPointer(best, n*stride), checkedPointer(classes, n), checkedPointer(edges, s.MatrixSize()),
			n, s.Labels, s.tiles, 4*stride, 4*s.MatrixSize())
		return
	}
	for t, class := range classes {
		for j := range s.Labels {
			dst[t*stride+j] = findBestSum(best[t*stride:][:s.Labels], edges[int(class)*s.MatrixSize()+j:], stride)
		}
	}
}

// findBestSum returns the first i that maximises x[i] + y[i*step].
func findBestSum(x, y []float32, step int) (best int32) {
	maxSum := float32(math.Inf(-1))
	for i, score := range x {
		if sum := score + y[i*step]; sum > maxSum {
			best, maxSum = int32(i), sum
		}
	}
	return best
}

// HasKernels reports whether the processor runs the assembly.
func HasKernels() bool { return activeKernels != nil }

// Log sets dst to the natural logarithm of x, which must be positive and normal. dst may alias x.
func Log(dst, x []float32) {
	blockCount, n := splitBlocks(dst)
	if blockCount > 0 {
		activeKernels.log(checkedPointer(dst, n), checkedPointer(x, n), blockCount)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(math.Log(float64(x[i])))
	}
}
