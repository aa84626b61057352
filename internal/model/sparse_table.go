package model

import (
	"cmp"

	"example.com/crfkit/internal/vec"
)

// An Entry is one weight of a sparse row. In a unigram row, Column is a column of the model's [LabelParts].
// In a bigram row it is previous*ColumnCount()+current, for two such columns.
type Entry struct {
	Column uint32
	Weight float32
}

// SparseRows maps features to their entries, in ascending order of column. Its methods are those of [Table].
type SparseRows interface {
	Len() int
	PartCount() int
	PartStart(part int) int
	// LookupEntries appends the entries of key to dst, and reports whether the key is present.
	LookupEntries(key []byte, dst []Entry) ([]Entry, bool, error)
	ScanEntries(part int, visit func(key []byte, entries []Entry)) error
}

// A SparseTable is a Table that stores sparse rows over labels and their parts. Lookup and Scan
// expand a row to one weight for each label, or pair of labels, so every reader of a Table can read it.
type SparseTable struct {
	SparseRows
	LabelParts *LabelParts
	IsBigram   bool
}

// Width returns the length of an expanded row.
func (t *SparseTable) Width() int { return t.countCells(t.LabelParts.LabelCount()) }

// ColumnCount returns the bound on the columns of the entries.
func (t *SparseTable) ColumnCount() int { return t.countCells(t.LabelParts.ColumnCount()) }

func (t *SparseTable) countCells(side int) int {
	if t.IsBigram {
		return side * side
	}
	return side
}

// SampleKeys implements KeySampler.
func (t *SparseTable) SampleKeys(visit func(key []byte)) {
	if sampler, ok := t.SparseRows.(KeySampler); ok {
		sampler.SampleKeys(visit)
	}
}

func (t *SparseTable) Lookup(key []byte, row []float32) (bool, error) {
	entries, found, err := t.LookupEntries(key, nil)
	if found {
		t.expandRow(row[:t.Width()], entries)
	}
	return found, err
}

func (t *SparseTable) Scan(part int, visit func(key []byte, row []float32)) error {
	row := make([]float32, t.Width())
	return t.ScanEntries(part, func(key []byte, entries []Entry) {
		t.expandRow(row, entries)
		visit(key, row)
	})
}

// ForEachRow is ForEachFeature without the expansion.
func (t *SparseTable) ForEachRow(visit func(key []byte, entries []Entry)) error {
	for part := range t.PartCount() {
		if err := t.ScanEntries(part, visit); err != nil {
			return err
		}
	}
	return nil
}

func (t *SparseTable) expandRow(row []float32, entries []Entry) {
	clear(row)
	parts := t.LabelParts
	if !t.IsBigram {
		for _, e := range entries {
			parts.AddWeight(row, e.Column, e.Weight)
		}
		return
	}
	// The current label's columns are expanded first, and then the rows of the previous label's parts are added.
	labelCount, columnCount := parts.LabelCount(), uint32(parts.ColumnCount())
	partRows := make([]float32, parts.PartCount()*labelCount)
	for _, e := range entries {
		if previous := int(e.Column / columnCount); previous < labelCount {
			parts.AddWeight(row[previous*labelCount:], e.Column%columnCount, e.Weight)
		} else {
			parts.AddWeight(partRows[(previous-labelCount)*labelCount:], e.Column%columnCount, e.Weight)
		}
	}
	for previous, previousParts := range parts.ListParts() {
		scores := row[previous*labelCount:][:labelCount]
		for _, part := range previousParts {
			vec.AddScaled(scores, scores, 1, partRows[int(part)*labelCount:])
		}
	}
}

// memoryRows is SparseRows whose keys are in memory.
type memoryRows struct {
	*keyIndex
	appendEntries func(dst []Entry, i int) []Entry
}

// NewSparseRows is NewTable for rows whose entries appendEntries(dst, i) appends to dst.
func NewSparseRows(keys *Keys, appendEntries func(dst []Entry, i int) []Entry) SparseRows {
	return memoryRows{newKeyIndex(keys, MaxPartRows), appendEntries}
}

func (r memoryRows) LookupEntries(key []byte, dst []Entry) ([]Entry, bool, error) {
	i, found := r.findKey(key)
	if found {
		dst = r.appendEntries(dst, i)
	}
	return dst, found, nil
}

func (r memoryRows) ScanEntries(part int, visit func(key []byte, entries []Entry)) error {
	var entries []Entry
	for _, i := range r.listPart(part) {
		entries = r.appendEntries(entries[:0], int(i))
		visit(r.keys.At(int(i)), entries)
	}
	return nil
}

// GetLabelParts returns the parts of a model whose tables are sparse, and otherwise nil.
func (m *Model) GetLabelParts() *LabelParts {
	unigrams, areUnigramsSparse := m.Unigrams.(*SparseTable)
	if _, areBigramsSparse := m.Bigrams.(*SparseTable); areUnigramsSparse && areBigramsSparse {
		return unigrams.LabelParts
	}
	return nil
}

// CountStoredWeights returns the number of entries in a sparse model, which it reads whole, and otherwise WeightCount.
func (m *Model) CountStoredWeights() (count int64, err error) {
	if m.GetLabelParts() == nil {
		return m.WeightCount(), nil
	}
	for _, t := range m.Tables() {
		err = cmp.Or(err, t.(*SparseTable).ForEachRow(func(_ []byte, entries []Entry) { count += int64(len(entries)) }))
	}
	return count, err
}

// SetSparseTables sets Unigrams and Bigrams to tables of the given rows.
func (m *Model) SetSparseTables(parts *LabelParts, rows [2]SparseRows) {
	m.Unigrams = &SparseTable{SparseRows: rows[0], LabelParts: parts}
	m.Bigrams = &SparseTable{SparseRows: rows[1], LabelParts: parts, IsBigram: true}
}

// ViewAsSparse returns a unigram table itself if it is sparse, and otherwise a view of its nonzero weights, without label parts.
func ViewAsSparse(t Table) *SparseTable {
	if sparse, isSparse := t.(*SparseTable); isSparse {
		return sparse
	}
	return &SparseTable{SparseRows: nonzeroRows{t}, LabelParts: NewLabelParts(make([][]uint32, t.Width()), 0)}
}

// nonzeroRows is the SparseRows of a dense table.
type nonzeroRows struct{ Table }

func (r nonzeroRows) LookupEntries(key []byte, dst []Entry) ([]Entry, bool, error) {
	row := make([]float32, r.Width())
	found, err := r.Lookup(key, row)
	return appendNonzeros(dst, row), found, err
}

func (r nonzeroRows) ScanEntries(part int, visit func(key []byte, entries []Entry)) error {
	var entries []Entry
	return r.Scan(part, func(key []byte, row []float32) {
		entries = appendNonzeros(entries[:0], row)
		visit(key, entries)
	})
}

func appendNonzeros(dst []Entry, row []float32) []Entry {
	for column, weight := range row {
		if weight != 0 {
			dst = append(dst, Entry{uint32(column), weight})
		}
	}
	return dst
}
