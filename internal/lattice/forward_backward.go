package lattice

import (
	"math"
	"unsafe"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// ForwardBackward is a reusable workspace for scaled forward-backward (Rabiner 1989). It computes exp(score - max) once
// for each score, where max is that of its row or matrix, and needs no log or exp inside the recurrences.
//
// ForwardBackward[float32] runs on the vector kernels, for training. To prevent underflow, it clamps score - max to at least
// nodeFloor or edgeFloor, so it cannot represent forbidden labels. ForwardBackward[float64] clamps only if told to.
type ForwardBackward[F vec.Float] struct {
	// ClampEdges gives float64 a floor on transitions too, far lower than float32's. Underflow can then lose no
	// path that matters, so the loss is never underestimated.
	ClampEdges bool

	scores        *Scores
	from          int // the first token of the last Run
	chain         vec.Chain[F]
	nodeMaxScores []float32 // [token]
	edgeMaxScores []float32 // [class]
}

// exp(2·edgeFloor) must stay within the range of float32.
const nodeFloor, edgeFloor = -70, -40

// minUnclampedPotential is above the floors. A smaller potential may have been clamped, so a loss takes its score.
const minUnclampedPotential = 1e-17

// exp(2·float64EdgeFloor) must stay within the range of float64.
const float64EdgeFloor = -300

// selectFloor returns float32Floor if F is float32, and -Inf otherwise.
func selectFloor[F vec.Float](float32Floor float32) float32 {
	if unsafe.Sizeof(F(0)) == 4 {
		return float32Floor
	}
	return float32(math.Inf(-1))
}

// Load exponentiates the matrices of s, for any number of Runs on its tokens.
func (fb *ForwardBackward[F]) Load(s *Scores) {
	c, size := &fb.chain, s.MatrixSize()
	fb.scores = s
	fb.edgeMaxScores = alloc.Resize(fb.edgeMaxScores, len(s.Edge)/size)
	c.Edges, c.Transposed = alloc.Resize(c.Edges, len(s.Edge)), alloc.Resize(c.Transposed, len(s.Edge))
	floor := selectFloor[F](edgeFloor)
	if fb.ClampEdges {
		floor = max(floor, float64EdgeFloor)
	}
	vec.Exp(&s.Shape, c.Edges, fb.edgeMaxScores, s.Edge, true, floor)
	vec.Transpose(&s.Shape, c.Transposed, c.Edges)
}

// Run sums over the paths through the tokens [from, to), which must be whole sentences.
// All Runs of one workspace must have the same Shape.
func (fb *ForwardBackward[F]) Run(from, to int) { fb.runBetween(from, to, Start, nil, nil) }

// setBoundaryRow copies values to row. If values is nil, it sets the row for the boundary of a sentence.
func setBoundaryRow[F vec.Float](row, values []F) {
	if values != nil {
		copy(row, values)
		return
	}
	clear(row)
	row[0] = 1
}

// runBetween is Run for a part of a sentence. alpha is the forward row of the token before it.
// beta is the backward row of the token after it, into which the transitions have nextClass.
func (fb *ForwardBackward[F]) runBetween(from, to int, nextClass uint32, alpha, beta []F) {
	s, c := fb.scores, &fb.chain
	n, stride := to-from, s.Stride
	fb.from = from
	fb.nodeMaxScores, c.Scales = alloc.Resize(fb.nodeMaxScores, n), alloc.Resize(c.Scales, n)
	c.Nodes, c.Incoming = alloc.Resize(c.Nodes, n*stride), alloc.Resize(c.Incoming, n*stride)
	c.Alpha, c.Beta = alloc.Resize(c.Alpha, (n+1)*stride), alloc.Resize(c.Beta, (n+1)*stride)
	c.Classes = append(append(c.Classes[:0], s.Class[from:to]...), nextClass)
	setBoundaryRow(c.Alpha[:stride], alpha)
	setBoundaryRow(c.Beta[n*stride:], beta)
	vec.Exp(&s.Shape, c.Nodes, fb.nodeMaxScores, s.Node[from*stride:], false, selectFloor[F](nodeFloor))
	c.Sweep(&s.Shape)
	c.Posterior(&s.Shape)
}

// Marginals returns the probability of each label at each token of the last
// Run, as [token-from][Stride]. The caller may change them.
func (fb *ForwardBackward[F]) Marginals() []F { return fb.chain.Incoming }

// TakeMarginals is Marginals, but transfers the array to the caller. The workspace uses spare in its place.
func (fb *ForwardBackward[F]) TakeMarginals(spare []F) (marginals []F) {
	marginals, fb.chain.Incoming = fb.chain.Incoming, spare
	return marginals
}

// Scales returns the factor by which the forward values were scaled at each token of the
// last Run. A huge factor means that they came close to underflow.
func (fb *ForwardBackward[F]) Scales() []F { return fb.chain.Scales }

// LogZ returns the log of the summed potentials of all paths of the last Run.
func (fb *ForwardBackward[F]) LogZ() float64 {
	scales, maxScoreSum := logProduct{value: 1}, 0.0
	for t, scale := range fb.chain.Scales {
		scales = scales.multiply(float64(scale))
		maxScoreSum += float64(fb.nodeMaxScores[t]) + float64(fb.edgeMaxScores[fb.chain.Classes[t]])
	}
	return maxScoreSum + fb.logLastAlpha() - scales.log()
}

// Loss returns -log p(path) for a path through the tokens of the last Run.
//
// It multiplies the same rounded potentials that the recurrences used, so for a likely path their
// rounding errors cancel. They would not in LogZ() - score(path).
func (fb *ForwardBackward[F]) Loss(path []int32) float64 {
	s, c := fb.scores, &fb.chain
	p, row, stride, matrix := logProduct{value: 1}, 0, s.Stride, s.MatrixSize()
	nodes, edges, classes, scales := c.Nodes, c.Edges, c.Classes[:len(path)], c.Scales[:len(path)]
	for t, label := range path {
		edge := int(classes[t])*matrix + row + int(label)
		potential := nodes[t*stride+int(label)] * edges[edge]
		if potential < minUnclampedPotential {
			p.logOffset += float64(s.NodeScore(fb.from+t, label)) - float64(fb.nodeMaxScores[t]) +
				float64(s.Edge[edge]) - float64(fb.edgeMaxScores[classes[t]])
			potential = 1
		}
		p = p.multiply(float64(potential * scales[t]))
		row = int(label) * stride
	}
	return fb.logLastAlpha() - p.log()
}

func (fb *ForwardBackward[F]) logLastAlpha() float64 {
	sum := 0.0
	for _, x := range fb.chain.Alpha[len(fb.chain.Nodes):] {
		sum += float64(x)
	}
	return math.Log(sum)
}

// AddPairs adds, for each token t of the last Run, the outer product of alpha[t-1] and beta[t] to its class's
// matrix in pairs, which is laid out like Scores.Edge. After the last Run, FinishPairs converts them to expected counts.
func (fb *ForwardBackward[F]) AddPairs(pairs []F) {
	s, c := fb.scores, &fb.chain
	n, stride := len(c.Scales), s.Stride
	// Consecutive tokens of one class form one matrix product. A first token has its
	// beta row cleared, so it can be part of any run.
	from, class := 0, uint32(Start)
	addRun := func(to int) {
		vec.AddOuter(&s.Shape, pairs[int(class)*s.MatrixSize():], c.Alpha[from*stride:to*stride], c.Beta[from*stride:])
	}
	for t, next := range c.Classes[:n] {
		if next == Start {
			clear(c.Beta[t*stride:][:stride])
		} else if next != class {
			if class != Start {
				addRun(t)
			}
			from, class = t, next
		}
	}
	if class != Start {
		addRun(n)
	}
}

// FinishPairs turns the sums of AddPairs into the expected count of each transition in each class.
func (fb *ForwardBackward[F]) FinishPairs(pairs []F) { vec.Multiply(pairs, pairs, fb.chain.Edges) }

// AddPairVariances adds p(1-p) for each transition at each token of the last
// Run to variances, taking p as the product of the two labels' marginals. It
// must follow AddPairs, whose inputs it overwrites.
func (fb *ForwardBackward[F]) AddPairVariances(variances []F) {
	c := &fb.chain
	left, right := c.Alpha[fb.scores.Stride:], c.Beta[:len(c.Incoming)]
	copy(left, c.Incoming)
	copy(right, c.Incoming)
	fb.AddPairs(variances)
	vec.Multiply(left, left, left)
	vec.Scale(right, left, -1)
	fb.AddPairs(variances)
}

// A logProduct represents value·exp(logOffset). It calls log only when value leaves [1e-100, 1e100].
type logProduct struct{ value, logOffset float64 }

func (p logProduct) multiply(x float64) logProduct {
	x *= p.value
	if x > 1e100 || x < 1e-100 {
		return logProduct{1, p.logOffset + math.Log(x)}
	}
	return logProduct{x, p.logOffset}
}

func (p logProduct) log() float64 { return p.logOffset + math.Log(p.value) }
