package weights

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

func buildHashTable(hashes []uint64, step int) hashTable {
	table := newHashTable(len(hashes), uint32(len(hashes)*step))
	for i, hash := range hashes {
		table.insert(hash, uint32((i+1)*step))
	}
	return table
}

func TestHashTableFindsInsertedRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hashes := rapid.SliceOfNDistinct(rapid.Uint64(), 0, 600, rapid.ID).Draw(t, "hashes")
		storedCount := rapid.IntRange(0, len(hashes)).Draw(t, "stored")
		step := rapid.IntRange(1, 50).Draw(t, "step")
		table := buildHashTable(hashes[:storedCount], step)
		rows := make([]uint32, len(hashes))
		table.findAll(new(probeBatch), hashes, rows)
		for i := range hashes {
			expected := 0
			if i < storedCount {
				expected = (i + 1) * step
			}
			if int(rows[i]) != expected {
				t.Fatalf("hash %d has row %d, expected %d", i, rows[i], expected)
			}
		}
	})
}

func TestHashTableOverflowWrapsAround(t *testing.T) {
	const count = 11
	empty := newHashTable(count, count)
	var lastBucketHashes []uint64
	for hash := uint64(1); len(lastBucketHashes) <= count; hash++ {
		if index, _ := empty.splitHash(hash); int(index) == len(empty.buckets)-1 {
			lastBucketHashes = append(lastBucketHashes, hash)
		}
	}
	table := buildHashTable(lastBucketHashes[:count], 1)
	rows := make([]uint32, len(lastBucketHashes))
	table.findAll(new(probeBatch), lastBucketHashes, rows)
	if row := table.insert(lastBucketHashes[count-1], 1); row != count {
		t.Errorf("a reinserted hash has row %d, expected %d", row, count)
	}
	if got, expected := fmt.Sprint(rows), "[1 2 3 4 5 6 7 8 9 10 11 0]"; got != expected {
		t.Errorf("rows %s, expected %s", got, expected)
	}
}
