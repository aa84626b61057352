package weights

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// minSparseLabels is the label count from which even a dense model's rows are held as sparseRows.
// Under an L1 penalty, or with only observed pairs, most of their weights are zero.
const minSparseLabels = 128

// maxExpandedLabels is the label count up to which a sparse model's rows are expanded to dense ones,
// which then take at most two cache lines and are faster to add.
const maxExpandedLabels = 32

// sparseRows holds unigram features' weights over the columns of model.LabelParts. A row is a list of its nonzero
// weights, or dense where that is faster to add. A dense row has 16-bit weights if that changes none of them,
// and then only the columns of the parts if it has no others.
type sparseRows struct {
	spans           []rowSpan // [row]; row 0 is empty
	layout          columnLayout
	hasLabelWeights bool // some row has a weight in a label's column

	entries []model.Entry
	dense   []float32
	compact [2][]vec.BFloat16 // [columnRange]
}

// A columnRange is the columns that a dense row holds.
type columnRange int32

const allColumns, partColumns columnRange = 0, 1

// A columnLayout gives the first column and the padded column count of each columnRange.
type columnLayout [2]struct{ first, width int }

// countPaddedColumns returns the length of an array that holds both ranges.
func (l *columnLayout) countPaddedColumns() int {
	return max(l[allColumns].width, l[partColumns].first+l[partColumns].width)
}

// A rowSpan locates a row.
type rowSpan struct {
	index      uint32 // of its first entry, or of the row in dense or compact
	entryCount int32  // or denseSpan, or compactSpan minus the row's columnRange
}

const denseSpan, compactSpan = -1, -2

// getColumnRange returns the range of a compact row, and a negative value for any other.
func (s rowSpan) getColumnRange() columnRange { return columnRange(compactSpan - s.entryCount) }

// compactColumnsPerEntry is the number of 16-bit weights that vector code adds in the time of one entry.
const compactColumnsPerEntry = 12

// appendRow stores a row's weights, and returns its span.
func (r *sparseRows) appendRow(entries []model.Entry) rowSpan {
	needs32Bits := func(e model.Entry) bool { return uint16(math.Float32bits(e.Weight)) != 0 }
	columns := partColumns
	if len(entries) > 0 && int(entries[0].Column) < r.layout[partColumns].first {
		columns, r.hasLabelWeights = allColumns, true
	}
	switch first, width := r.layout[columns].first, r.layout[columns].width; {
	case len(entries)*compactColumnsPerEntry > width && !slices.ContainsFunc(entries, needs32Bits):
		offset := len(r.compact[columns])
		r.compact[columns] = append(r.compact[columns], make([]vec.BFloat16, width)...)
		for _, e := range entries {
			r.compact[columns][offset+int(e.Column)-first] = vec.BFloat16(math.Float32bits(e.Weight) >> 16)
		}
		return rowSpan{uint32(offset / width), compactSpan - int32(columns)}
	case columns == allColumns && lattice.IsDenseFaster(len(entries), width):
		offset := len(r.dense)
		r.dense = append(r.dense, make([]float32, width)...)
		for _, e := range entries {
			r.dense[offset+int(e.Column)] = e.Weight
		}
		return rowSpan{uint32(offset / width), denseSpan}
	}
	r.entries = append(r.entries, entries...)
	return rowSpan{uint32(len(r.entries) - len(entries)), int32(len(entries))}
}

func (r *sparseRows) countBytes() int64 {
	return 8*int64(len(r.entries)) + 4*int64(len(r.dense)) + 2*int64(len(r.compact[allColumns])+len(r.compact[partColumns]))
}

// addRow adds value times a row to the padded columns.
func (r *sparseRows) addRow(columns []float32, span rowSpan, value float32) {
	switch columnRange := span.getColumnRange(); {
	case span.entryCount >= 0:
		for _, e := range r.entries[span.index:][:span.entryCount] {
			columns[e.Column] += value * e.Weight
		}
	case span.entryCount == denseSpan:
		columns = r.sliceColumns(columns, allColumns)
		vec.AddScaled(columns, columns, value, r.dense[int(span.index)*len(columns):])
	default:
		columns = r.sliceColumns(columns, columnRange)
		vec.AddScaledBFloat16(columns, columns, value, r.compact[columnRange][int(span.index)*len(columns):])
	}
}

func (r *sparseRows) sliceColumns(columns []float32, which columnRange) []float32 {
	return columns[r.layout[which].first:][:r.layout[which].width]
}

// expandRow returns the weight that a row gives each label.
func (r *sparseRows) expandRow(row uint32, parts *model.LabelParts) []float32 {
	columns, weights := make([]float32, r.layout.countPaddedColumns()), make([]float32, parts.LabelCount())
	r.addRow(columns, r.spans[row], 1)
	for column, weight := range columns[:parts.ColumnCount()] {
		parts.AddWeight(weights, uint32(column), weight)
	}
	return weights
}

func (s *Store) newSparseRows() *sparseRows {
	parts := s.sparse.LabelParts
	return &sparseRows{spans: make([]rowSpan, 1), layout: columnLayout{
		allColumns:  {0, lattice.PadColumns(parts.ColumnCount())},
		partColumns: {parts.LabelCount(), lattice.PadColumns(parts.PartCount())},
	}}
}

// fillSparseTable is fillTable for a store with sparseRows.
func (s *Store) fillSparseTable(table *loadedTable, threads int) error {
	featureCount, partCount := s.sparse.Len(), s.sparse.PartCount()
	if err := checkLoadMemory(int64(featureCount) * (indexBytesPerFeature + 3*8)); err != nil { // and its spans
		return err
	}
	rows, locations := s.newSparseRows(), alloc.Make[featureLocation](featureCount)
	errs, parts, scratch := make([]error, partCount), make([]sparseRows, partCount), make([]sparseRows, parallel.WorkerCount(threads))
	parallel.For(threads, partCount, func(worker, part int) {
		first, locator, old := s.sparse.PartStart(part), s.newBlockLocator(), scratch[worker]
		r := sparseRows{layout: rows.layout, entries: old.entries[:0], dense: old.dense[:0], compact: [2][]vec.BFloat16{old.compact[0][:0], old.compact[1][:0]}}
		err := s.sparse.ScanEntries(part, func(key []byte, entries []model.Entry) {
			locations[first+len(r.spans)] = locator.locateFeature(key)
			r.spans = append(r.spans, r.appendRow(entries))
		})
		// The size of the weights is known only as they are read.
		if errs[part] = cmp.Or(err, checkLoadMemory(r.countBytes())); errs[part] == nil {
			parts[part] = sparseRows{r.spans, r.layout, r.hasLabelWeights, slices.Clone(r.entries), slices.Clone(r.dense), [2][]vec.BFloat16{slices.Clone(r.compact[0]), slices.Clone(r.compact[1])}}
		}
		scratch[worker] = r
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	blockRows, rowCount, err := s.assignRows(locations)
	if err != nil {
		return err
	}
	rows.spans = alloc.Make[rowSpan](rowCount)
	table.blockRows, table.rows.sparse = blockRows, rows
	return rows.moveParts(parts, locations, threads)
}

// moveParts concatenates the weights of parts into r, and sets the span of each one's features at its location.
func (r *sparseRows) moveParts(parts []sparseRows, locations []featureLocation, threads int) error {
	type offsets struct {
		feature, entry, dense int
		compact               [2]int
	}
	var end offsets
	starts := make([]offsets, len(parts))
	for i, p := range parts {
		starts[i] = end
		end = offsets{end.feature + len(p.spans), end.entry + len(p.entries), end.dense + len(p.dense), [2]int{end.compact[0] + len(p.compact[0]), end.compact[1] + len(p.compact[1])}}
		r.hasLabelWeights = r.hasLabelWeights || p.hasLabelWeights
	}
	if int64(end.entry) > math.MaxUint32 {
		return errors.New("the model has more than 2³² weights in sparse rows")
	}
	r.entries, r.dense = alloc.Make[model.Entry](end.entry), alloc.MakeFloats(end.dense)
	r.compact = [2][]vec.BFloat16{alloc.Make[vec.BFloat16](end.compact[0]), alloc.Make[vec.BFloat16](end.compact[1])}
	// Each task takes consecutive parts, so that two threads seldom wait for the same huge page.
	taskCount := parallel.WorkerCount(threads)
	parallel.For(threads, taskCount, func(_, task int) {
		for i := task * len(parts) / taskCount; i < (task+1)*len(parts)/taskCount; i++ {
			p, start := &parts[i], starts[i]
			for k, span := range p.spans {
				switch which := span.getColumnRange(); {
				case which >= 0:
					span.index += uint32(start.compact[which] / r.layout[which].width)
				case span.entryCount == denseSpan:
					span.index += uint32(start.dense / r.layout[allColumns].width)
				default:
					span.index += uint32(start.entry)
				}
				r.spans[locations[start.feature+k].row] = span
			}
			moveArray(r.entries[start.entry:], p.entries)
			moveArray(r.dense[start.dense:], p.dense)
			for which, offset := range start.compact {
				moveArray(r.compact[which][offset:], p.compact[which])
			}
		}
	})
	return nil
}

// moveArray copies src to dst, and releases src.
func moveArray[T any](dst, src []T) {
	copy(dst, src)
	alloc.Release(src)
}

// readSparseFeature is readFeature for a store with sparseRows.
func (l *lazyLookup) readSparseFeature(s *lazyScratch, key []byte) (row uint32, err error) {
	var isFound bool
	if s.entries, isFound, err = l.store.sparse.LookupEntries(key, s.entries[:0]); !isFound || err != nil {
		return 0, err
	}
	l.rowsMutex.Lock()
	defer l.rowsMutex.Unlock()
	rows := l.rows.sparse
	rows.spans = append(rows.spans, rows.appendRow(s.entries))
	return uint32(len(rows.spans) - 1), nil
}
