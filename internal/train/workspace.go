package train

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// A workspace scores one block at a time.
type workspace struct {
	data   *dataset.Dataset
	block  dataset.Block
	scores lattice.Scores

	// The classes in a block are numbered anew, so that only their matrices are built.
	classes lattice.ClassTable
	edges   dataset.SlotTable // [class in the block]

	inference   inference[float32]
	precise     *preciseWorkspace // replaces inference if it is not nil
	lanePlan    *lattice.LanePlan // of the block; if it is not nil, lanes replaces inference
	lanes       lattice.LaneForwardBackward
	wrongTokens []int // indexes in the block
}

func newWorkspace(data *dataset.Dataset) *workspace {
	return &workspace{data: data, scores: lattice.Scores{Shape: data.Layout.Shape}, edges: data.Edges}
}

// setBlock prepares for a block, whose first token is taken as the start of a sentence.
func (w *workspace) setBlock(block dataset.Block) {
	s := &w.scores
	w.block = block
	s.Node = alloc.Resize(s.Node, block.Len()*s.Stride)
	s.Edge = alloc.Resize(s.Edge, w.numberClasses(block)*s.MatrixSize())
	clear(s.Edge[:s.MatrixSize()])
}

// numberClasses sets the classes of the scores and their slots, and returns their number.
func (w *workspace) numberClasses(block dataset.Block) int {
	data, s := w.data, &w.scores
	s.Class = alloc.Resize(s.Class, block.Len())
	copy(s.Class, data.Classes[block.From:block.To])
	classCount := data.ClassCount
	if classCount > 2 { // a bare B, the usual case, needs no renumbering
		w.classes.Reset(data.Edges.GetIDs(lattice.Start, lattice.Start+1))
		for token, class := range s.Class {
			if class != lattice.Start {
				s.Class[token] = w.classes.Intern(data.Edges.GetIDs(int(class), int(class)+1))
			}
		}
		classCount, w.edges.IDs = w.classes.Len(), w.classes.Rows
	}
	s.Class[0] = lattice.Start
	return classCount
}

// getSlots returns the slots of the block's tokens, and of its classes after lattice.Start, which has no weights.
func (w *workspace) getSlots() (nodes, edges vec.Slots) {
	return w.data.Nodes.GetSlots(w.block.From), w.edges.GetSlots(lattice.Start + 1)
}

// copyEdgeSlots sets dst to the slots of the block's classes, in dst's own memory.
func (w *workspace) copyEdgeSlots(dst *dataset.SlotTable) {
	ids := append(dst.IDs[:0], w.edges.IDs...)
	*dst = w.edges
	dst.IDs = ids
}

// computeScores fills the block's scores from the weights. For prefetchIDs, see vec.Slots.
func (w *workspace) computeScores(weights []float32, prefetchIDs []uint32) {
	s := &w.scores
	nodes, edges := w.getSlots()
	nodes.PrefetchIDs = prefetchIDs
	s.Gather(s.Node, weights, nodes, 1)
	s.Gather(s.Edge[s.MatrixSize():], weights, edges, s.Rows)
}

func (w *workspace) getGold() []int32 { return w.data.Gold[w.block.From:w.block.To] }

// countErrors counts w.wrongTokens, and the sentences that have any.
func (w *workspace) countErrors() passStats {
	stats, from := passStats{wrongTokenCount: len(w.wrongTokens)}, 0
	for _, token := range w.wrongTokens {
		if slices.Contains(w.scores.Class[from:token+1], lattice.Start) {
			stats.wrongSentenceCount++
		}
		from = token + 1
	}
	return stats
}

// passStats are the loss and the errors of some sentences.
type passStats struct {
	loss                                float64
	wrongTokenCount, wrongSentenceCount int
}

func (s *passStats) add(other passStats) {
	s.loss += other.loss
	s.wrongTokenCount += other.wrongTokenCount
	s.wrongSentenceCount += other.wrongSentenceCount
}

// allReduce returns the sum of the statistics of all ranks.
func (s passStats) allReduce(c cluster.Cluster) passStats {
	sums := []float64{s.loss, float64(s.wrongTokenCount), float64(s.wrongSentenceCount)}
	c.AllReduceFloat64(sums)
	return passStats{sums[0], int(sums[1]), int(sums[2])}
}
