package lattice

import (
	"cmp"
	"math"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// A LanePlan assigns the labelled sentences of some Scores to the chains of vec.Lanes.
// The scores must have one class of transitions beside Start.
type LanePlan struct {
	sentences   []laneSentence
	stepCount   int
	path        []int32   // [token]
	transitions []float32 // a matrix: how often the path has each
}

// A laneSentence is the tokens [from, to), of which the first is at a position: step*vec.LaneCount + lane.
type laneSentence struct{ from, to, position int32 }

// PlanLanes returns the plan for the tokens with the given classes and labels. It returns
// nil if the sentences fill too few of the lanes to be faster than ForwardBackward.
func PlanLanes(shape *vec.Shape, classes []uint32, path []int32) *LanePlan {
	plan := &LanePlan{path: path, transitions: make([]float32, shape.MatrixSize())}
	for token, class := range classes {
		if class == Start {
			plan.sentences = append(plan.sentences, laneSentence{from: int32(token)})
		} else {
			plan.transitions[int(path[token-1])*shape.Stride+int(path[token])]++
		}
		plan.sentences[len(plan.sentences)-1].to = int32(token + 1)
	}
	// Each sentence, longest first, goes to the shortest lane (Graham 1969).
	slices.SortStableFunc(plan.sentences, func(a, b laneSentence) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	var lengths [vec.LaneCount]int
	for i := range plan.sentences {
		sentence, lane := &plan.sentences[i], slices.Index(lengths[:], slices.Min(lengths[:]))
		sentence.position = int32(lengths[lane]*vec.LaneCount + lane)
		lengths[lane] += int(sentence.to - sentence.from)
	}
	plan.stepCount = slices.Max(lengths[:])
	if plan.stepCount*vec.LaneCount > 2*len(classes) {
		return nil
	}
	return plan
}

// LaneForwardBackward is a reusable workspace for float32 forward-backward over many sentences at once, with ForwardBackward's
// floors. With few labels that is several times faster, since one token's row is too short for vectors and waits for the row before.
type LaneForwardBackward struct {
	lanes             vec.Lanes
	edges, transposed []float32
}

// Run returns -log p(path). It sets nodes, which it resizes, and the matrix edges to the gradient of that with
// respect to the scores. If variances is not nil, it adds to that matrix as ForwardBackward.AddPairVariances does.
func (fb *LaneForwardBackward) Run(s *Scores, plan *LanePlan, nodes *[]float32, edges, variances []float32) (loss float64) {
	l, shape, size := &fb.lanes, &s.Shape, s.MatrixSize()
	var maxEdgeScore [1]float32
	fb.edges, fb.transposed = alloc.Resize(fb.edges, size), alloc.Resize(fb.transposed, size)
	vec.Exp(shape, fb.edges, maxEdgeScore[:], s.Edge[size:], true, edgeFloor)
	vec.Transpose(shape, fb.transposed, fb.edges)

	// The positions without a token read and write an extra row.
	length := len(s.Node)
	s.Node = append(s.Node, make([]float32, s.Stride)...)[:length]
	*nodes = alloc.Resize(*nodes, length+s.Stride)[:length]
	fb.placeTokens(plan, s.Rows)
	l.Load(shape, s.Node[:length+s.Stride], nodeFloor)
	l.Forward(shape, fb.edges)
	loss = -fb.sumLogNodes(s, plan)
	l.Backward(shape, fb.transposed)
	l.Posterior(shape)
	if s.Rows < s.Stride {
		clear(*nodes)
	}
	l.Store(shape, (*nodes)[:length+s.Stride])
	residual, stride := *nodes, s.Stride
	for token, label := range plan.path {
		residual[token*stride+int(label)]--
	}

	clear(edges)
	vec.AddOuterLanes(shape, edges, l.Alpha[:len(l.Nodes)], l.Beta)
	for i, count := range plan.transitions {
		edges[i] = edges[i]*fb.edges[i] - count
		if count > 0 && fb.edges[i] < minUnclampedPotential {
			loss -= float64(count) * (float64(s.Edge[size+i]) - float64(maxEdgeScore[0]))
		} else if count > 0 {
			loss -= float64(count) * math.Log(float64(fb.edges[i]))
		}
	}
	if variances != nil {
		fb.addPairVariances(shape, variances)
	}
	return loss
}

// placeTokens sizes the arrays, and fills Tokens and Continues.
func (fb *LaneForwardBackward) placeTokens(plan *LanePlan, rows int) {
	l, n := &fb.lanes, plan.stepCount
	l.Nodes, l.Alpha, l.Beta = alloc.Resize(l.Nodes, n*rows), alloc.Resize(l.Alpha, (n+1)*rows), alloc.Resize(l.Beta, (n+1)*rows)
	l.AlphaScales, l.BetaScales = alloc.Resize(l.AlphaScales, n+1), alloc.Resize(l.BetaScales, n+1)
	l.Tokens, l.Continues = alloc.Resize(l.Tokens, n*vec.LaneCount), alloc.Resize(l.Continues, n+1)
	for _, boundary := range [][]vec.Lane{l.Alpha[:rows], l.Beta[n*rows:], l.AlphaScales[:1], l.BetaScales[n:], l.Continues} {
		clear(boundary)
	}
	tokens, continues := l.Tokens, vec.FlattenLanes(l.Continues)[:len(l.Tokens)]
	tokens[0] = uint32(len(plan.path))
	for filled := 1; filled < len(tokens); filled *= 2 {
		copy(tokens[filled:], tokens[:filled])
	}
	for _, sentence := range plan.sentences {
		position := int(sentence.position)
		for token := sentence.from; token < sentence.to; token++ {
			tokens[position], continues[position] = uint32(token), 1
			position += vec.LaneCount
		}
		continues[sentence.position] = 0
	}
}

// sumLogNodes returns log p(path) without its transitions. Like ForwardBackward.Loss, it multiplies the rounded potentials.
func (fb *LaneForwardBackward) sumLogNodes(s *Scores, plan *LanePlan) (sum float64) {
	nodes, scales, stepSize := vec.FlattenLanes(fb.lanes.Nodes), vec.FlattenLanes(fb.lanes.AlphaScales[1:]), s.Rows*vec.LaneCount
	product := 1.0
	for _, sentence := range plan.sentences {
		position := int(sentence.position)
		offset := position/vec.LaneCount*stepSize + position%vec.LaneCount
		for i, label := range plan.path[sentence.from:sentence.to] {
			potential := nodes[offset+int(label)*vec.LaneCount]
			if potential < minUnclampedPotential {
				row := s.nodeRow(int(sentence.from) + i)
				sum += float64(row[label]) - float64(slices.Max(row))
				potential = 1
			}
			product *= float64(potential * scales[position])
			if product < 1e-100 || product > 1e100 {
				sum += math.Log(product)
				product = 1
			}
			position, offset = position+vec.LaneCount, offset+stepSize
		}
	}
	return sum + math.Log(product)
}

// addPairVariances overwrites the marginals.
func (fb *LaneForwardBackward) addPairVariances(shape *vec.Shape, variances []float32) {
	l, rows := &fb.lanes, shape.Rows
	copy(l.Beta, l.Nodes)
	for position, continues := range vec.FlattenLanes(l.Continues[:len(l.Nodes)/rows]) {
		for label := 0; continues == 0 && label < rows; label++ {
			l.Beta[position/vec.LaneCount*rows+label][position%vec.LaneCount] = 0
		}
	}
	left, right := l.Nodes[:len(l.Nodes)-rows], l.Beta[rows:len(l.Nodes)]
	vec.AddOuterLanes(shape, variances, left, right)
	flatLeft, flatRight := vec.FlattenLanes(left), vec.FlattenLanes(right)
	vec.Multiply(flatLeft, flatLeft, flatLeft)
	vec.Multiply(flatRight, flatRight, flatRight)
	vec.Scale(flatRight, flatRight, -1)
	vec.AddOuterLanes(shape, variances, left, right)
}
