package native

import (
	"bytes"
	"math"
	"sync"
	"sync/atomic"

	"example.com/crfkit/internal/model/codec"
)

// A storedTable reads its blocks on demand. It is a model.Table, or model.SparseRows if isSparse is set.
type storedTable struct {
	src       codec.Source
	width     int // of a row; if isSparse, the bound on its columns
	isSparse  bool
	step      float32
	blocks    []blockEntry
	cache     []atomic.Pointer[cachedBlock] // [block] those that Lookup has read
	arena     blockArena
	parts     []cachedPart
	readCount atomic.Int64 // of blocks, by Lookup
	rowCount  int
}

type blockEntry struct {
	extent   extent
	firstKey []byte
	firstRow int // the number of features before the block
	rowCount int
}

// hasValidRowCount reports whether the block's size is consistent with its declared rows, for which callers allocate
// before reading it. All rows but the last hold at most maxWeightsPerByte weights per byte. The last may be wide,
// but its mask of width/8 bytes compresses by at most maxCompressionRatio.
func (b blockEntry) hasValidRowCount(width int) bool {
	return int64((b.rowCount-1)*width) <= b.extent.size*maxWeightsPerByte && int64(width/8) <= b.extent.size*maxCompressionRatio
}

const blocksPerPart = 32

var codecPool = sync.Pool{New: func() any { return new(blockCodec) }}

func openTable(src codec.Source, index *wireDecoder, width int, isSparse bool) (*storedTable, error) {
	t := &storedTable{src: src, width: width, isSparse: isSparse, step: math.Float32frombits(index.readUint32())}
	if isSparse {
		width = 1 // a row has at least one weight
	}
	offset := int64(index.readNumber(int(src.Size)))
	const typicalEntryBytes = 16
	t.blocks = make([]blockEntry, 0, len(index.rest)/typicalEntryBytes)
	for len(index.rest) > 0 {
		b := blockEntry{firstKey: index.readString(), firstRow: t.rowCount, rowCount: index.readNumber(1 + maxBlockWeights/width)}
		b.extent = extent{offset, int64(index.readNumber(int(src.Size - offset))), index.readUint32()}
		isSorted := len(t.blocks) == 0 || bytes.Compare(t.blocks[len(t.blocks)-1].firstKey, b.firstKey) < 0
		if b.rowCount == 0 || !isSorted || !b.hasValidRowCount(width) {
			index.fail()
		}
		t.blocks = append(t.blocks, b)
		t.rowCount += b.rowCount
		offset += b.extent.size
	}
	if !index.isComplete() {
		return nil, codec.NewCorruptError("the feature index is malformed")
	}
	t.cache = make([]atomic.Pointer[cachedBlock], len(t.blocks))
	t.parts = make([]cachedPart, t.PartCount())
	return t, nil
}

func (t *storedTable) Len() int       { return t.rowCount }
func (t *storedTable) Width() int     { return t.width }
func (t *storedTable) PartCount() int { return (len(t.blocks) + blocksPerPart - 1) / blocksPerPart }

func (t *storedTable) PartStart(part int) int {
	if part == t.PartCount() {
		return t.rowCount
	}
	return t.blocks[part*blocksPerPart].firstRow
}

// locatePart returns the range of the file that holds a part's blocks.
func (t *storedTable) locatePart(part int) (offset, size int64) {
	first, last := t.blocks[part*blocksPerPart].extent, t.blocks[min((part+1)*blocksPerPart, len(t.blocks))-1].extent
	return first.offset, last.offset + last.size - first.offset
}

// SampleKeys visits the first key of each block, which is in memory, or every key of a small table.
func (t *storedTable) SampleKeys(visit func(key []byte)) {
	if t.PartCount() == 1 {
		t.ScanKeys(0, visit)
		return
	}
	for _, block := range t.blocks {
		visit(block.firstKey)
	}
}

func (t *storedTable) newMalformedBlockError(block int) error {
	return t.src.AddLocation(codec.NewCorruptError("the block at offset %d is malformed", t.blocks[block].extent.offset))
}

// openPackedRows returns the rows that follow a block's keys in d, if they are packed.
func (t *storedTable) openPackedRows(d wireDecoder) (rows packedRows, isPacked bool) {
	coding := d.readNumber(packedCoding + stepCoding)
	rows = packedRows{rest: d.rest, width: t.width}
	if coding&stepCoding != 0 {
		rows.step = t.step
	}
	return rows, canPack(t.width, t.isSparse) && (coding == packedCoding+floatCoding || coding == packedCoding+stepCoding && t.step > 0)
}
