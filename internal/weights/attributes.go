package weights

import (
	"hash/maphash"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/vec"
)

// attributeSeed is random in each process, like the base of template.Hash.
var attributeSeed = maphash.MakeSeed()

// hashAttribute is faster than template.Hash, whose composition an attribute does not need.
func hashAttribute(name []byte) uint64 { return maphash.Bytes(attributeSeed, name) }

// findAttributes is Find for attribute lists. Each cell is a slot, so that the batch's arrays serve
// as the slots' own. The label, and an attribute with the value 0, get the row of zeros.
func (f *Finder) findAttributes(b *corpus.Batch, tokenCount int) error {
	cellCount := int(b.Rows[tokenCount])
	if err := f.selectLookup(cellCount - tokenCount); err != nil {
		return err
	}
	f.Slots = vec.Slots{IDs: alloc.Resize(f.Slots.IDs, cellCount), Starts: b.Rows[:tokenCount+1], Count: cellCount / tokenCount}
	if len(b.Values) > 0 {
		f.Slots.Values = b.Values
	}
	f.cells = f.cells[:0]
	for token, end := range b.Rows[1 : tokenCount+1] {
		for cell := b.Rows[token]; cell < end-1; cell++ {
			if b.Value(int(cell)) != 0 {
				f.cells = append(f.cells, cell)
			}
		}
	}
	clear(f.Slots.IDs)
	var err error
	f.Rows, err = f.lookup.findCellRows(f.Slots.IDs, b, f.cells)
	return err
}

func (l *loadedLookup) findCellRows(rows []uint32, b *corpus.Batch, cells []uint32) (Rows, error) {
	l.hashes, l.blockRows = alloc.Resize(l.hashes, len(cells)), alloc.Resize(l.blockRows, len(cells))
	for i, cell := range cells {
		l.hashes[i] = hashAttribute(b.Bytes(b.Cells[cell]))
	}
	l.table.blockRows.findAll(&l.probes, l.hashes, l.blockRows)
	for i, cell := range cells {
		rows[cell] = l.blockRows[i]
	}
	return l.table.rows, nil
}

func (l *lazyLookup) findCellRows(rows []uint32, b *corpus.Batch, cells []uint32) (_ Rows, err error) {
	scratch := &l.scratch[0]
	for _, cell := range cells {
		name := b.Bytes(b.Cells[cell])
		hash := hashAttribute(name)
		row, isCached := l.rowCache[0][hash]
		if !isCached {
			if row, err = l.readFeature(scratch, name); err != nil {
				return Rows{}, err
			}
			l.rowCache[0][hash] = row
		}
		rows[cell] = row
	}
	return l.rows, nil
}
