package native

import (
	"bufio"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// A blockWriter writes the blocks of one table after another.
type blockWriter struct {
	w       *bufio.Writer
	threads int
	step    float64
	offset  int
	text    textProperties
}

// textProperties records which kinds of bytes a model's keys and word lists contain.
type textProperties struct{ hasNonASCII, hasInvalidUTF8 bool }

func (t textProperties) needsUTF8() bool { return t.hasNonASCII && !t.hasInvalidUTF8 }

func (t *textProperties) update(text []byte) {
	t.hasNonASCII = t.hasNonASCII || slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
	t.hasInvalidUTF8 = t.hasInvalidUTF8 || !utf8.Valid(text)
}

// updateWithKeys is update for each key. All are valid UTF-8 if their concatenation is and none starts within a sequence.
func (t *textProperties) updateWithKeys(keys *model.Keys) {
	t.update(keys.Bytes())
	for i := range keys.Len() {
		if key := keys.At(i); len(key) > 0 && !utf8.RuneStart(key[0]) {
			t.hasInvalidUTF8 = true
		}
	}
}

func (t *textProperties) merge(u textProperties) {
	t.hasNonASCII = t.hasNonASCII || u.hasNonASCII
	t.hasInvalidUTF8 = t.hasInvalidUTF8 || u.hasInvalidUTF8
}

// writeTable returns the table's section of the directory.
func (bw *blockWriter) writeTable(t model.Table, isSparse bool) ([]byte, error) {
	step := float32(bw.step)
	if fraction, _ := math.Frexp(float64(step)); fraction != 0.5 {
		step = 0
	}
	index := appendNumber(codec.AppendFloats(nil, []float32{step}), bw.offset)
	err := codec.ProcessInOrder(bw.threads, t.PartCount(), func(p *partEncoder, part int) error {
		return p.encode(t, isSparse, part, step)
	}, func(p *partEncoder) error {
		index = append(index, p.index...)
		bw.offset += len(p.blocks)
		bw.text.merge(p.text)
		_, err := bw.w.Write(p.blocks)
		return err
	})
	return index, err
}

// A partEncoder encodes one part of a table as blocks.
type partEncoder struct {
	blocks []byte
	index  []byte // the blocks' entries in the directory
	text   textProperties

	step     float32
	isPacked bool
	keys     model.Keys // of the open block
	weights  []float32
	columns  []byte // of sparse rows; see appendColumns
	codec    blockCodec
}

// A block is closed once it has targetBlockKeyBytes bytes of keys or targetBlockWeights weights.
// Larger blocks would compress slightly better, but each lookup at start-up decompresses a whole block.
// A packed block is only scanned, and gains nothing from its size but a smaller directory.
const (
	targetPackedKeyBytes = 1 << 10
	targetBlockKeyBytes  = 1 << 12
	targetBlockWeights   = 1 << 12
)

func isBlockFull(keyBytes, weightCount int, isPacked bool) bool {
	return keyBytes >= targetBlockKeyBytes || isPacked && keyBytes >= targetPackedKeyBytes || weightCount >= targetBlockWeights
}

func (p *partEncoder) encode(t model.Table, isSparse bool, part int, step float32) (err error) {
	p.blocks = p.blocks[:0]
	p.index = p.index[:0]
	p.step = step
	p.isPacked = canPack(t.Width(), isSparse)
	if isSparse {
		err = p.addSparseRows(t.(*model.SparseTable), part)
	} else {
		err = model.ScanUntilError(t, part, func(key []byte, row []float32) error {
			if !slices.ContainsFunc(row, func(w float32) bool { return w != 0 }) {
				return nil
			}
			p.weights = append(p.weights, row...)
			return p.addKey(key)
		})
	}
	if err != nil || p.keys.Len() == 0 {
		return err
	}
	return p.closeBlock()
}

// addKey completes the row whose weights were appended last.
func (p *partEncoder) addKey(key []byte) error {
	if err := checkKeyLength(key, model.MaxKeyBytes); err != nil {
		return err
	}
	p.keys.Append(key)
	if !isBlockFull(len(p.keys.Bytes()), len(p.weights), p.isPacked) {
		return nil
	}
	return p.closeBlock()
}

func (p *partEncoder) closeBlock() error {
	p.text.updateWithKeys(&p.keys)
	start := len(p.blocks)
	keys := p.codec.encodeKeys(&p.keys)
	coding, err := p.codec.encodeWeights(p.weights, p.step)
	if p.isPacked {
		p.blocks = append(appendUncompressed(p.blocks, keys), packedCoding+coding)
		p.blocks = p.codec.appendPackedRows(p.blocks, p.keys.Len(), len(p.weights)/p.keys.Len())
	} else {
		p.blocks = appendCompressed(p.blocks, keys)
		if len(p.columns) > 0 {
			p.blocks = appendCompressed(p.blocks, p.columns)
		}
		p.blocks = p.codec.appendPlanes(append(p.blocks, coding))
	}
	block := p.blocks[start:]
	p.index = appendNumber(appendNumber(appendString(p.index, p.keys.At(0)), p.keys.Len()), len(block))
	p.index = binary.LittleEndian.AppendUint32(p.index, computeChecksum(block))
	p.keys.Reset()
	p.weights = p.weights[:0]
	p.columns = p.columns[:0]
	return err
}
