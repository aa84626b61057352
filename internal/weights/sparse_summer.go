package weights

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// A sparseSummer is one goroutine's workspace for summing sparseRows.
type sparseSummer struct {
	scorer *lattice.ColumnScorer // nil until it is needed

	rows           *sparseRows
	slots          *vec.Slots
	spans          []rowSpan   // [slot]
	compactIndexes [2][]uint32 // [columnRange] of one token
	columns        []float32   // of one token, in sumParts
}

func (s *Store) newColumnScorer() *lattice.ColumnScorer {
	return lattice.NewColumnScorer(s.sparse.LabelParts.ListParts(), s.sparse.LabelParts.PartCount())
}

// load selects the tokens to sum.
func (s *sparseSummer) load(rows *sparseRows, slots *vec.Slots) {
	s.rows, s.slots, s.spans = rows, slots, alloc.Resize(s.spans, len(slots.IDs))
	// A loop of nothing but loads keeps the most cache misses in flight.
	for slot, row := range slots.IDs {
		s.spans[slot] = rows.spans[row]
	}
}

// addWeights adds a token's rows to columns, and prefetches those of the next token.
func (s *sparseSummer) addWeights(token int, columns []float32) {
	rows, slots := s.rows, s.slots
	from, to := slots.GetRange(token)
	next := from + max(slots.Step, to-from)
	for _, span := range s.spans[min(next, len(s.spans)):min(next+to-from, len(s.spans))] {
		rows.prefetch(span)
	}
	for i, span := range s.spans[from:to] {
		value := slots.GetValue(from + i)
		if which := span.getColumnRange(); which >= 0 && value == 1 {
			s.compactIndexes[which] = append(s.compactIndexes[which], span.index)
		} else if span.entryCount != 0 {
			rows.addRow(columns, span, value)
		}
	}
	for which, indexes := range s.compactIndexes {
		vec.AddBFloat16Rows(rows.sliceColumns(columns, columnRange(which)), rows.compact[which], indexes)
		s.compactIndexes[which] = indexes[:0]
	}
}

// sumParts sets each token's row of partScores to its partColumns. The rows must have no label weights.
func (s *sparseSummer) sumParts(partScores []float32) {
	s.columns = alloc.Resize(s.columns, s.rows.layout.countPaddedColumns())
	parts := s.rows.sliceColumns(s.columns, partColumns)
	for token := range len(partScores) / len(parts) {
		clear(parts)
		s.addWeights(token, s.columns)
		copy(partScores[token*len(parts):], parts)
	}
}

// prefetch starts loading a list of entries, or the first lines of a compact row.
func (r *sparseRows) prefetch(span rowSpan) {
	const maxPrefetchedColumns = 256
	if which := span.getColumnRange(); which >= 0 {
		width := r.layout[which].width
		vec.Prefetch(r.compact[which][int(span.index)*width:][:min(width, maxPrefetchedColumns)-1])
	} else if span.entryCount > 0 {
		vec.Prefetch(r.entries[span.index:][:span.entryCount])
	}
}
