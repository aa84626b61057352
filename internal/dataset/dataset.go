// Package dataset turns labelled sentences into the sparse feature index that trainers read.
//
// The index depends neither on the number of threads nor on how the input was cut into batches.
package dataset

import (
	"iter"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/lattice"
)

// A Dataset is a corpus as numbers. Each token has slots, each of which names a row of the weight
// table. Tokens with the same bigram features form a class, whose slots name matrices.
//
// In a cluster, each rank holds a shard of the sentences, and all have the same Layout.
type Dataset struct {
	Layout  *Layout
	Cluster cluster.Cluster

	SentenceCount, TokenCount int // over all ranks

	Gold       []int32   // [token] the label; or, if negative, the complement of an index in LabelSets
	LabelSets  [][]int32 // the labels that a partially labelled token may have; nil if there is no such token
	Weights    []float32 // [token] the weight of its sentence; nil if all are 1
	Classes    []uint32  // [token] lattice.Start at the first token of a sentence
	ClassCount int       // lattice.Start included
	Nodes      SlotTable // [token]
	Edges      SlotTable // [class]

	pairFilter     PairFilter
	hasFixedLabels bool // a subset must keep every label, since they were converted or are in LabelSets
}

// GetWeight returns the weight of a block's sentences.
func (d *Dataset) GetWeight(block Block) float32 {
	if d.Weights == nil {
		return 1
	}
	return d.Weights[block.From]
}

// CountAllowedLabels returns the number of labels that a token may have.
func (d *Dataset) CountAllowedLabels(token int) int {
	if gold := d.Gold[token]; gold < 0 {
		return len(d.LabelSets[^gold])
	}
	return 1
}

// countSentences sets SentenceCount and TokenCount.
func (d *Dataset) countSentences() {
	counts := []uint64{0, uint64(len(d.Classes))}
	for _, class := range d.Classes {
		if class == lattice.Start {
			counts[0]++
		}
	}
	d.Cluster.AllReduceUint64(counts)
	d.SentenceCount, d.TokenCount = int(counts[0]), int(counts[1])
}

// A Block is the tokens [From, To).
type Block struct{ From, To int }

// Len returns the number of tokens.
func (b Block) Len() int { return b.To - b.From }

// SplitIntoBlocks cuts this rank's tokens into blocks of whole sentences with one weight.
// A block ends at the first sentence boundary after minTokenCount tokens, or where the weight changes.
func (d *Dataset) SplitIntoBlocks(minTokenCount int) (blocks []Block) {
	for from := 0; from < len(d.Classes); {
		to := min(from+minTokenCount, len(d.Classes))
		for token := from + 1; token < to && d.Weights != nil; token++ {
			if d.Weights[token] != d.Weights[from] {
				to = token
			}
		}
		for to < len(d.Classes) && d.Classes[to] != lattice.Start {
			to++
		}
		blocks = append(blocks, Block{from, to})
		from = to
	}
	return blocks
}

// ListSentences returns one block for each of this rank's sentences.
func (d *Dataset) ListSentences() []Block { return d.SplitIntoBlocks(1) }

// FindMaxSentenceLength returns the token count of this rank's longest sentence.
func (d *Dataset) FindMaxSentenceLength() (length int) {
	for _, sentence := range d.ListSentences() {
		length = max(length, sentence.Len())
	}
	return length
}

// LabelSequences yields the labels of each of this rank's sentences. Those of a partially labelled token are negative.
func (d *Dataset) LabelSequences() iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for _, sentence := range d.ListSentences() {
			if !yield(d.Gold[sentence.From:sentence.To]) {
				return
			}
		}
	}
}

// MemoryBytes returns the size of the arrays that grow with the token count.
func (d *Dataset) MemoryBytes() int64 {
	return 4 * int64(len(d.Nodes.IDs)+len(d.Nodes.Values)+len(d.Edges.IDs)+len(d.Nodes.Starts)+len(d.Weights)+3*len(d.Gold)+2*len(d.Layout.Pairs))
}
