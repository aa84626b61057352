package lattice

import (
	"sync"
	"sync/atomic"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// MinSharedLabels is the label count from which SharedEdges repays its bookkeeping.
const MinSharedLabels = 64

// SharedEdges is the one transition matrix of a model without bigram macros, for any number of lattices.
// It is safe for concurrent use.
//
// It also bounds what a label can gain from its next transition. With
//
//	gain[b][i] = max over j of (edge[i][j] - edge[b][j]),
//
// a prefix that ends in i and scores more than gain[b][i] below one that ends in b loses to it
// whatever label follows. Viterbi skips such labels, and stays exact.
//
// One row of gains costs as much as a dense step. So a label b starts with a looser bound, from the maximum of edge[i]
// and the minimum of edge[b] in each block. A block of gains is made exact once its loose bound has cost as much.
type SharedEdges struct {
	shape       vec.Shape
	edge        []float32 // the matrices of Start and of class 1, which has forbidden padding
	blockCount  int       // in a row
	blockStride int       // blockCount, padded to whole blocks

	matrix           blockMatrix // of class 1
	start            blockMatrix // one row of zeros
	transposedMaxima []float32   // [block][Stride] the transpose of matrix.blockMaxima, widened

	zeroGains gainRow
	gains     []atomic.Pointer[gainRow] // [b]

	restricted sync.Map // from the address of a mask to the func() *SharedEdges that returns the masked copy

	potentialsMutex sync.Mutex
	potentials      *sharedPotentials
}

// A blockMatrix is rows of a score for each label, and the maximum of each of their blocks.
type blockMatrix struct {
	values      []float32 // [row][Stride]
	blockMaxima []float32 // [row][blockStride]
}

// NewSharedEdges takes over edge, which is laid out like Scores.Edge with two classes. shape has at least MinSharedLabels.
func NewSharedEdges(shape vec.Shape, edge []float32) *SharedEdges {
	n, blockCount := shape.Labels, shape.Stride/vec.BlockLength
	e := &SharedEdges{
		shape: shape, edge: edge, blockCount: blockCount, blockStride: PadColumns(blockCount),
		gains: make([]atomic.Pointer[gainRow], n),
	}
	e.matrix, e.start = e.newBlockMatrix(edge[shape.MatrixSize():][:n*shape.Stride]), e.newBlockMatrix(make([]float32, shape.Stride))
	e.zeroGains = gainRow{values: make([]float32, shape.Stride), blockMaxima: make([]float32, e.blockStride), isLoose: make([]bool, blockCount)}
	e.transposedMaxima = make([]float32, blockCount*shape.Stride)
	for i := range n {
		for block, maxScore := range e.matrix.blockMaxima[i*e.blockStride:][:blockCount] {
			e.transposedMaxima[block*shape.Stride+i] = widen(maxScore)
		}
	}
	return e
}

// newBlockMatrix takes over values, and forbids their padding.
func (e *SharedEdges) newBlockMatrix(values []float32) blockMatrix {
	rowCount := len(values) / e.shape.Stride
	m := blockMatrix{values, make([]float32, rowCount*e.blockStride)}
	for i := range rowCount {
		row := values[i*e.shape.Stride:][:e.shape.Stride]
		for j := e.shape.Labels; j < len(row); j++ {
			row[j] = forbiddenScore
		}
		vec.MaxBlocks(m.blockMaxima[i*e.blockStride:], row)
	}
	return m
}

// UseSharedEdges makes e the transitions of s. Every class must be Start or 1, and s.Edge is then read-only.
func (s *Scores) UseSharedEdges(e *SharedEdges) { s.Edge, s.shared = e.edge, e }

// restrict returns the copy of e in which the pairs that are not allowed are forbidden.
func (e *SharedEdges) restrict(allowed []bool) *SharedEdges {
	getCopy, _ := e.restricted.LoadOrStore(&allowed[0], sync.OnceValue(func() *SharedEdges {
		masked := Scores{Shape: e.shape, Edge: alloc.MakeFloats(len(e.edge))}
		copy(masked.Edge[e.shape.MatrixSize():], e.matrix.values)
		masked.RestrictTransitions(allowed)
		return NewSharedEdges(e.shape, masked.Edge)
	}))
	return getCopy.(func() *SharedEdges)()
}

func (e *SharedEdges) getRow(previous int) []float32 {
	return e.matrix.values[previous*e.shape.Stride:][:e.shape.Stride]
}
