package template

import (
	"encoding/binary"
	"unicode/utf8"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/option"
)

// A viewCache is emptied before a batch if it has reached one of these sizes.
const (
	maxCachedCells   = 1 << 17
	maxCachedDigests = 1 << 20
	maxCachedBytes   = 1 << 23
)

// A viewCache holds, for each distinct cell of a column, the results of the column's derived views.
type viewCache struct {
	cells       Interner
	cellDigests []digest    // [cell]
	digests     []digest    // [cell][derived view]
	shortCells  []shortCell // a direct-mapped shortcut to cells; nil while they are few
	texts       textList    // [cell][derived view that a marker reads]

	listFlags   map[int][]lexicon.TokenFlags // [view with a marker][cell]
	occurrences occurrenceIndex
	wordIDs     []uint32 // [cell] 1 + its latest id in WordFrames.Keys, or 0
}

// getListFlags returns the markerInput.listFlags of a view with a marker, which has an element for each cell.
func (c *viewCache) getListFlags(view int) []lexicon.TokenFlags {
	if c.listFlags == nil {
		c.listFlags = map[int][]lexicon.TokenFlags{}
	}
	c.listFlags[view] = append(c.listFlags[view], make([]lexicon.TokenFlags, c.cells.Len()-len(c.listFlags[view]))...)
	return c.listFlags[view]
}

func (c *viewCache) isFull() bool {
	return c.cells.Len() >= maxCachedCells || len(c.digests) >= maxCachedDigests ||
		len(c.cells.texts.bytes)+len(c.texts.bytes) >= maxCachedBytes
}

func (c *viewCache) reset() {
	c.cells.reset()
	c.cellDigests = c.cellDigests[:0]
	c.digests = c.digests[:0]
	clear(c.shortCells)
	c.texts.reset()
	clear(c.listFlags)
	c.occurrences.reset()
	c.wordIDs = c.wordIDs[:0]
}

// A shortCell maps a cell of at most seven bytes to its id without hashing or comparing its text.
type shortCell struct {
	key uint64 // 0 in a free entry
	id  uint32
}

const (
	shortCellBits       = 14
	minCellsForShortcut = 1 << 9 // with fewer, faulting in the table costs more than it saves
)

// packShortCell returns a cell's bytes followed by a set bit, or 0 if it is long or near the end of text.
func packShortCell(text []byte, cell corpus.Span) uint64 {
	size := cell.End - cell.Start
	if size > 7 || int(cell.Start)+8 > len(text) {
		return 0
	}
	endBit := uint64(1) << (8 * size & 63)
	return binary.LittleEndian.Uint64(text[cell.Start:])&(endBit-1) | endBit
}

// deriveViews fills the source's digests and derived views. It applies their functions only to cells that are not cached.
func (f *Frame) deriveViews(src *source) (badToken int, err error) {
	if badToken, err = f.internCells(src); err != nil {
		return badToken, err
	}
	gatherDigests(src.digests, src.cache.cellDigests, src.cachedCells, 1)
	for i, v := range src.derivedViews {
		f.views[v].digests = alloc.Resize(f.views[v].digests, len(src.digests))
		gatherDigests(f.views[v].digests, src.cache.digests[min(i, len(src.cache.digests)):], src.cachedCells, len(src.derivedViews))
	}
	return 0, nil
}

func gatherDigests(dst, digests []digest, cells []uint32, step int) {
	for token, cell := range cells[:len(dst)] {
		dst[token] = digests[int(cell)*step]
	}
}

// internCells sets src.cachedCells, and adds the new cells to the cache.
func (f *Frame) internCells(src *source) (badToken int, err error) {
	b, cache := f.batch, &src.cache
	if cache.isFull() || f.seesCellsOnce {
		cache.reset()
	}
	if cache.shortCells == nil && cache.cells.Len() >= minCellsForShortcut {
		cache.shortCells = make([]shortCell, 1<<shortCellBits)
	}
	src.cachedCells = alloc.Resize(src.cachedCells, b.TokenCount())
	ids, shortCells := src.cachedCells, cache.shortCells
	for token, firstCell := range b.Rows[:len(ids)] {
		span := b.Cells[int(firstCell)+src.column]
		key := packShortCell(b.Text, span)
		index := key * 0x9e3779b97f4a7c15 >> (64 - shortCellBits)
		hasShortcut := key != 0 && index < uint64(len(shortCells))
		if hasShortcut && shortCells[index].key == key {
			ids[token] = shortCells[index].id
			continue
		}
		var isValid bool
		if ids[token], isValid = f.internCell(src, b.Bytes(span)); !isValid {
			return token, b.Errorf(token, "%w", option.Errorf("column %d is not UTF-8, which the templates' functions need: name the encoding with %s", src.column, option.Encoding))
		}
		if hasShortcut {
			shortCells[index] = shortCell{key, ids[token]}
		}
	}
	return 0, nil
}

// internCell returns the id of a cell in the source's cache. For a new one it appends the results of the derived views.
func (f *Frame) internCell(src *source, text []byte) (id uint32, isValid bool) {
	cache, cellDigest := &src.cache, newDigest(text)
	if id = cache.cells.internHashed(text, cellDigest.hash); int(id) < len(cache.cellDigests) {
		return id, true
	}
	if f.set.Dialect == Native && !utf8.Valid(text) {
		cache.reset() // the cell has an id and no results
		return 0, false
	}
	cache.cellDigests = append(cache.cellDigests, cellDigest)
	var firstKey string // of the function whose result is in f.firstResult. Consecutive views often start with the same one.
	for _, i := range src.derivedViews {
		v := f.set.views[i]
		if first := v.functions[0]; first.canonicalKey != firstKey {
			f.firstResult, firstKey = first.apply(f.firstResult[:0], text), first.canonicalKey
		}
		f.scratch = appendTransformed(f.scratch[:0], f.firstResult, v.functions[1:]...)
		cache.digests = append(cache.digests, newDigest(f.scratch))
		if v.isMarkerInput {
			cache.texts.add(f.scratch)
		}
	}
	return id, true
}
