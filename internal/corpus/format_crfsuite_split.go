package corpus

import (
	"math"
	"math/bits"
)

// A cellValue is an attribute's value other than 1.
type cellValue struct {
	cell  uint32
	value float32
}

// An attributeParser splits the rows of one batch.
type attributeParser struct {
	batch          *Batch
	input          []byte
	lineOffset     int // in input
	sentenceOffset int // in input, as are the batch's Lines

	block int    // the offset in input of the current block
	mask  uint64 // its delimiters that have not been consumed

	nameStart     int  // of the current field, in batch.Text
	escapeCount   int  // an offset in input, less this, is the offset in batch.Text
	label         Span // in batch.Text
	hasLabel      bool // the line's first field has been read
	isDeclaration bool // that field is a declaration
}

// A window is a block and the bytes after it. Both buffers have that much spare capacity,
// so that the loop over delimiters needs no bounds checks.
type window [windowBytes]byte

const windowBytes = 2 * blockBytes

// splitRows fills the batch. Its text is written ahead of the current offset: each block is copied
// whole, and after each escape the rest of the block is copied again, one byte further left.
func (p *attributeParser) splitRows() error {
	for {
		offset, found := p.splitCommonAttributes()
		if !found {
			return nil
		}
		end, err := p.endField(offset)
		if err != nil {
			return err
		}
		p.skipDelimiters(offset, end)
	}
}

// skipDelimiters removes the delimiters in input[start:end] from the masks. start is in the current block.
func (p *attributeParser) skipDelimiters(start, end int) {
	p.mask &= math.MaxUint64 << (end - p.block)
	for index := start/blockBytes + 1; index*blockBytes < end; index++ {
		p.batch.masks[index] &= math.MaxUint64 << (end - index*blockBytes)
	}
}

// splitCommonAttributes consumes escapes, and attributes that have no value or one digit and are followed by a tab.
// It returns the offset of the first other delimiter.
func (p *attributeParser) splitCommonAttributes() (offset int, found bool) {
	b, mask := p.batch, p.mask
	for {
		for mask == 0 {
			p.block += blockBytes
			if p.block >= len(p.input) {
				return 0, false
			}
			mask = b.masks[p.block/blockBytes]
			copyBlock((*[blockBytes]byte)(b.Text[p.block-p.escapeCount:cap(b.Text)]), (*[blockBytes]byte)(p.input[p.block:cap(p.input)]))
		}
		in, shift := (*window)(p.input[p.block:cap(p.input)]), p.block-p.escapeCount
		for mask != 0 {
			index := bits.TrailingZeros64(mask) % blockBytes
			c, next, nameEnd := in[index], in[index+1], shift+index
			switch {
			case c == '\\' && (next == ':' || next == '\\'):
				copyBlock((*[blockBytes]byte)(b.Text[nameEnd:cap(b.Text)]), (*[blockBytes]byte)(in[index+1:]))
				p.escapeCount++
				shift--
				mask &= mask - 1
				if mask == 0 { // the escaped byte starts the next block
					b.masks[p.block/blockBytes+1] &^= 1
				}
			case c == '\t' && p.hasLabel && nameEnd > p.nameStart:
				b.Cells = append(b.Cells, newSpan(p.nameStart, nameEnd))
				p.nameStart = nameEnd + 1
			case c == ':' && p.hasLabel && next-'0' <= 9 && next != '1' && in[index+2] == '\t' && index+2 < blockBytes:
				b.cellValues = append(b.cellValues, cellValue{uint32(len(b.Cells)), float32(next - '0')})
				b.Cells = append(b.Cells, newSpan(p.nameStart, nameEnd))
				p.nameStart = nameEnd + len(":0\t")
				mask &= mask - 1
			default:
				p.mask = mask
				return p.block + index, true
			}
			mask &= mask - 1
		}
	}
}

// copyBlock copies in arrays of 16 bytes, which compile to vector moves, where a larger one calls memmove.
func copyBlock(dst, src *[blockBytes]byte) {
	*(*[16]byte)(dst[0:]) = [16]byte(src[0:])
	*(*[16]byte)(dst[16:]) = [16]byte(src[16:])
	*(*[16]byte)(dst[32:]) = [16]byte(src[32:])
	*(*[16]byte)(dst[48:]) = [16]byte(src[48:])
}
