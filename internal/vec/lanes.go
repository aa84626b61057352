package vec

import "unsafe"

// LaneCount is the number of chains that Lanes advances together: one cache line of float32.
const LaneCount = 16

// A Lane has one number for each chain.
type Lane = [LaneCount]float32

// Lanes are the arrays of forward-backward over LaneCount chains with one transition matrix. Each chain is in
// one lane of the vectors, so no operation crosses lanes and a short row wastes none of them.
//
// A step is one token of each chain. It has Shape.Rows elements, one for each label, with zeros for padding.
type Lanes struct {
	Tokens    []uint32 // [step*LaneCount + lane] the index of the token's row of scores
	Continues []Lane   // [steps+1] 0 at the first token of a sentence and after the last step, and otherwise 1

	Nodes []Lane // [steps] the exponentiated scores, until Backward; after Posterior, the marginals
	Alpha []Lane // [1+steps]; the first step must be finite
	Beta  []Lane // [steps+1]; the last step must be finite

	// The inverse sums of the steps of Alpha and of Beta.
	AlphaScales, BetaScales []Lane
}

func (l *Lanes) countSteps() int { return len(l.Tokens) / LaneCount }

// Load sets Nodes from the rows of scores, as Exp would.
func (l *Lanes) Load(s *Shape, scores []float32, floor float32) {
	n := l.countSteps()
	if activeKernels != nil {
		nodes := checkedPointer(l.Nodes, n*s.Rows)
		activeKernels.rowsToLanes(nodes, checkedPointer(scores, s.Stride), checkedPointer(l.Tokens, 1), n, s.Rows/4, 4*s.Stride)
		activeKernels.expLanes(nodes, n, s.Labels, 4*LaneCount*s.Rows, floor)
		return
	}
	row := make([]float32, s.Stride)
	for i, token := range l.Tokens {
		Exp(s, row, []float32{0}, scores[int(token)*s.Stride:], false, floor)
		for label, potential := range row[:s.Rows] {
			l.Nodes[i/LaneCount*s.Rows+label][i%LaneCount] = potential
		}
	}
}

// Store copies Nodes to the first Shape.Rows elements of the rows of dst.
func (l *Lanes) Store(s *Shape, dst []float32) {
	if n := l.countSteps(); activeKernels != nil {
		activeKernels.lanesToRows(checkedPointer(l.Nodes, n*s.Rows), checkedPointer(dst, s.Stride), checkedPointer(l.Tokens, 1), n, s.Rows/4, 4*s.Stride)
		return
	}
	for i, token := range l.Tokens {
		for label := range s.Rows {
			dst[int(token)*s.Stride+label] = l.Nodes[i/LaneCount*s.Rows+label][i%LaneCount]
		}
	}
}

// Forward fills Alpha and AlphaScales, given the exponentiated transitions.
func (l *Lanes) Forward(s *Shape, edges []float32) {
	sweep := laneSweep{l.Alpha, l.Alpha[s.Rows:], l.Nodes, l.AlphaScales, l.Continues, edges, 1}
	sweep.run(s, 0, 0, l.countSteps())
}

// Backward fills Beta and BetaScales, given the transposed transitions. It replaces Nodes by Beta's other factor.
func (l *Lanes) Backward(s *Shape, transposed []float32) {
	n := l.countSteps()
	sweep := laneSweep{l.Beta, l.Nodes, l.Nodes, l.BetaScales, l.Continues, transposed, -1}
	sweep.run(s, n, n-1, n)
}

// A laneSweep is either recurrence. From the step u of sums, it computes the step v = u+direction for the token t between them:
//
//	incoming[t] = 1 where continues[u] is 0, and otherwise scales[u] * sums[u] x matrix
//	sums[v]     = incoming[t] * nodes[t]
//	scales[v]   = 1 / the total of sums[v]
//
// incoming may alias sums[v] or nodes.
type laneSweep struct {
	sums, incoming, nodes, scales, continues []Lane
	matrix                                   []float32
	direction                                int
}

func (w *laneSweep) run(s *Shape, u, t, stepCount int) {
	rows, d := s.Rows, w.direction
	if activeKernels != nil {
		_, _, _ = w.sums[(stepCount+1)*rows-1], w.scales[stepCount], w.continues[stepCount]
		_, _ = w.incoming[stepCount*rows-1], w.nodes[stepCount*rows-1]
		activeKernels.sweepLanes(ptr(&w.sums[u*rows]), ptr(&w.incoming[t*rows]), ptr(&w.nodes[t*rows]), ptr(&w.scales[u]), ptr(&w.continues[u]),
			checkedPointer(w.matrix, s.MatrixSize()), stepCount, s.Labels, rows/4, 4*s.Stride, d*4*LaneCount*rows, d*4*LaneCount)
		return
	}
	for range stepCount {
		for lane, continues := range w.continues[u] {
			var total float32
			for j := range rows {
				var sum float32
				for i := range s.Labels {
					sum += w.sums[u*rows+i][lane] * w.matrix[i*s.Stride+j]
				}
				incoming := sum*(w.scales[u][lane]*continues) + (1 - continues)
				product := incoming * w.nodes[t*rows+j][lane]
				w.incoming[t*rows+j][lane] = incoming
				w.sums[(u+d)*rows+j][lane] = product
				total += product
			}
			w.scales[u+d][lane] = 1 / total
		}
		u, t = u+d, t+d
	}
}

// Posterior follows Forward and Backward. It turns Nodes into the marginals of the labels, and rescales Beta so that
// the marginal of the pair (i, j) that ends at step t is Alpha[t][i] * edges[i][j] * Beta[t][j]. At a first token that is 0.
func (l *Lanes) Posterior(s *Shape) {
	n, rows := l.countSteps(), s.Rows
	if activeKernels != nil {
		activeKernels.posteriorLanes(checkedPointer(l.Nodes, n*rows), checkedPointer(l.Alpha[rows:], n*rows), checkedPointer(l.Beta, n*rows),
			checkedPointer(l.AlphaScales, n), checkedPointer(l.Continues, n), n, rows/4)
		return
	}
	for t := range n {
		nodes, alpha, beta := l.Nodes[t*rows:][:rows], l.Alpha[(t+1)*rows:][:rows], l.Beta[t*rows:][:rows]
		for lane, continues := range l.Continues[t] {
			var total float32
			for j := range nodes {
				nodes[j][lane] *= alpha[j][lane]
				total += nodes[j][lane]
			}
			for j := range nodes {
				nodes[j][lane] *= 1 / total
				beta[j][lane] = beta[j][lane] * (1 / total) * (l.AlphaScales[t][lane] * continues)
			}
		}
	}
}

// AddOuterLanes adds to a matrix the outer product of each step of left with the same step of right, summed over the lanes.
func AddOuterLanes(s *Shape, matrix []float32, left, right []Lane) {
	n := len(left) / s.Rows
	for i := 0; i < s.Labels && n > 0; i += 2 {
		for j := 0; j < s.Labels; j += 4 {
			var sums [2][4]float32
			if activeKernels != nil {
				activeKernels.outerLanes(ptr(&sums), checkedPointer(left[i:], n*s.Rows-i), checkedPointer(right[j:], n*s.Rows-j), n, 4*LaneCount*s.Rows)
			} else {
				sums = sumLaneProducts(left[i:], right[j:], n, s.Rows)
			}
			for k := range sums {
				addRow(matrix[(i+k)*s.Stride+j:][:4], sums[k][:], 1)
			}
		}
	}
}

func sumLaneProducts(left, right []Lane, stepCount, rows int) (sums [2][4]float32) {
	for i := range sums {
		for j := range sums[i] {
			var sum float64
			for t := 0; t < stepCount*rows; t += rows {
				sum += float64(Dot(left[t+i][:], right[t+j][:]))
			}
			sums[i][j] = float32(sum)
		}
	}
	return sums
}

// FlattenLanes returns the numbers of lanes, which it does not copy.
func FlattenLanes(lanes []Lane) []float32 {
	return unsafe.Slice((*float32)(ptr(unsafe.SliceData(lanes))), len(lanes)*LaneCount)
}
