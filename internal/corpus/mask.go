package corpus

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A loop over bytes would mispredict a branch at nearly every cell. So the parsers of rows
// convert each block of text to a bit mask of its delimiters, and visit only the set bits.

// blockBytes is the number of bytes that one mask covers.
const blockBytes = 64

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matchAtMost sets the high bit of each byte of word that is <= limit, which is < 0x7f.
// Other bits are unspecified. A byte b < 0x80 matches if (b|0x80) - (limit+1) clears its high bit.
func matchAtMost(word, limit uint64) uint64 { return ^((word | highBits) - lowBits*(limit+1) | word) }

// matchEqual is like matchAtMost for the bytes that equal c.
func matchEqual(word, c uint64) uint64 { return matchAtMost(word^lowBits*c, 0) }

// getBlock returns the first blockBytes of text. If text is shorter, it is copied
// to padded, and followed by bytes that are in no mask.
func getBlock(text []byte, padded *[blockBytes]byte) *[blockBytes]byte {
	if len(text) >= blockBytes {
		return (*[blockBytes]byte)(text)
	}
	for i := copy(padded[:], text); i < blockBytes; i++ {
		padded[i] = 0xff
	}
	return padded
}

// A byteSet is the bytes up to limit, and two others, which are 0 if unused. Each is repeated to a vector's width.
type byteSet struct{ limit, first, second [16]byte }

func newByteSet(limit, first, second byte) *byteSet {
	repeat := func(c byte) [16]byte { return [16]byte(bytes.Repeat([]byte{c}, 16)) }
	return &byteSet{repeat(limit), repeat(first), repeat(second)}
}

var (
	blankBytes          = newByteSet(' ', 0, 0)
	controlBytes        = newByteSet('\r', 0, 0) // with tab and line feed
	attributeDelimiters = newByteSet('\r', ':', '\\')
)

// computeMaskPortably returns a mask whose bit i is set if block[i] is in set.
func computeMaskPortably(block *[blockBytes]byte, set *byteSet) (mask uint64) {
	const gatherMultiplier = 0x0002040810204081 // moves the eight high bits into the top byte
	limit, first, second := uint64(set.limit[0]), uint64(set.first[0]), uint64(set.second[0])
	for i := 0; i <= blockBytes-8; i += 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		matches := matchAtMost(word, limit)
		if first != 0 {
			matches |= matchEqual(word, first) | matchEqual(word, second)
		}
		mask = mask>>8 | matches&highBits*gatherMultiplier&(0xff<<56)
	}
	return mask
}

// findStringDelimiter returns the offset of the first quote, backslash or control byte in text[offset:], or len(text).
func findStringDelimiter(text []byte, offset int) int {
	for ; offset+8 <= len(text); offset += 8 {
		word := binary.LittleEndian.Uint64(text[offset:])
		if matches := (matchEqual(word, '"') | matchEqual(word, '\\') | matchAtMost(word, ' '-1)) & highBits; matches != 0 {
			return offset + bits.TrailingZeros64(matches)/8
		}
	}
	for offset < len(text) && text[offset] >= ' ' && text[offset] != '"' && text[offset] != '\\' {
		offset++
	}
	return offset
}

// findLineStart returns the start of the line that contains offset. It skips eight bytes at a time, which bytes.LastIndexByte does not.
func findLineStart(text []byte, offset int) int {
	for offset >= 8 && matchEqual(binary.LittleEndian.Uint64(text[offset-8:]), '\n')&highBits == 0 {
		offset -= 8
	}
	return bytes.LastIndexByte(text[:offset], '\n') + 1
}

// skipLetters returns offset advanced over up to eight ASCII letters, with no branch on their number. Near the end of text it skips none.
func skipLetters(text []byte, offset int) int {
	if offset+8 > len(text) {
		return offset
	}
	lowerCase := binary.LittleEndian.Uint64(text[offset:]) | lowBits*('a'-'A')
	return offset + bits.TrailingZeros64((matchAtMost(lowerCase, 'a'-1)|^matchAtMost(lowerCase, 'z'))&highBits)/8
}
