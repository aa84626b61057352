package dataset

import (
	"encoding/binary"
	"math/bits"
)

// A page holds a batch's label and feature ids until all the features are known.
type page struct {
	firstToken     int
	sentenceStarts []uint32      // [sentences+1]
	labels         packedArray   // [token] id
	ids            []packedArray // [slot][token] id in the dictionary of the slot's group
	values         [][]float32   // [slot][token] for templates with real values
	weights        []float32     // [token] of its sentence; nil if all are 1
	attributes     attributePage
}

func (p *page) tokenCount() int { return int(p.sentenceStarts[len(p.sentenceStarts)-1]) }

// A packedArray stores numbers in as few bits each as the largest needs. Pages hold the whole
// corpus while the dictionaries are at their largest, so their size sets the peak of memory.
type packedArray struct {
	bytes    []byte
	bitCount uint // of one number
	mask     uint32
}

func packNumbers(numbers []uint32, maxNumber uint32) packedArray {
	bitCount := uint(bits.Len32(maxNumber))
	p := packedArray{make([]byte, uint(len(numbers))*bitCount/8+8), bitCount, uint32(uint64(1)<<bitCount - 1)}
	var pending uint64 // the bits from the byte at offset on
	var offset, pendingCount uint
	for _, number := range numbers {
		pending |= uint64(number) << (pendingCount & 7)
		pendingCount += bitCount
		binary.LittleEndian.PutUint64(p.bytes[offset:], pending)
		pending >>= pendingCount & 56
		offset += pendingCount / 8
		pendingCount %= 8
	}
	return p
}

func (p *packedArray) get(i int) uint32 {
	bit := uint(i) * p.bitCount
	return uint32(binary.LittleEndian.Uint64(p.bytes[bit/8:])>>(bit%8)) & p.mask
}
