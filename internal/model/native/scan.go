package native

import (
	"bytes"

	"example.com/crfkit/internal/model/codec"
)

func (t *storedTable) Scan(part int, visit func(key []byte, row []float32)) error {
	return t.scanRows(part, func(key []byte, _ []uint32, weights []float32) { visit(key, weights) })
}

// ScanKeys is Scan without the decoding of weights.
func (t *storedTable) ScanKeys(part int, visit func(key []byte)) error {
	return t.scanBlocks(part, func(block int, _ wireDecoder, scratch *blockCodec) bool {
		return t.visitKeys(block, scratch, func(key []byte, _ int) { visit(key) })
	})
}

// scanRows visits the features of a part in order. columns is nil unless the table is sparse.
func (t *storedTable) scanRows(part int, visit func(key []byte, columns []uint32, weights []float32)) error {
	return t.scanBlocks(part, func(block int, d wireDecoder, scratch *blockCodec) bool {
		if !t.decodeWeights(d, t.blocks[block].rowCount, scratch) {
			return false
		}
		rows, weights := &scratch.decompressed, scratch.weights
		return t.visitKeys(block, scratch, func(key []byte, i int) {
			if t.isSparse {
				visit(key, rows.columns[rows.starts[i]:rows.starts[i+1]], weights[rows.starts[i]:rows.starts[i+1]])
			} else {
				visit(key, nil, weights[i*t.width:][:t.width])
			}
		})
	})
}

// scanBlocks reads a part. For each block it sets scratch.frontCodedKeys, and calls
// decode with the rest of the block. decode reports whether the block is well formed.
func (t *storedTable) scanBlocks(part int, decode func(block int, d wireDecoder, scratch *blockCodec) bool) error {
	scratch := codecPool.Get().(*blockCodec)
	defer codecPool.Put(scratch)
	first, end := part*blocksPerPart, min((part+1)*blocksPerPart, len(t.blocks))
	start, size := t.locatePart(part)
	scratch.partBytes = reserveBlock(scratch.partBytes, size)
	data, err := t.src.ReadAt(scratch.partBytes, start, size)
	for block := first; block < end && err == nil; block++ {
		e := t.blocks[block].extent
		d := wireDecoder{rest: data[e.offset-start:][:e.size]}
		if err = e.verify(d.rest); err != nil {
			break
		}
		scratch.frontCodedKeys = d.viewCompressed(&scratch.keys, maxDecompressedBytes)
		if d.failed || !decode(block, d, scratch) {
			return t.newMalformedBlockError(block)
		}
	}
	return t.src.AddLocation(err)
}

// decodeWeights sets scratch.weights, and for a sparse table scratch.decompressed. It reports whether they are well formed.
func (t *storedTable) decodeWeights(d wireDecoder, rowCount int, scratch *blockCodec) bool {
	if packed, isPacked := t.openPackedRows(d); isPacked {
		scratch.weights = codec.Resize(scratch.weights, rowCount*t.width)
		for i := range rowCount {
			if !packed.readRow(scratch.weights[i*t.width:][:t.width]) {
				return false
			}
		}
		return len(packed.rest) == 0
	}
	rows := &scratch.decompressed
	if !rows.read(&d, t, rowCount) {
		return false
	}
	scratch.weights = codec.Resize(scratch.weights, rows.weightCount)
	return rows.weights.scatter(scratch.weights, 0, scratch)
}

// visitKeys visits scratch.frontCodedKeys, and reports whether they are the block's number of keys, in order.
func (t *storedTable) visitKeys(block int, scratch *blockCodec, visit func(key []byte, index int)) bool {
	b := &t.blocks[block]
	cursor := keyCursor{decoder: wireDecoder{rest: scratch.frontCodedKeys}, key: append(scratch.key[:0], b.firstKey...)}
	for i := 0; i < b.rowCount && !cursor.decoder.failed; i++ {
		visit(cursor.key, i)
		if i+1 < b.rowCount {
			cursor.advance()
		}
	}
	scratch.key = cursor.key
	return cursor.decoder.isComplete() && (block+1 == len(t.blocks) || bytes.Compare(cursor.key, t.blocks[block+1].firstKey) < 0)
}
