package vec

import (
	"math"
	"slices"
	"unsafe"

	"example.com/crfkit/internal/alloc"
)

// tileWidths are the strides that have specialised kernels. A longer row is
// padded to a multiple of wideTileWidth.
var tileWidths = [...]int{4, 8, 16, 24, 32, 48}

const wideTileWidth = 32

// A Shape is the memory layout of the scores for a set of labels, padded for vector
// loads. It is the same for every instruction set.
type Shape struct {
	Labels int
	Stride int // floats in a row of one score for each label
	Rows   int // rows in a matrix of one score for each pair of labels

	allLabels   []uint32  // 0 to Labels-1
	kernelIndex int       // index in kernelSet.rows
	tiles       int       // tiles in a row
	masks       []float32 // [4][Stride]: 0 for a label and -Inf for padding; all ones and 0; zeros; and the ranks of Backtrace
}

// NewShape returns the layout for the given number of labels.
func NewShape(labels int) Shape {
	s := Shape{Labels: labels, Rows: (labels + 3) &^ 3, tiles: 1}
	s.kernelIndex, _ = slices.BinarySearch(tileWidths[:], labels)
	if s.kernelIndex < len(tileWidths) {
		s.Stride = tileWidths[s.kernelIndex]
	} else {
		s.tiles = (labels + wideTileWidth - 1) / wideTileWidth
		s.Stride = s.tiles * wideTileWidth
	}
	s.masks = alloc.MakeFloats(4 * s.Stride)
	for label := range uint32(labels) {
		s.allLabels = append(s.allLabels, label)
	}
	for j := range s.Stride {
		s.masks[3*s.Stride+j] = float32(1<<23 + s.Stride - j)
		if j < labels {
			s.masks[s.Stride+j] = math.Float32frombits(math.MaxUint32)
		} else {
			s.masks[j] = float32(math.Inf(-1))
		}
	}
	return s
}

// ListLabels returns the indexes of all labels, which the caller must not change.
func (s *Shape) ListLabels() []uint32 { return s.allLabels }

// MatrixSize returns the number of floats in a matrix.
func (s Shape) MatrixSize() int { return s.Rows * s.Stride }

// selectRowKernels returns the assembly for rows of F, or nil if there is none.
func selectRowKernels[F Float](s *Shape) *rowKernels {
	if activeKernels == nil || unsafe.Sizeof(F(0)) != 4 {
		return nil
	}
	return &activeKernels.rows[s.kernelIndex]
}
