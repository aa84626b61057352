package weights

import (
	"iter"
	"math/bits"
	"runtime"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/template"
)

// A hashTable maps the hash of a feature to its row of weights, or to 0 if it is absent.
//
// Whether a feature is present is unpredictable, so a probe that branched on it would stall on about
// every second lookup. Here a bucket's four entries are compared without a branch, and the processor
// overlaps the cache misses of many lookups. The high bits of the mixed hash select the bucket. An entry is
// key|row, where key holds the low 63-rowBits bits of the mixed hash. So entry^key is the row on a match,
// and at least 1<<rowBits otherwise. A full bucket, which is rare, overflows into the next.
//
// An absent hash matches an entry of its bucket with probability 2^-(63-rowBits). No input can raise that,
// since template.Hash is random per process.
type hashTable struct {
	buckets []bucket
	rowBits uint
}

type bucket [4]uint64

// newHashTable returns an empty table for up to capacity hashes, with rows in [1, maxRow].
func newHashTable(capacity int, maxRow uint32) hashTable {
	return hashTable{buckets: alloc.Make[bucket](capacity + 1), rowBits: uint(bits.Len32(maxRow))}
}

// insert maps hash to row, which must not be 0, unless hash is present. It returns the row that hash maps to.
func (t *hashTable) insert(hash uint64, row uint32) uint32 {
	for index, key := t.splitHash(hash); ; index = t.nextBucketIndex(index) {
		b := &t.buckets[index]
		if existing := b.matchKey(key); existing>>t.rowBits == 0 {
			return uint32(existing)
		}
		if b[3] == 0 {
			usedCount := b[0]>>63 + b[1]>>63 + b[2]>>63
			b[usedCount] = key | uint64(row)
			return row
		}
	}
}

// withPrefetch yields the locations that are to be inserted. It loads their buckets in groups, to overlap the cache misses.
func (t *hashTable) withPrefetch(locations []featureLocation) iter.Seq2[int, featureLocation] {
	const groupSize = 128 // buckets, which fit in the L1 cache
	return func(yield func(int, featureLocation) bool) {
		for i, location := range locations {
			if i%groupSize == 0 {
				t.prefetchBuckets(locations[i:min(i+groupSize, len(locations))])
			}
			if !yield(i, location) {
				return
			}
		}
	}
}

func (t *hashTable) prefetchBuckets(locations []featureLocation) {
	var sum uint64
	for _, location := range locations {
		index, _ := t.splitHash(location.blockHash)
		sum += t.buckets[index][3]
	}
	runtime.KeepAlive(sum)
}

// splitHash returns a hash's bucket index and its key. Bit 63 of the key distinguishes it from a free entry.
func (t hashTable) splitHash(hash uint64) (index, key uint64) {
	mixed := template.Mix(hash)
	index, _ = bits.Mul64(mixed, uint64(len(t.buckets)))
	return index, mixed<<(t.rowBits&63) | 1<<63
}

func (t *hashTable) nextBucketIndex(index uint64) uint64 { return (index + 1) % uint64(len(t.buckets)) }

// probeBatchSize is the number of concurrent lookups. Their buckets fit in the L1 cache.
const probeBatchSize = 256

// A probeBatch is the scratch space of findAll.
type probeBatch struct{ indexes, keys, lastEntries [probeBatchSize]uint64 }

// findAll sets rows[i] to the row of hashes[i].
func (t *hashTable) findAll(p *probeBatch, hashes []uint64, rows []uint32) {
	for len(hashes) > probeBatchSize {
		t.findBatch(p, hashes[:probeBatchSize], rows)
		hashes, rows = hashes[probeBatchSize:], rows[probeBatchSize:]
	}
	t.findBatch(p, hashes, rows)
}

func (t *hashTable) findBatch(p *probeBatch, hashes []uint64, rows []uint32) {
	buckets, rowLimit := t.buckets, uint64(1)<<t.rowBits
	indexes, keys, lastEntries := p.indexes[:len(hashes)], p.keys[:len(hashes)], p.lastEntries[:len(hashes)]
	table := *t // a copy stays in registers
	for i, hash := range hashes {
		indexes[i], keys[i] = table.splitHash(hash)
	}
	// A loop of nothing but loads keeps the most cache misses in flight.
	for i, index := range indexes {
		lastEntries[i] = buckets[index][3]
	}
	for i, index := range indexes {
		row := buckets[index].matchKey(keys[i])
		if min(lastEntries[i], row) >= rowLimit { // the bucket is full and has no match
			row = t.findInOverflow(index, keys[i])
		}
		if row >= rowLimit {
			row = 0
		}
		rows[i] = uint32(row)
	}
}

// findInOverflow searches the buckets after the full bucket at index.
func (t *hashTable) findInOverflow(index, key uint64) uint64 {
	for t.buckets[index][3] != 0 {
		index = t.nextBucketIndex(index)
		if row := t.buckets[index].matchKey(key); row>>t.rowBits == 0 {
			return row
		}
	}
	return 0
}

// matchKey returns the row of the entry with this key, or a value of at least 1<<rowBits.
func (b *bucket) matchKey(key uint64) uint64 {
	return min(b[0]^key, b[1]^key, b[2]^key, b[3]^key)
}
