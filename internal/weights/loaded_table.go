package weights

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/template"
)

// A loadedTable holds every weight, in blocks. A block has one feature for each prefix in a template.ShiftGroup,
// all with the same cells: U00:x, U01:x and U02:x. Its key is the hash of the first, so a window of five
// characters costs one lookup per token instead of five, and its weights share cache lines.
// The block at row 0 is all zeros, and represents every feature that the model lacks.
type loadedTable struct {
	blockRows hashTable // the first row of each block
	rows      Rows
	err       error // set if loading failed
}

// A featureLocation is the position of a feature in a loadedTable.
type featureLocation struct {
	blockHash   uint64
	memberIndex uint16 // of the feature in its block
	blockSize   uint16 // in features
	row         uint32 // set by assignRows
}

const indexBytesPerFeature = 16 + 32 + 4 // its location, its hash bucket, and its row

// fillTable scans the keys, and then the weights. So each weight is written once, to its final row.
func (s *Store) fillTable(table *loadedTable, threads int) error {
	featureCount := s.stored.Len()
	if err := checkLoadMemory(int64(featureCount) * indexBytesPerFeature); err != nil {
		return err
	}
	locations := alloc.Make[featureLocation](featureCount)
	err := s.forEachPart(threads, func(part, i int) error {
		locator := s.newBlockLocator()
		return scanKeys(s.stored, part, func(key []byte) {
			locations[i] = locator.locateFeature(key)
			i++
		})
	})
	if err != nil {
		return err
	}
	blockRows, rowCount, err := s.assignRows(locations)
	if err != nil {
		return err
	}
	rows := make([]uint32, featureCount)
	for i := range rows {
		rows[i] = locations[i].row
	}
	alloc.Release(locations)
	defer alloc.Release(rows)
	table.blockRows = blockRows
	if s.step != 0 {
		if table.rows, err = s.loadSteps(rows, rowCount, threads); err != errNotInt16 {
			return err
		}
	}
	table.rows, err = s.loadFloats(rows, rowCount, threads)
	return err
}

// loadFloats returns rowCount rows, with stored feature i at rows[i].
func (s *Store) loadFloats(rows []uint32, rowCount, threads int) (Rows, error) {
	stride := s.layout.shape.Stride
	if err := checkLoadMemory(4 * int64(rowCount) * int64(stride)); err != nil {
		return Rows{}, err
	}
	dense := alloc.MakeFloats(rowCount * stride)
	return Rows{Dense: dense}, s.forEachPart(threads, func(part, i int) error {
		return s.stored.Scan(part, func(_ []byte, weights []float32) {
			s.layout.copyPadded(dense[int(rows[i])*stride:], weights)
			i++
		})
	})
}

var errNotInt16 = errors.New("a weight is not a 16-bit multiple of the step")

// loadSteps is loadFloats in half the memory, or returns errNotInt16.
func (s *Store) loadSteps(rows []uint32, rowCount, threads int) (Rows, error) {
	stride := s.layout.shape.Stride
	if err := checkLoadMemory(2 * int64(rowCount) * int64(stride)); err != nil {
		return Rows{}, err
	}
	steps := alloc.Make[int16](rowCount * stride)
	var isInexact atomic.Bool
	err := s.forEachPart(threads, func(part, i int) error {
		if isInexact.Load() {
			return nil
		}
		return s.stored.Scan(part, func(_ []byte, weights []float32) {
			if !convertToSteps(steps[int(rows[i])*stride:], weights, s.step) {
				isInexact.Store(true)
			}
			i++
		})
	})
	if err == nil && isInexact.Load() {
		alloc.Release(steps)
		return Rows{}, errNotInt16
	}
	return Rows{steps: steps, step: s.step}, err
}

// convertToSteps sets dst to weights divided by step, and reports whether that loses nothing.
func convertToSteps(dst []int16, weights []float32, step float32) bool {
	inverseStep, isExact := 1/step, true
	dst = dst[:len(weights)]
	for label, weight := range weights {
		count := int16(weight * inverseStep)
		dst[label] = count
		if float32(count)*step != weight {
			isExact = false
		}
	}
	return isExact
}

// forEachPart calls scan for the stored table's parts in parallel, and returns the first error.
func (s *Store) forEachPart(threads int, scan func(part, firstFeature int) error) error {
	errs := make([]error, s.stored.PartCount())
	parallel.For(threads, len(errs), func(_, part int) { errs[part] = scan(part, s.stored.PartStart(part)) })
	return cmp.Or(errs...)
}

// A keyScanner is a table that can visit the keys of a part without decoding its weights.
type keyScanner interface {
	ScanKeys(part int, visit func(key []byte)) error
}

func scanKeys(t model.Table, part int, visit func(key []byte)) error {
	scanner, isScanner := t.(keyScanner)
	if sparse, isSparse := t.(*model.SparseTable); isSparse {
		scanner, isScanner = sparse.SparseRows.(keyScanner)
	}
	if isScanner {
		return scanner.ScanKeys(part, visit)
	}
	return t.Scan(part, func(key []byte, _ []float32) { visit(key) })
}

func checkLoadMemory(requiredBytes int64) error {
	if err := memory.Check(requiredBytes); err != nil {
		return fmt.Errorf("loading the model's weights %w", err)
	}
	return nil
}

// assignRows sets the row of each location. It returns the first row of each block, and the total number of rows.
func (s *Store) assignRows(locations []featureLocation) (blockRows hashTable, rowCount int, err error) {
	featureRows := s.layout.paddedRows
	rowCount = s.maxBlockRows()
	blockRows = newHashTable(estimateBlockCount(locations), uint32(min(int64(len(locations)+1)*int64(rowCount), math.MaxUint32)))
	for i, location := range blockRows.withPrefetch(locations) {
		if int64(rowCount)+int64(location.blockSize)*int64(featureRows) > math.MaxUint32 {
			return blockRows, 0, errors.New("the model needs more than 2³² rows of weights")
		}
		location.row = blockRows.insert(location.blockHash, uint32(rowCount))
		if location.row == uint32(rowCount) {
			rowCount += int(location.blockSize) * featureRows
		}
		locations[i].row = location.row + uint32(int(location.memberIndex)*featureRows)
	}
	// The extra block keeps a lookup in bounds even if its hash collides with that of a smaller block.
	return blockRows, rowCount + s.maxBlockRows(), nil
}

// estimateBlockCount counts the distinct block hashes by linear counting (Whang, Vander-Zanden and Taylor 1990).
// Its error is a few percent at most, and a hashTable can hold four times its requested capacity.
func estimateBlockCount(locations []featureLocation) int {
	const minEstimatedCount = 1 << 12
	if len(locations) < minEstimatedCount {
		return len(locations)
	}
	bitmap := make([]uint64, len(locations)/32)
	bitCount, setCount := 64*len(bitmap), 0
	for i := range locations {
		bit, _ := bits.Mul64(template.Mix(locations[i].blockHash), uint64(bitCount))
		bitmap[bit/64] |= 1 << (bit % 64)
	}
	for _, word := range bitmap {
		setCount += bits.OnesCount64(word)
	}
	return int(math.Ceil(-float64(bitCount) * math.Log1p(-float64(setCount)/float64(bitCount))))
}

// maxBlockRows returns the number of rows in the largest block.
func (s *Store) maxBlockRows() int {
	memberCount := 1
	for _, shiftGroup := range s.shiftGroups {
		memberCount = max(memberCount, shiftGroup.CountPrefixes())
	}
	return memberCount * s.layout.paddedRows
}
