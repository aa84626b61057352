package lexicon

import (
	"sync"
	"sync/atomic"
)

// indexBytesPerBinarySearch is the approximate number of list bytes that can be indexed in the time of one binary search.
const indexBytesPerBinarySearch = 256

// A lazyIndex is a hash table over sorted entries. It is built once the binary searches that it replaces have cost as
// much as the build, so a short input never waits for a long list to be indexed.
type lazyIndex[T any] struct {
	table             atomic.Pointer[T]
	buildOnce         sync.Once
	binarySearchCount atomic.Int64
}

// getTable returns the table, or nil if the caller should use binary search.
func (x *lazyIndex[T]) getTable(entries []byte, build func(entries []byte) *T) *T {
	table := x.table.Load()
	if table == nil && x.binarySearchCount.Add(1) > int64(len(entries)/indexBytesPerBinarySearch) {
		x.buildOnce.Do(func() { x.table.Store(build(entries)) })
		table = x.table.Load()
	}
	return table
}
