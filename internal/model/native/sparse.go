package native

import (
	"cmp"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// A model with a Parts section has sparse tables. Each of their blocks lists the columns of its rows
// between its keys and its weights, and holds one weight for each listed column.

// appendColumns appends the number of entries, and then the gap before each column.
func appendColumns(dst []byte, count int, getColumn func(i int) uint32) []byte {
	dst = appendNumber(dst, count)
	next := uint32(0)
	for i := range count {
		dst = appendNumber(dst, int(getColumn(i)-next))
		next = getColumn(i) + 1
	}
	return dst
}

// readColumns appends to dst the columns that appendColumns wrote, which must be below limit.
func (d *wireDecoder) readColumns(dst []uint32, limit int) []uint32 {
	next := 0
	for range d.readNumber(len(d.rest)) {
		next += d.readNumber(limit) + 1
		dst = append(dst, uint32(next-1))
		if next > limit {
			d.fail()
			break
		}
	}
	return dst
}

func appendLabelParts(dst []byte, parts *model.LabelParts) []byte {
	dst = appendNumber(dst, parts.PartCount())
	for _, list := range parts.ListParts() {
		dst = appendColumns(dst, len(list), func(i int) uint32 { return list[i] })
	}
	return dst
}

func openSparseTables(m *model.Model, src codec.Source, s sections) (err error) {
	d := s.takeDecoder(partsSection)
	partCount, partsOfLabel := d.readNumber(model.MaxLabelParts), make([][]uint32, len(m.Labels))
	for label := range partsOfLabel {
		partsOfLabel[label] = d.readColumns(nil, partCount)
	}
	if !d.isComplete() {
		return codec.NewCorruptError("the label parts are malformed")
	}
	parts := model.NewLabelParts(partsOfLabel, partCount)
	var rows [2]model.SparseRows
	for i, columnCount := range [2]int{parts.ColumnCount(), parts.ColumnCount() * parts.ColumnCount()} {
		if rows[i], err = openTable(src, s.takeDecoder(tableSections[i]), columnCount, true); err != nil {
			return err
		}
	}
	m.SetSparseTables(parts, rows)
	return nil
}

// addSparseRows adds the rows of one part of t that have entries.
func (p *partEncoder) addSparseRows(t *model.SparseTable, part int) error {
	var addErr error
	err := t.ScanEntries(part, func(key []byte, entries []model.Entry) {
		if len(entries) == 0 || addErr != nil {
			return
		}
		p.columns = appendColumns(p.columns, len(entries), func(i int) uint32 { return entries[i].Column })
		for _, e := range entries {
			p.weights = append(p.weights, e.Weight)
		}
		addErr = p.addKey(key)
	})
	return cmp.Or(err, addErr)
}

// blockRows is a decompressed block without its keys.
type blockRows struct {
	weights     sparseBlockWeights
	weightCount int

	// These are set only for a sparse table.
	columns     []uint32 // [weight]
	starts      []int    // [row+1] in columns
	columnBytes []byte
}

// read consumes the rest of one of t's blocks, and reports whether it was well formed.
func (r *blockRows) read(d *wireDecoder, t *storedTable, rowCount int) bool {
	r.weightCount = rowCount * t.width
	if t.isSparse {
		r.columnBytes = d.readCompressed(r.columnBytes, min(maxDecompressedBytes, maxColumnBytes*(maxBlockWeights+t.width)))
		r.columns, r.starts = r.columns[:0], append(r.starts[:0], 0)
		columns := wireDecoder{rest: r.columnBytes}
		for range rowCount {
			r.columns = columns.readColumns(r.columns, t.width)
			r.starts = append(r.starts, len(r.columns))
		}
		if !columns.isComplete() {
			return false
		}
		r.weightCount = len(r.columns)
	}
	return r.weights.read(d, r.weightCount, t.step)
}

// maxColumnBytes bounds the bytes that a weight adds to a block's columns: its gap, and its row's count.
const maxColumnBytes = 5

func (t *storedTable) LookupEntries(key []byte, dst []model.Entry) ([]model.Entry, bool, error) {
	block, cached, i, err := t.findRow(key)
	if cached == nil {
		return dst, false, err
	}
	err = t.decodeRow(block, cached, func(rows *blockRows, scratch *blockCodec) bool {
		columns := rows.columns[rows.starts[i]:rows.starts[i+1]]
		scratch.weights = codec.Resize(scratch.weights, len(columns))
		isValid := rows.weights.scatter(scratch.weights, rows.starts[i], scratch)
		dst = appendEntries(dst, columns, scratch.weights)
		return isValid
	})
	return dst, err == nil, err
}

func (t *storedTable) ScanEntries(part int, visit func(key []byte, entries []model.Entry)) error {
	var entries []model.Entry
	return t.scanRows(part, func(key []byte, columns []uint32, weights []float32) {
		entries = appendEntries(entries[:0], columns, weights)
		visit(key, entries)
	})
}

func appendEntries(dst []model.Entry, columns []uint32, weights []float32) []model.Entry {
	for i, column := range columns {
		dst = append(dst, model.Entry{Column: column, Weight: weights[i]})
	}
	return dst
}
