package template

import (
	"math"
	"math/bits"
	"slices"

	"example.com/crfkit/internal/alloc"
)

// A CellTable gives each distinct text of each view an id that is exact and holds across batches.
// Training uses it to recognize a feature by the ids of its cells, without building its string.
type CellTable struct {
	set         *Set
	texts       []*Interner   // [view]
	boundaryIDs [][]uint32    // [view][maxRowOffset+distance]
	resultIDs   [][]uint32    // [view][mark] for views with a marker
	noTokenIDs  []uint32      // [view] for views with a selector, which share the texts of their input
	columns     []columnCells // in the order of Frame.sources
}

// columnCells is the part of a CellTable for one source column.
type columnCells struct {
	cells      *Interner // also the texts of the column's plain view, if it has one
	derivedIDs []uint32  // [cell][derived view]
}

// NewCellTable returns a table for the frames of s.
func NewCellTable(s *Set) *CellTable {
	c := &CellTable{set: s, resultIDs: make([][]uint32, len(s.views)), noTokenIDs: make([]uint32, len(s.views))}
	maxOffsets := make([]int, len(s.views)) // [view] the largest |row| of its macros
	for _, t := range s.listTemplates() {
		for _, m := range t.macros {
			maxOffsets[m.view] = max(maxOffsets[m.view], m.row, -m.row)
		}
	}
	var text []byte
	for i, v := range s.views {
		texts := new(Interner)
		if v.hasSelector {
			texts = c.texts[v.input]
			c.noTokenIDs[i] = texts.internCell([]byte(noTokenText))
		}
		for _, result := range v.results {
			c.resultIDs[i] = append(c.resultIDs[i], texts.internCell([]byte(result.text)))
		}
		boundaryIDs := make([]uint32, 2*s.maxRowOffset+1)
		for distance := -maxOffsets[i]; distance <= maxOffsets[i]; distance++ {
			text = s.appendBoundary(text[:0], v, distance)
			boundaryIDs[s.maxRowOffset+distance] = texts.internCell(text)
		}
		c.texts, c.boundaryIDs = append(c.texts, texts), append(c.boundaryIDs, boundaryIDs)
	}
	for _, src := range s.newSources(make([]bool, len(s.views))) {
		cells := new(Interner)
		if src.plainView >= 0 {
			cells = c.texts[src.plainView]
		}
		c.columns = append(c.columns, columnCells{cells: cells})
	}
	return c
}

// TaskCount returns the number of tasks into which Intern is divided.
func (c *CellTable) TaskCount() int { return len(c.columns) + 1 }

// Intern stores in a loaded frame the ids of one task's views. Different tasks may run concurrently.
// All tasks must have run on a frame before a TupleCodec encodes it.
func (c *CellTable) Intern(f *Frame, task int) {
	if task < len(c.columns) {
		c.internColumn(f, f.sources[task], &c.columns[task])
		return
	}
	for v, resultIDs := range c.resultIDs {
		if resultIDs == nil {
			continue
		}
		state := &f.views[v]
		state.ids = alloc.Resize(state.ids, len(state.marks))
		for token, mark := range state.marks {
			state.ids[token] = resultIDs[mark]
		}
		c.selectIDs(f, v)
	}
}

// selectIDs sets the ids of the views with a selector whose input is the given view.
func (c *CellTable) selectIDs(f *Frame, input int) {
	if !c.set.ReadsDocuments() {
		return
	}
	for i, v := range c.set.views {
		if v.hasSelector && v.input == input {
			f.views[i].ids = gatherSelected(f.views[i].ids, f.views[input].ids, f.selections[v.selector], c.noTokenIDs[i])
		}
	}
}

func (c *CellTable) internColumn(f *Frame, src *source, column *columnCells) {
	src.ids = alloc.Resize(src.ids, len(src.digests))
	for token, d := range src.digests {
		src.ids[token] = column.cells.internHashed(f.batch.Cell(token, src.column), d.hash)
	}
	if src.plainView >= 0 {
		f.views[src.plainView].ids = src.ids
		c.selectIDs(f, src.plainView)
	}
	width := len(src.derivedViews)
	var text []byte
	for len(column.derivedIDs) < column.cells.Len()*width {
		cell := column.cells.At(uint32(len(column.derivedIDs) / width))
		for _, v := range src.derivedViews {
			text = appendTransformed(text[:0], cell, c.set.views[v].functions...)
			column.derivedIDs = append(column.derivedIDs, c.texts[v].internCell(text))
		}
	}
	for i, v := range src.derivedViews {
		ids := alloc.Resize(f.views[v].ids, len(src.ids))
		for token, id := range src.ids {
			ids[token] = column.derivedIDs[int(id)*width+i]
		}
		f.views[v].ids = ids
		c.selectIDs(f, v)
	}
}

// MemoryBytes returns the size of the table's arrays.
func (c *CellTable) MemoryBytes() (total int64) {
	for i, texts := range c.texts {
		if !c.set.views[i].hasSelector {
			total += texts.MemoryBytes()
		}
	}
	for _, column := range c.columns {
		total += 4 * int64(cap(column.derivedIDs))
		if !slices.Contains(c.texts, column.cells) {
			total += column.cells.MemoryBytes()
		}
	}
	return total
}

// NoTuple replaces the tuple of a feature whose cell ids do not fit in TupleBits bits.
const NoTuple = math.MaxUint64

// TupleBits is the size of a tuple. The remaining bit is 0.
const TupleBits = 63

// A TupleCodec represents a feature of a list of templates as a tuple: the index of its template in the low
// bits, followed by one field of equal width for the cell id of each macro.
//
// Equal tuples mean equal strings. The converse is false: "a/b"+"c" and "a"+"b/c" are the same feature.
type TupleCodec struct {
	cells     *CellTable
	templates []*Template
	indexes   []uint64 // [template] the first template that differs from it only in its rows
	indexBits int
}

// NewTupleCodec returns a codec for some templates of the table's Set.
func (c *CellTable) NewTupleCodec(templates []*Template) *TupleCodec {
	codec := &TupleCodec{cells: c, templates: templates, indexBits: bits.Len(uint(len(templates) - 1))}
	for _, t := range templates {
		index := slices.IndexFunc(templates, func(other *Template) bool {
			return t.prefix == other.prefix &&
				slices.EqualFunc(t.macros, other.macros, func(a, b macro) bool { return a.view == b.view && a.after == b.after })
		})
		codec.indexes = append(codec.indexes, uint64(index))
	}
	return codec
}

// fieldLayout returns the width of the fields of t's tuples, and the largest id that fits in one.
func (c *TupleCodec) fieldLayout(t *Template) (fieldBits int, maxID uint64) {
	fieldBits = (TupleBits - c.indexBits) / max(len(t.macros), 1)
	return fieldBits, 1<<fieldBits - 1
}

// Encode sets dst[token] to the tuple of template number index, or to NoTuple, for every token of the frame's batch.
// lookahead is as in Frame.ComputeHashesWithLookahead.
func (c *TupleCodec) Encode(f *Frame, index, lookahead int, dst []uint64) {
	t := c.templates[index]
	dst = dst[:f.batch.TokenCount()+lookahead*f.batch.Len()]
	fill(dst, c.indexes[index])
	fieldBits, maxID := c.fieldLayout(t)
	for i := range t.macros {
		m, shift := &t.macros[i], c.indexBits+i*fieldBits
		applyMacro(f, m, lookahead, dst, f.views[m.view].ids, c.cells.boundaryIDs[m.view], func(tuples []uint64, ids []uint32) {
			for i, id := range ids[:len(tuples)] {
				overflowMask := uint64(int64(maxID-uint64(id)) >> 63) // NoTuple if id > maxID, else 0
				tuples[i] |= uint64(id)<<(shift&63) | overflowMask
			}
		})
	}
}

// AppendKey appends the string of the feature with the given tuple, which must not be NoTuple.
func (c *TupleCodec) AppendKey(dst []byte, tuple uint64) []byte {
	t := c.templates[tuple&(1<<c.indexBits-1)]
	tuple >>= c.indexBits
	fieldBits, maxID := c.fieldLayout(t)
	dst = append(dst, t.prefix.text...)
	for i := range t.macros {
		m := &t.macros[i]
		dst = append(dst, c.cells.texts[m.view].At(uint32(tuple&maxID))...)
		dst = append(dst, m.after.text...)
		tuple >>= fieldBits
	}
	return dst
}
