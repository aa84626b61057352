package lattice

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// TileLength is the number of tokens whose label parts are expanded together, one in each vector lane.
const TileLength = vec.PairRowLength

// labelsPerChunk is the number of labels whose sums for a tile are held at once, in the first-level cache.
const labelsPerChunk = 128

// A ColumnScorer computes node scores for labels that have parts. A token's weights are summed into
// columns, one for each label and then one for each part. Each label's score is its own column plus those of its parts.
//
// Within one token that is an irregular gather. So the part scores of a tile of tokens are transposed to
// [part][token], where it is a sum of whole vectors, and the sums are transposed back. Labels share many
// combinations of parts, so each list is summed as a binary tree, and each distinct subtree is summed once.
type ColumnScorer struct {
	labelCount, partCount int
	subtrees              [][2]uint32 // rows of sums, each before the subtree's own
	roots                 [][2]uint32 // [label] rows of sums, padded to a multiple of 4 labels

	columns    []float32 // of one token
	partScores []float32 // [TileLength][padded part]
	sums       []float32 // [row][TileLength]: each padded part, a row of zeros, and each subtree
	labelSums  []float32 // [labelsPerChunk][TileLength]
	paddedTile []float32 // [TileLength][stride] for a token count that is no multiple of 4
}

// PadColumns returns the length of a row of columnCount columns, padded for the vector kernels.
func PadColumns(columnCount int) int {
	return (columnCount + vec.BlockLength - 1) &^ (vec.BlockLength - 1)
}

// IsDenseFaster reports whether a dense row of width columns is added faster than a list of entryCount weights.
func IsDenseFaster(entryCount, width int) bool {
	const columnsPerEntry = 4 // what vector code adds in the time of one entry
	return entryCount*columnsPerEntry > width
}

// NewColumnScorer returns a workspace for labels whose parts, below partCount, are listed.
func NewColumnScorer(partsOfLabel [][]uint32, partCount int) *ColumnScorer {
	c := &ColumnScorer{labelCount: len(partsOfLabel), partCount: partCount}
	zeroRow, rowOfSubtree := uint32(PadColumns(partCount)), map[[2]uint32]uint32{}
	var splitList func(parts []uint32) [2]uint32
	internList := func(parts []uint32) uint32 {
		switch len(parts) {
		case 0:
			return zeroRow
		case 1:
			return parts[0]
		}
		pair := splitList(parts)
		if _, isKnown := rowOfSubtree[pair]; !isKnown {
			c.subtrees = append(c.subtrees, pair)
			rowOfSubtree[pair] = zeroRow + uint32(len(c.subtrees))
		}
		return rowOfSubtree[pair]
	}
	splitList = func(parts []uint32) [2]uint32 {
		return [2]uint32{internList(parts[:len(parts)/2]), internList(parts[len(parts)/2:])}
	}
	for _, parts := range partsOfLabel {
		c.roots = append(c.roots, splitList(parts))
	}
	for len(c.roots)%4 != 0 {
		c.roots = append(c.roots, splitList(nil))
	}
	c.columns = alloc.MakeFloats(PadColumns(c.labelCount + PadColumns(partCount)))
	c.partScores = alloc.MakeFloats(TileLength * PadColumns(partCount))
	c.sums = alloc.MakeFloats((PadColumns(partCount) + 1 + len(c.subtrees)) * TileLength)
	c.labelSums = alloc.MakeFloats(labelsPerChunk * TileLength)
	return c
}

// Score sets each token's row of nodes to its label scores, with zeros for padding. stride is a multiple of 4.
//
// For each token in order, addWeights adds to its zeroed columns, which are padded from the first label and
// from the first part. Unless hasLabelWeights is set, it must add only to those of the parts.
func (c *ColumnScorer) Score(nodes []float32, stride int, hasLabelWeights bool, addWeights func(token int, columns []float32)) {
	labels, parts := c.columns[:c.labelCount], c.columns[c.labelCount:][:PadColumns(c.partCount)]
	for first := 0; first*stride < len(nodes); first += TileLength {
		tile := nodes[first*stride : min((first+TileLength)*stride, len(nodes))]
		for t := range len(tile) / stride {
			addWeights(first+t, c.columns)
			if hasLabelWeights {
				copy(tile[t*stride:], labels)
				clear(labels)
			}
			copy(c.partScores[t*len(parts):], parts)
			clear(parts)
		}
		c.finishTile(tile, stride, hasLabelWeights)
	}
}

// ScoreParts is Score for tokens whose only weights are partScores, as [token][PadColumns(partCount)].
func (c *ColumnScorer) ScoreParts(nodes []float32, stride int, partScores []float32) {
	for first := 0; first*stride < len(nodes); first += TileLength {
		copy(c.partScores, partScores[first*PadColumns(c.partCount):])
		c.finishTile(nodes[first*stride:min((first+TileLength)*stride, len(nodes))], stride, false)
	}
}

// finishTile gives the rows of tile the sums of c.partScores and their padding. Unless hasLabelScores is set, it overwrites them.
func (c *ColumnScorer) finishTile(tile []float32, stride int, hasLabelScores bool) {
	switch rowCount := (len(tile)/stride + 3) &^ 3; {
	case c.partCount == 0 && hasLabelScores:
	case c.partCount == 0:
		clear(tile)
	case len(tile) == rowCount*stride:
		c.expandParts(tile, stride, hasLabelScores)
	default:
		c.paddedTile = alloc.Resize(c.paddedTile, rowCount*stride)
		copy(c.paddedTile, tile)
		c.expandParts(c.paddedTile, stride, hasLabelScores)
		copy(tile, c.paddedTile)
	}
	for row := range slices.Chunk(tile, stride) {
		clear(row[c.labelCount:])
	}
}

// expandParts is finishTile without the padding, for a multiple of 4 rows.
func (c *ColumnScorer) expandParts(tile []float32, stride int, hasLabelScores bool) {
	width, rowCount, transpose := PadColumns(c.partCount), len(tile)/stride, vec.SetTransposed
	if hasLabelScores {
		transpose = vec.AddTransposed
	}
	vec.SetTransposed(c.sums, TileLength, c.partScores, width, (c.partCount+3)&^3, rowCount)
	vec.SumRowPairs(c.sums[(width+1)*TileLength:], c.sums, c.subtrees)
	for first := 0; first < len(c.roots); first += labelsPerChunk {
		roots := c.roots[first:min(first+labelsPerChunk, len(c.roots))]
		vec.SumRowPairs(c.labelSums, c.sums, roots)
		transpose(tile[first:], stride, c.labelSums, TileLength, rowCount, len(roots))
	}
}
