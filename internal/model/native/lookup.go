package native

import (
	"bytes"
	"sort"
	"sync"

	"example.com/crfkit/internal/alloc"
)

// A cachedBlock has its keys decompressed. Weights that are not packed are decompressed when a key is first found.
type cachedBlock struct {
	keys   []byte
	packed packedRows
	rows   func() *blockRows // nil if the rows are packed; returns nil if they are malformed
}

func (t *storedTable) Lookup(key []byte, row []float32) (bool, error) {
	block, cached, i, err := t.findRow(key)
	if cached == nil {
		return false, err
	}
	if cached.rows != nil {
		err = t.decodeRow(block, cached, func(rows *blockRows, scratch *blockCodec) bool {
			return rows.weights.scatter(row[:t.width], i*t.width, scratch)
		})
	} else if rows := cached.packed; !rows.skipRows(i) || !rows.readRow(row[:t.width]) {
		err = t.newMalformedBlockError(block)
	}
	return err == nil, err
}

// findRow returns the block of key, and its index there. cached is nil if the table lacks key, or on an error.
func (t *storedTable) findRow(key []byte) (block int, cached *cachedBlock, index int, err error) {
	block = sort.Search(len(t.blocks), func(i int) bool { return bytes.Compare(t.blocks[i].firstKey, key) > 0 }) - 1
	if block < 0 {
		return 0, nil, 0, nil
	}
	if cached, err = t.loadBlock(block); err != nil {
		return 0, nil, 0, err
	}
	switch index = findKey(key, t.blocks[block].firstKey, cached.keys); {
	case index < 0:
		return 0, nil, 0, nil
	case index >= t.blocks[block].rowCount:
		return 0, nil, 0, t.newMalformedBlockError(block)
	}
	return block, cached, index, nil
}

// decodeRow calls decode, which reports whether its row is well formed, for a block that is not packed.
func (t *storedTable) decodeRow(block int, cached *cachedBlock, decode func(rows *blockRows, scratch *blockCodec) bool) error {
	scratch := codecPool.Get().(*blockCodec)
	defer codecPool.Put(scratch)
	if rows := cached.rows(); rows == nil || !decode(rows, scratch) {
		return t.newMalformedBlockError(block)
	}
	return nil
}

func (t *storedTable) loadBlock(block int) (*cachedBlock, error) {
	if c := t.cache[block].Load(); c != nil {
		return c, nil
	}
	b := &t.blocks[block]
	data, err := t.readBlock(block)
	if err != nil {
		return nil, t.src.AddLocation(err)
	}
	d := wireDecoder{rest: data}
	c := &cachedBlock{keys: d.viewCompressed(new([]byte), maxDecompressedBytes)}
	if d.failed {
		return nil, t.newMalformedBlockError(block)
	}
	var isPacked bool
	if c.packed, isPacked = t.openPackedRows(d); !isPacked {
		c.rows = t.deferDecompression(d, b.rowCount)
	}
	t.cache[block].Store(c)
	return c, nil
}

// readBlock returns a block's bytes, with wordSlack spare capacity. Once lookups have read a sixteenth of
// the blocks, they will likely need most. It then reads whole parts, which takes far fewer system calls.
func (t *storedTable) readBlock(block int) ([]byte, error) {
	e := t.blocks[block].extent
	if t.readCount.Add(1) <= int64(len(t.blocks)/16+blocksPerPart) {
		return e.read(t.src, t.arena.allocate(int(e.size)))
	}
	part := &t.parts[block/blocksPerPart]
	start, size := t.locatePart(block / blocksPerPart)
	part.once.Do(func() { part.data, part.err = t.src.ReadAt(t.arena.allocate(int(size)), start, size) })
	if part.err != nil {
		return nil, part.err
	}
	data := part.data[e.offset-start:][:e.size]
	return data, e.verify(data)
}

// A cachedPart is the unverified bytes of a part's blocks.
type cachedPart struct {
	once sync.Once
	data []byte
	err  error
}

func (t *storedTable) deferDecompression(d wireDecoder, rowCount int) func() *blockRows {
	return sync.OnceValue(func() *blockRows {
		if rows := new(blockRows); rows.read(&d, t, rowCount) {
			return rows
		}
		return nil
	})
}

// A blockArena allocates the buffers of cached blocks. Faulting in their pages would
// take longer than reading them, so past the first sentences it uses huge pages.
type blockArena struct {
	mutex          sync.Mutex
	free           []byte
	allocatedBytes int
}

// allocate returns a buffer with wordSlack spare capacity, which no other buffer overlaps.
func (a *blockArena) allocate(size int) []byte {
	const maxSmallPageBytes, chunkBytes = 256 << 10, 2 << 20
	a.mutex.Lock()
	defer a.mutex.Unlock()
	size += wordSlack
	a.allocatedBytes += size
	if a.allocatedBytes <= maxSmallPageBytes || size > chunkBytes/8 {
		return make([]byte, size)
	}
	if size > len(a.free) {
		a.free = alloc.Make[byte](chunkBytes)
	}
	buffer := a.free[:size:size]
	a.free = a.free[size:]
	return buffer
}
