package train

import (
	"math"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/vec"
)

// A stepTable holds the weights of a trainer whose steps add to whole rows.
//
// If there is an L1 penalty, or some weights do not exist, the table is thresholded: a weight
// is rowUnits[row] * vec.SoftThreshold(entry), and NaN marks those that are fixed at zero.
type stepTable struct {
	problem *problem
	entries []float32

	rowScales       []float32 // [row] the factor on a step; nil if all are 1
	meanSquaredNorm float32   // of a token's feature vector

	threshold float32
	rowUnits  []float32 // [row]; nil unless the table is thresholded
	ones      []float32 // spares the lookup of rowUnits if they are 1 for every weight that exists; else nil
	weights   []float32 // the weights of a thresholded table, as getWeights last found them
}

// newStepTable takes over weights, which must be zero if threshold is not.
func newStepTable(p *problem, weights []float32, threshold float32) *stepTable {
	layout := p.layout
	t := &stepTable{
		problem: p, entries: weights, threshold: threshold,
		rowScales: computeRowScales(layout), meanSquaredNorm: float32(computeMeanSquaredNorm(p.data)),
	}
	if threshold == 0 && layout.Pairs == nil {
		return t
	}
	// A row's threshold is in proportion to its step's factor and its L1 coefficient, which is 1/scale.
	// In that unit, all rows have one threshold, and a step's factor is the scale.
	t.rowUnits, t.rowScales = slices.Clone(t.rowScales), layout.Scales
	for row, scale := range layout.Scales {
		t.rowUnits[row] /= scale
	}
	t.weights, t.entries = weights, alloc.MakeFloats(len(weights))
	if layout.Pairs != nil && layout.Scales == nil && slices.Max(layout.Copies) == 1 {
		t.ones = slices.Repeat([]float32{1}, 1<<13)
	}
	if layout.Pairs != nil {
		p.forEachSegment(func(s dataset.Segment) { vec.Scale(s.Slice(t.entries), s.Slice(t.entries), float32(math.NaN())) })
		for _, offset := range layout.Pairs {
			t.entries[offset] = weights[offset] / t.rowUnits[offset/p.shape.Stride]
		}
	}
	return t
}

// release frees all but the array that newStepTable took over.
func (t *stepTable) release() {
	if t.rowUnits != nil {
		alloc.Release(t.entries)
	}
}

// getWeights returns the current weights, in the array that newStepTable took over.
func (t *stepTable) getWeights() []float32 {
	if t.rowUnits == nil {
		return t.entries
	}
	shape := t.problem.shape
	ids := []uint32{0}
	t.problem.forEachSegment(func(s dataset.Segment) {
		slots := vec.Slots{IDs: ids, Values: t.rowUnits[s.From/shape.Stride:], Count: 1, Step: 1}
		shape.GatherThresholded(s.Slice(t.weights), s.Slice(t.entries), slots, (s.To-s.From)/shape.Stride, t.threshold)
	})
	return t.weights
}

// computeRowScales returns the factor by which a gradient step is multiplied in each row. It is the row's prior
// variance, which makes the step one in the features' own weights, except that large values count as normalised.
func computeRowScales(layout *dataset.Layout) []float32 {
	if layout.Scales == nil {
		return layout.Copies
	}
	rowScales := make([]float32, len(layout.Copies))
	for row, scale := range layout.Scales {
		rowScales[row] = layout.Copies[row] * min(scale*scale, 1)
	}
	return rowScales
}

// computeMeanSquaredNorm returns the mean squared length of a token's feature vector, counting every slot as filled.
func computeMeanSquaredNorm(data *dataset.Dataset) float64 {
	norm := float64(data.Nodes.Count)
	if data.Nodes.Values != nil {
		norm = 0
		for _, value := range data.Nodes.Values {
			norm += float64(value) * float64(value) / float64(len(data.Gold))
		}
	}
	return max(norm+float64(data.Edges.Count), 1)
}

// gather sums the weights of slots into dst, as vec.Shape.Gather does. It may keep values of slots in buffer.
func (t *stepTable) gather(dst []float32, slots vec.Slots, rows int, buffer *[]float32) {
	shape := t.problem.shape
	if t.rowUnits == nil {
		shape.Gather(dst, t.entries, slots, rows)
		return
	}
	itemCount := len(dst) / (rows * shape.Stride)
	if _, slotCount := slots.GetRange(itemCount - 1); slots.Values == nil && slotCount <= len(t.ones) {
		slots.Values = t.ones
	} else {
		slots = multiplyValues(slots, itemCount, t.rowUnits, buffer)
	}
	shape.GatherThresholded(dst, t.entries, slots, rows, t.threshold)
}

// computeScores fills the scores of w's block.
func (t *stepTable) computeScores(w *workspace, prefetchIDs []uint32, buffer *[]float32) {
	s := &w.scores
	nodes, edges := w.getSlots()
	nodes.PrefetchIDs = prefetchIDs
	t.gather(s.Node, nodes, 1, buffer)
	t.gather(s.Edge[s.MatrixSize():], edges, s.Rows, buffer)
}

// multiplyValues returns the slots of itemCount items with each value multiplied by the factor of its row.
// It keeps the products in buffer. rowFactors may be nil, for 1.
func multiplyValues(slots vec.Slots, itemCount int, rowFactors []float32, buffer *[]float32) vec.Slots {
	if rowFactors == nil || itemCount == 0 {
		return slots
	}
	_, slotCount := slots.GetRange(itemCount - 1)
	products := alloc.Resize(*buffer, slotCount)
	for i, row := range slots.IDs[:slotCount] {
		products[i] = rowFactors[row]
	}
	if slots.Values != nil {
		vec.Multiply(products, products, slots.Values)
	}
	*buffer, slots.Values = products, products
	return slots
}

// splitIntoOnlineBlocks returns blocks of about a sentence, without those of weight 0. Each step
// updates a whole matrix, so very short sentences are taken several at a time.
func splitIntoOnlineBlocks(p *problem) []dataset.Block {
	return slices.DeleteFunc(p.data.SplitIntoBlocks(max(p.shape.Rows/2, 8)), func(b dataset.Block) bool { return p.data.GetWeight(b) == 0 })
}

// prefetchBlock starts loading a block's part of the dataset. Shuffled blocks lie far apart in memory.
func prefetchBlock(data *dataset.Dataset, block dataset.Block) {
	vec.Prefetch(data.Nodes.GetIDs(block.From, block.To))
	vec.Prefetch(data.Gold[block.From:block.To])
	vec.Prefetch(data.Classes[block.From:block.To])
}

// estimateOnlineBytes returns the memory of an online trainer that keeps tableCount arrays as large as the weights.
func estimateOnlineBytes(p *problem, tableCount int64) int64 {
	return estimateLatticeBytes(p, p.data.FindMaxSentenceLength()) + tableCount*4*int64(p.layout.TableSize())
}

// scatterScaled is vec.Shape.Scatter of scale * src, which it keeps in buffer.
func scatterScaled(shape *vec.Shape, table, src []float32, scale float32, slots vec.Slots, rows int, buffer *[]float32) {
	*buffer = alloc.Resize(*buffer, len(src))
	vec.Scale(*buffer, src, scale)
	shape.Scatter(table, *buffer, slots, rows)
}
