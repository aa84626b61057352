package model

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Keys is a list of byte strings in two flat arrays. The zero value is empty.
type Keys struct {
	text []byte
	ends []int
}

// Append adds a copy of key.
func (k *Keys) Append(key []byte) {
	k.text = append(k.text, key...)
	k.ends = append(k.ends, len(k.text))
}

// ConcatenateKeys returns the keys of all parts, in arrays without spare capacity.
func ConcatenateKeys(parts []Keys) Keys {
	byteCount, keyCount := 0, 0
	for _, part := range parts {
		byteCount += len(part.text)
		keyCount += len(part.ends)
	}
	all := Keys{make([]byte, 0, byteCount), make([]int, 0, keyCount)}
	for _, part := range parts {
		for _, end := range part.ends {
			all.ends = append(all.ends, len(all.text)+end)
		}
		all.text = append(all.text, part.text...)
	}
	return all
}

// Bytes returns the concatenation of the keys, which the caller must not change.
func (k *Keys) Bytes() []byte { return k.text }

// Reset removes all keys, and keeps the capacity.
func (k *Keys) Reset() {
	k.text = k.text[:0]
	k.ends = k.ends[:0]
}

// Len is the number of keys.
func (k *Keys) Len() int { return len(k.ends) }

// At returns key i, which the caller must not change.
func (k *Keys) At(i int) []byte {
	start := 0
	if i > 0 {
		start = k.ends[i-1]
	}
	return k.text[start:k.ends[i]]
}

// The sort is an MSD radix sort. Each item caches the next chunkBytes bytes of its key as a big-endian integer,
// so a key is read only once per chunk, and a prefix that a whole range shares costs one pass.
const (
	chunkBytes             = 7 // the low byte of a chunk is the number of these bytes that the key has
	maxInsertionSortLength = 40
)

type sortItem struct {
	chunk uint64
	index uint32
}

// sortIndexes returns the indexes of the keys in ascending byte order.
func (k *Keys) sortIndexes() []uint32 {
	order := make([]uint32, k.Len())
	isSorted := true
	for i := range order {
		order[i] = uint32(i)
		isSorted = isSorted && (i == 0 || bytes.Compare(k.At(i-1), k.At(i)) <= 0)
	}
	if isSorted {
		return order
	}
	items := make([]sortItem, len(order))
	for i := range items {
		items[i].index = uint32(i)
	}
	k.sortItems(items)
	for i, item := range items {
		order[i] = item.index
	}
	return order
}

// sortItems sorts by the first chunk, and then each run of equal chunks by the next.
func (k *Keys) sortItems(items []sortItem) {
	scratch := make([]sortItem, len(items))
	type run struct{ depth, start, end int }
	for stack := []run{{0, 0, len(items)}}; len(stack) > 0; {
		r := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for i := r.start; i < r.end; i++ {
			items[i].chunk = loadChunk(k.At(int(items[i].index))[r.depth:])
		}
		sortChunks(items[r.start:r.end], scratch[r.start:r.end])
		for start, end := r.start, r.start; start < r.end; start = end {
			for end < r.end && items[end].chunk == items[start].chunk {
				end++
			}
			if end-start > 1 && byte(items[start].chunk) == chunkBytes {
				stack = append(stack, run{r.depth + chunkBytes, start, end})
			}
		}
	}
}

func loadChunk(rest []byte) uint64 {
	n := min(len(rest), chunkBytes)
	if cap(rest) < 8 {
		rest = append(make([]byte, 0, 8), rest...)
	}
	return binary.BigEndian.Uint64(rest[:8])&^(1<<(64-8*n)-1) | uint64(n)
}

func sortChunks(items, scratch []sortItem) {
	if len(items) <= maxInsertionSortLength {
		insertionSort(items)
		return
	}
	var differing uint64
	for _, item := range items {
		differing |= item.chunk ^ items[0].chunk
	}
	if differing == 0 {
		return
	}
	shift := max(bits.Len64(differing)-8, 0)
	var bucketOffsets [256]uint32
	for _, item := range items {
		bucketOffsets[byte(item.chunk>>shift)]++
	}
	var total uint32
	for digit, count := range bucketOffsets {
		bucketOffsets[digit] = total
		total += count
	}
	for _, item := range items {
		digit := byte(item.chunk >> shift)
		scratch[bucketOffsets[digit]] = item
		bucketOffsets[digit]++
	}
	copy(items, scratch)
	var start uint32
	for _, end := range bucketOffsets {
		if end-start > 1 {
			sortChunks(items[start:end], scratch[start:end])
		}
		start = end
	}
}

func insertionSort(items []sortItem) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && items[j-1].chunk > item.chunk; j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}
