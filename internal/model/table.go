package model

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// A Table maps features to rows of weights. It is safe for concurrent use.
type Table interface {
	Len() int   // the number of features
	Width() int // the length of a row
	// Lookup fills row and reports true if the table has the key. It reads no more of a file than it needs.
	Lookup(key []byte, row []float32) (bool, error)
	// PartCount is the number of contiguous ranges into which the features, sorted by key, are partitioned.
	PartCount() int
	// PartStart is the number of features before a part. PartStart(PartCount()) is Len().
	PartStart(part int) int
	// Scan visits the features of a part in order. The key and the row are valid only during the call.
	Scan(part int, visit func(key []byte, row []float32)) error
}

// ForEachFeature visits every feature of t in the order of their keys.
func ForEachFeature(t Table, visit func(key []byte, row []float32)) error {
	for part := range t.PartCount() {
		if err := t.Scan(part, visit); err != nil {
			return err
		}
	}
	return nil
}

// ScanUntilError is Scan with a visitor that can fail. It skips the features after the first error.
func ScanUntilError(t Table, part int, visit func(key []byte, row []float32) error) error {
	var visitErr error
	err := t.Scan(part, func(key []byte, row []float32) {
		if visitErr == nil {
			visitErr = visit(key, row)
		}
	})
	return cmp.Or(err, visitErr)
}

// A part is a unit of work for one core: MaxPartRows rows, or fewer if they exceed maxPartWeights weights.
const (
	MaxPartRows    = 1 << 13
	maxPartWeights = 1 << 17
)

// A keyIndex orders keys that are in memory, and partitions them.
type keyIndex struct {
	keys        *Keys
	rowsPerPart int
	order       func() []uint32 // indexes of the keys, sorted on first use
}

func newKeyIndex(keys *Keys, rowsPerPart int) *keyIndex {
	return &keyIndex{keys, rowsPerPart, sync.OnceValue(keys.sortIndexes)}
}

func (x *keyIndex) Len() int               { return x.keys.Len() }
func (x *keyIndex) PartCount() int         { return (x.Len() + x.rowsPerPart - 1) / x.rowsPerPart }
func (x *keyIndex) PartStart(part int) int { return min(part*x.rowsPerPart, x.Len()) }

// listPart returns the indexes of a part's keys, in order.
func (x *keyIndex) listPart(part int) []uint32 {
	return x.order()[x.PartStart(part):x.PartStart(part+1)]
}

// findKey returns the index of key in x.keys.
func (x *keyIndex) findKey(key []byte) (index int, found bool) {
	order := x.order()
	rank, found := slices.BinarySearchFunc(order, key, func(i uint32, key []byte) int {
		return bytes.Compare(x.keys.At(int(i)), key)
	})
	if !found {
		return 0, false
	}
	return int(order[rank]), true
}

// SampleKeys implements KeySampler.
func (x *keyIndex) SampleKeys(visit func(key []byte)) {
	const sampleSize = 1 << 12
	for i := 0; i < x.Len(); i += 1 + x.Len()/sampleSize {
		visit(x.keys.At(i))
	}
}

// A MemoryTable is a Table whose keys are in memory.
type MemoryTable struct {
	*keyIndex
	width   int
	fillRow func(i int, dst []float32)
}

// NewTable returns the table whose feature keys.At(i) has the weights that row(i, dst) writes to all of dst.
// The keys are distinct and in any order. The table keeps them and calls row, from any goroutine, whenever it is read.
func NewTable(keys *Keys, width int, row func(i int, dst []float32)) *MemoryTable {
	return &MemoryTable{newKeyIndex(keys, max(1, min(MaxPartRows, maxPartWeights/max(width, 1)))), width, row}
}

// NewDenseTable returns the table whose key i has the row weights[i*width:].
func NewDenseTable(keys *Keys, width int, weights []float32) *MemoryTable {
	return NewTable(keys, width, func(i int, dst []float32) { copy(dst, weights[i*width:]) })
}

func (t *MemoryTable) Width() int { return t.width }

func (t *MemoryTable) Lookup(key []byte, row []float32) (bool, error) {
	i, found := t.findKey(key)
	if found {
		t.fillRow(i, row[:t.width])
	}
	return found, nil
}

func (t *MemoryTable) Scan(part int, visit func(key []byte, row []float32)) error {
	row := make([]float32, t.width)
	for _, i := range t.listPart(part) {
		t.fillRow(int(i), row)
		visit(t.keys.At(int(i)), row)
	}
	return nil
}

// CheckDistinct returns an error if a key occurs twice. It is for keys read from a file.
func (t *MemoryTable) CheckDistinct() error {
	order := t.order()
	for i := 1; i < len(order); i++ {
		if key := t.keys.At(int(order[i])); bytes.Equal(key, t.keys.At(int(order[i-1]))) {
			return fmt.Errorf("duplicate feature %.80q", key)
		}
	}
	return nil
}
