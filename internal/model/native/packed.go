package native

import (
	"encoding/binary"
	"math/bits"

	"example.com/crfkit/internal/model/codec"
)

// A packed row is a string of bits: the size of its codes less one, a mask of its nonzero weights, and their codes.
// It is about a fifth larger than its share of compressed planes, but a lookup reads it without decoding its block.
const (
	codeSizeBits = 5
	// maxPackedWidth keeps the size and the mask within one word. A wider row's mask is worth compressing.
	maxPackedWidth = 56
	// wordSlack is the capacity that a block's buffer needs past its end, so that a word can be loaded at any offset.
	wordSlack = 8
)

func canPack(width int, isSparse bool) bool { return !isSparse && width <= maxPackedWidth }

// appendPackedRows appends the rows of c.mask and c.codes.
func (c *blockCodec) appendPackedRows(dst []byte, rowCount, width int) []byte {
	c.mask = append(c.mask, make([]byte, wordSlack)...)
	codes := c.codes
	for row := range rowCount {
		mask := loadBits(c.mask, row*width) & (1<<width - 1)
		rowCodes := codes[:bits.OnesCount64(mask)]
		codes = codes[len(rowCodes):]
		usedBits := uint32(1)
		for _, code := range rowCodes {
			usedBits |= code
		}
		codeSize := bits.Len32(usedBits)
		pending, pendingSize := uint64(codeSize-1)|mask<<codeSizeBits, codeSizeBits+width
		for _, code := range rowCodes {
			dst = binary.LittleEndian.AppendUint64(dst, pending)[:len(dst)+pendingSize/8]
			pending = pending>>(pendingSize&^7) | uint64(code)<<(pendingSize&7)
			pendingSize = pendingSize&7 + codeSize
		}
		dst = binary.LittleEndian.AppendUint64(dst, pending)[:len(dst)+(pendingSize+7)/8]
	}
	return dst
}

// loadBits returns at least 57 bits from a bit offset of data, which must have wordSlack spare capacity.
func loadBits(data []byte, bitOffset int) uint64 {
	return binary.LittleEndian.Uint64(data[bitOffset>>3:][:8]) >> (bitOffset & 7)
}

// packedRows is a cursor over the rows of a block.
type packedRows struct {
	rest  []byte // has wordSlack spare capacity
	width int
	step  float32 // 0 for floats
}

// readHeader returns the mask of the row at an offset of r.rest, the bits in each of its codes, and its size in bytes.
func (r *packedRows) readHeader(offset int) (mask uint64, codeSize, size int) {
	header := binary.LittleEndian.Uint64(r.rest[offset : offset+8])
	mask, codeSize = header>>codeSizeBits&(1<<(r.width&63)-1), int(header&(1<<codeSizeBits-1))+1
	return mask, codeSize, (codeSizeBits + r.width + 7 + bits.OnesCount64(mask)*codeSize) >> 3
}

// skipRows reports whether the block has that many rows.
func (r *packedRows) skipRows(count int) bool {
	offset := 0
	for range count {
		_, _, size := r.readHeader(offset)
		offset += size
		if offset > len(r.rest) {
			return false
		}
	}
	r.rest = r.rest[offset:]
	return true
}

// readRow fills row, and reports whether the block has one more and its weights are finite.
func (r *packedRows) readRow(row []float32) bool {
	mask, codeSize, size := r.readHeader(0)
	if size > len(r.rest) {
		return false
	}
	clear(row)
	data, codeMask, isFinite := r.rest, uint64(1)<<codeSize-1, true
	for bitOffset := codeSizeBits + r.width; mask != 0; mask &= mask - 1 {
		weight := decodeWeight(uint32(loadBits(data, bitOffset)&codeMask), r.step)
		row[bits.TrailingZeros64(mask)] = weight
		isFinite = isFinite && weight-weight == 0
		bitOffset += codeSize
	}
	r.rest = r.rest[size:]
	return isFinite
}

// reserveBlock returns buffer with the capacity for a block of size bytes.
func reserveBlock(buffer []byte, size int64) []byte { return codec.Resize(buffer, int(size)+wordSlack) }
