package dataset

import (
	"math/bits"
	"runtime"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/template"
)

// An idTable is a hash table that numbers its entries from 1, in the order of insertion.
type idTable struct {
	entries []tableEntry // open addressing with linear probing
	size    uint32       // the number of entries in use
}

type tableEntry struct {
	witness uint64 // identifies the item: equal witnesses mean equal items
	tag     uint32 // from computeTag
	id      uint32 // 0 in a free entry
}

// prefetchCount is the number of consecutive lookups whose entries are prefetched together.
const prefetchCount = 256

// computeTag returns the high bits of the mixed hash. They determine where probing starts.
func computeTag(hash uint64) uint32 { return uint32(template.Mix(hash) >> 32) }

func (t *idTable) firstProbeIndex(tag uint32) int {
	index, _ := bits.Mul64(uint64(tag)<<32, uint64(len(t.entries)))
	return int(index)
}

func (t *idTable) nextProbeIndex(index int) int {
	if index+1 == len(t.entries) {
		return 0
	}
	return index + 1
}

// findEntry returns the entry with the given witness, or the free entry where it would be inserted.
func (t *idTable) findEntry(tag uint32, witness uint64) *tableEntry {
	for i := t.firstProbeIndex(tag); ; i = t.nextProbeIndex(i) {
		if e := &t.entries[i]; e.witness == witness || e.id == 0 {
			return e
		}
	}
}

// insert gives the next id to the free entry e. Its capacity must have been reserved.
func (t *idTable) insert(e *tableEntry, tag uint32, witness uint64) {
	t.size++
	*e = tableEntry{witness, tag, t.size}
}

// reserve ensures capacity for count insertions, at a load factor of at most 0.8.
func (t *idTable) reserve(count int) {
	required := (int(t.size) + count) * 5 / 4
	if required < len(t.entries) {
		return
	}
	old := t.entries
	defer alloc.Release(old)
	t.entries = alloc.Make[tableEntry](max(required+1, len(old)*3/2, min(4*len(old), 1<<16)))
	for _, e := range old {
		if e.id != 0 {
			*t.findEntry(e.tag, e.witness) = e
		}
	}
}

// prefetchEntries overlaps the cache misses of many lookups. The lookups
// themselves branch on the entry that they load, and so would miss one at a time.
func (t *idTable) prefetchEntries(hashes []uint64) {
	if len(t.entries) < 1<<15 {
		return
	}
	var sum uint32
	for _, hash := range hashes {
		sum += t.entries[t.firstProbeIndex(computeTag(hash))].id
	}
	runtime.KeepAlive(sum)
}
