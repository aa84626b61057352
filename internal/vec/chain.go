package vec

import (
	"math"
	"slices"
)

// Exp exponentiates each item of src: a matrix if matrices is set, and otherwise a row. It sets maxScores[i]
// to the maximum of item i, and dst to exp(max(src-maxScores[i], floor)), with 0 in the padding of each row.
// It does not write the padding rows of a matrix. For float32, floor must be at least -87.
func Exp[F Float](s *Shape, dst []F, maxScores, src []float32, matrices bool, floor float32) {
	rows, size := 1, s.Stride
	if matrices {
		rows, size = s.Labels, s.MatrixSize()
	}
	if k := selectRowKernels[F](s); k != nil && len(maxScores) > 0 {
		n := len(maxScores)
		k.exp(checkedPointer(dst, n*size), checkedPointer(maxScores, n), checkedPointer(src, n*size), checkedPointer(s.masks, 1),
			n, rows, 4*(size-rows*s.Stride), s.tiles, 4*s.Stride, floor)
		return
	}
	for i := range maxScores {
		maxScore := float32(-math.MaxFloat32)
		for r := range rows {
			for _, x := range src[i*size+r*s.Stride:][:s.Labels] {
				if x > maxScore {
					maxScore = x
				}
			}
		}
		maxScores[i] = maxScore
		for r := range rows {
			out := dst[i*size+r*s.Stride:][:s.Stride]
			expRow(out, src[i*size+r*s.Stride:][:s.Labels], maxScore, floor)
			clear(out[s.Labels:])
		}
	}
}

// Transpose sets the first Rows columns of each matrix of dst to the transpose of those of src.
func Transpose[F Float](s *Shape, dst, src []F) {
	for size := s.MatrixSize(); len(src) > 0; dst, src = dst[size:], src[size:] {
		if selectRowKernels[F](s) != nil {
			SetTransposed(any(dst).([]float32), s.Stride, any(src).([]float32), s.Stride, s.Rows, s.Rows)
			continue
		}
		for i := 0; i < s.Rows; i += 4 {
			a, b, c, d := src[i*s.Stride:], src[(i+1)*s.Stride:], src[(i+2)*s.Stride:], src[(i+3)*s.Stride:]
			for j := range s.Rows {
				*(*[4]F)(dst[j*s.Stride+i:]) = [4]F{a[j], b[j], c[j], d[j]}
			}
		}
	}
}

// Center subtracts from each item of x, which is a matrix if matrices is set and otherwise a row, the mean of its scores.
// Padding must be zero, and stays so.
func (s *Shape) Center(x []float32, matrices bool) {
	rows, size := 1, s.Stride
	if matrices {
		rows, size = s.Labels, s.MatrixSize()
	}
	inverseCount := 1 / float32(rows*s.Labels)
	if k := selectRowKernels[float32](s); k != nil && len(x) > 0 {
		k.center(checkedPointer(x, size), checkedPointer(s.masks[s.Stride:], 1), len(x)/size, rows, 4*(size-rows*s.Stride), s.tiles, 4*s.Stride, inverseCount)
		return
	}
	for item := range slices.Chunk(x, size) {
		var sum float32
		for _, score := range item {
			sum += score
		}
		for row := range slices.Chunk(item[:rows*s.Stride], s.Stride) {
			for label := range s.Labels {
				row[label] -= sum * inverseCount
			}
		}
	}
}

// A Chain is the arrays of forward-backward over n tokens. All are laid out by
// a Shape, with zeros for padding. Classes must be valid matrix indexes.
type Chain[F Float] struct {
	Nodes      []F      // [n] rows: exponentiated scores
	Edges      []F      // [class] matrices: exponentiated scores, previous label first
	Transposed []F      // [class] matrices: the same, next label first
	Classes    []uint32 // [n+1] the matrix into each token, and the one out of the last
	Alpha      []F      // [1+n] rows; the caller sets the first
	Beta       []F      // [n+1] rows; the caller sets the last
	Incoming   []F      // [n] rows
	Scales     []F      // [n]

	// Multiply, if not nil, replaces the matrix product of the portable path. It sets out, padding included,
	// to in times the matrix of a class in Edges, or in Transposed if isBackward.
	Multiply func(out, in []F, class uint32, isBackward bool)
}

// Sweep runs both recurrences. With alpha[t] standing for the row of token t:
//
//	Incoming[t] = Scales[t] * alpha[t-1] x Edges[Classes[t]]
//	alpha[t]    = Incoming[t] * Nodes[t]
//	Beta[t]     = (a scale) * Beta[t+1] x Transposed[Classes[t+1]] * Nodes[t]
//
// A scale is the power of two that brings the sum of the input row into [1, 2). Multiplying by
// it is exact, and it does not depend on the matrix product, so the two are computed in parallel.
func (c *Chain[F]) Sweep(s *Shape) {
	n, stride := len(c.Scales), s.Stride
	if k := selectRowKernels[F](s); k != nil && n > 0 {
		k.sweep(checkedPointer(c.Alpha, (n+1)*stride), checkedPointer(c.Incoming, n*stride), checkedPointer(c.Scales, n), checkedPointer(c.Beta, (n+1)*stride),
			checkedPointer(c.Nodes, n*stride), checkedPointer(c.Edges, s.MatrixSize()), checkedPointer(c.Transposed, len(c.Edges)), checkedPointer(c.Classes, n+1),
			n, 4*(n-1)*stride, 4*n, s.Rows/4-1, s.tiles, 4*stride, -4*stride, 4*s.MatrixSize())
		return
	}
	for t := range n {
		incoming := c.Incoming[t*stride:][:stride]
		c.Scales[t] = c.propagate(s, incoming, c.Alpha[t*stride:], c.Classes[t], false)
		Multiply(c.Alpha[(t+1)*stride:][:stride], incoming, c.Nodes[t*stride:])
	}
	for t := n - 1; t >= 0; t-- {
		beta := c.Beta[t*stride:][:stride]
		c.propagate(s, beta, c.Beta[(t+1)*stride:], c.Classes[t+1], true)
		Multiply(beta, beta, c.Nodes[t*stride:])
	}
}

// propagate sets out = scale * in x the matrix of a class, and returns the scale.
func (c *Chain[F]) propagate(s *Shape, out, in []F, class uint32, isBackward bool) F {
	in = in[:s.Labels]
	var sum F
	for _, x := range in {
		sum += x
	}
	const exponentMask, twiceBias = 0x7ff << 52, 2046 << 52
	scale := F(math.Float64frombits(twiceBias - math.Float64bits(float64(sum))&exponentMask))
	if c.Multiply != nil {
		c.Multiply(out, in, class, isBackward)
		Scale(out, out, scale)
		return scale
	}
	matrix := c.Edges[int(class)*s.MatrixSize():]
	if isBackward {
		matrix = c.Transposed[int(class)*s.MatrixSize():]
	}
	if wide, isFloat64 := any(&out).(*[]float64); isFloat64 && activeKernels != nil {
		clear(out)
		s.AddRowsFloat64(*wide, *any(&matrix).(*[]float64), s.allLabels, *any(&in).(*[]float64))
		Scale(out, out, scale)
		return scale
	}
	for j := 0; j < s.Rows; j += 4 {
		var a, b, c, d F
		for i, x := range in {
			m := (*[4]F)(matrix[i*s.Stride+j:])
			a, b, c, d = a+x*m[0], b+x*m[1], c+x*m[2], d+x*m[3]
		}
		*(*[4]F)(out[j:]) = [4]F{a * scale, b * scale, c * scale, d * scale}
	}
	clear(out[s.Rows:])
	return scale
}

// Posterior follows Sweep. It turns Incoming into the marginals of the labels,
// and rescales Beta so that the marginal of the pair (i, j) that ends at token t
// is alpha[t-1][i] * Edges[Classes[t]][i][j] * Beta[t][j].
func (c *Chain[F]) Posterior(s *Shape) {
	n, stride := len(c.Scales), s.Stride
	if k := selectRowKernels[F](s); k != nil && n > 0 {
		k.posterior(checkedPointer(c.Incoming, n*stride), checkedPointer(c.Beta, n*stride), checkedPointer(c.Scales, n), n, s.tiles, 4*stride)
		return
	}
	for t, scale := range c.Scales {
		incoming, beta := c.Incoming[t*stride:][:s.Labels], c.Beta[t*stride:][:s.Labels]
		var total F
		for j, u := range incoming {
			total += u * beta[j]
		}
		inverse := 1 / total
		for j, b := range beta {
			incoming[j] *= b * inverse
			beta[j] = b * inverse * scale
		}
	}
}

// AddOuter adds to a matrix the outer product of each row of left with the same row of right.
func AddOuter[F Float](s *Shape, matrix, left, right []F) {
	stride := s.Stride
	n := len(left) / stride
	if k := selectRowKernels[F](s); k != nil && n > 0 {
		k.outer(checkedPointer(matrix, s.MatrixSize()), checkedPointer(left, n*stride), checkedPointer(right, n*stride), n, s.Rows/4, s.tiles, 4*stride)
		return
	}
	for t := range n {
		for i, x := range left[t*stride:][:s.Labels] {
			addRow(matrix[i*stride:][:s.Rows], right[t*stride:], x)
		}
	}
}

// MaxSweep runs Viterbi's recurrence. best has an initial row that the caller sets, and then one
// for each token, with -Inf for padding. For the row of token t,
//
//	best[t][j] = max over i of (best[t-1][i] + edges[classes[t]][i][j]) - max best[t-1] + nodes[t][j]
//
// Subtracting the maximum keeps the sums small, and so exact for rounded weights.
func (s *Shape) MaxSweep(best, nodes, edges []float32, classes []uint32) {
	n, stride := len(classes), s.Stride
	if k := selectRowKernels[float32](s); k != nil && n > 0 {
		k.maxSweep(checkedPointer(best, (n+1)*stride), checkedPointer(nodes, n*stride), checkedPointer(edges, s.MatrixSize()), checkedPointer(classes, n),
			checkedPointer(s.masks, 1), n, s.Rows/4-1, s.tiles, 4*stride, 4*s.MatrixSize())
		return
	}
	for t, class := range classes {
		in, out, matrix := best[t*stride:][:s.Labels], best[(t+1)*stride:][:stride], edges[int(class)*s.MatrixSize():]
		maxScore := float32(math.Inf(-1))
		for j := range out {
			out[j] = maxScore
		}
		for i, x := range in {
			maxScore = max(maxScore, x)
			for j, edge := range matrix[i*stride:][:len(in)] {
				if x+edge > out[j] {
					out[j] = x + edge
				}
			}
		}
		for j, node := range nodes[t*stride:][:len(in)] {
			out[j] = out[j] - maxScore + node
		}
	}
}
