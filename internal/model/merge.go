package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/scheme"
)

// Merge returns the mean of models that have the same templates and labels. It has the union of their features,
// and a feature counts as zero in a model that lacks it. So its scores are the mean of theirs.
func Merge(models ...*Model) (*Model, error) {
	if len(models) == 0 {
		return nil, errors.New("no models to merge")
	}
	first := models[0]
	if len(models) == 1 {
		return first, nil
	}
	merged := &Model{Labels: first.Labels, Templates: first.Templates, CellEncoding: first.CellEncoding}
	merged.Info = Info{
		Algorithm: first.Info.Algorithm, InputFormat: first.Info.InputFormat, Encoding: first.Info.Encoding,
		Characters: true, LabelColumn: first.Info.LabelColumn, Scheme: first.Info.Scheme, TrainScheme: first.Info.TrainScheme,
	}
	for i, m := range models {
		if difference := first.findIncompatibility(m); difference != "" {
			return nil, fmt.Errorf("cannot merge: model %d has other %s than the first", i+1, difference)
		}
		merged.HasVariantCodes = merged.HasVariantCodes || m.HasVariantCodes
		merged.Columns = max(merged.Columns, m.Columns)
		merged.Info.Characters = merged.Info.Characters && m.Info.Characters
		merged.Info.Scheme = mergeSchemes(merged.Info.Scheme, m.Info.Scheme)
		merged.Info.Imported = merged.Info.Imported || m.Info.Imported
		merged.Info.OutsideBias += m.Info.OutsideBias / float64(len(models))
		if m.Start != nil {
			merged.Start = GrowZeroed(merged.Start, len(m.Start))
			addToMean(merged.Start, m.Start, len(models))
		}
	}
	parts := first.GetLabelParts()
	if parts != nil && !slices.ContainsFunc(models, func(m *Model) bool { return !parts.Equal(m.GetLabelParts()) }) {
		merged.Info.LabelSeparator = first.Info.LabelSeparator
		return merged, merged.setSparseMean(models, parts)
	}
	var tables [2]Table
	for i := range tables {
		var err error
		if tables[i], err = averageTables(models, i); err != nil {
			return nil, err
		}
	}
	merged.SetTables(tables)
	return merged, nil
}

// findIncompatibility returns the name of a property that prevents merging m and other, or "".
func (m *Model) findIncompatibility(other *Model) string {
	switch {
	case !slices.Equal(m.Labels, other.Labels) || m.Info.TrainScheme != other.Info.TrainScheme:
		return "labels"
	case !m.Templates.Equal(other.Templates):
		return "templates or word lists"
	case m.CellEncoding.String() != other.CellEncoding.String():
		return "feature encodings"
	case (m.Info.Algorithm == MEMM) != (other.Info.Algorithm == MEMM):
		return "normalisation (only one is a MEMM)"
	}
	return ""
}

// mergeSchemes allows every transition that a or b allows. It is unknown if they are of different kinds.
func mergeSchemes(a, b scheme.Scheme) scheme.Scheme {
	if a.Kind != b.Kind {
		return scheme.Scheme{}
	}
	exceptions := slices.Concat(a.Exceptions, b.Exceptions)
	slices.SortFunc(exceptions, func(x, y [2]int32) int { return slices.Compare(x[:], y[:]) })
	return scheme.Scheme{Kind: a.Kind, RolePosition: cmp.Or(a.RolePosition, b.RolePosition), Exceptions: slices.Compact(exceptions)}
}

func averageTables(models []*Model, table int) (Table, error) {
	var keys Keys
	var weights []float32
	width := models[0].RowWidths()[table]
	for _, m := range models {
		if err := memory.Check(2 * 4 * int64(m.Tables()[table].Len()) * int64(width)); err != nil { // float32, and a copy while it grows
			return nil, fmt.Errorf("merging into dense rows %w", err)
		}
	}
	rowOffsets := map[string]int{}
	for _, m := range models {
		err := ForEachFeature(m.Tables()[table], func(key []byte, row []float32) {
			start, found := rowOffsets[string(key)]
			if !found {
				start = len(weights)
				rowOffsets[string(key)] = start
				keys.Append(key)
				weights = GrowZeroed(weights, start+width)
			}
			addToMean(weights[start:], row, len(models))
		})
		if err != nil {
			return nil, err
		}
	}
	return NewDenseTable(&keys, width, weights), nil
}

// setSparseMean sets m's tables to the mean of sparse models that all have the given parts.
func (m *Model) setSparseMean(models []*Model, parts *LabelParts) error {
	var means [2]SparseRows
	for table := range means {
		keys := new(Keys)
		var rows [][]Entry
		rowIndexes := map[string]int{}
		for _, source := range models {
			err := source.Tables()[table].(*SparseTable).ForEachRow(func(key []byte, entries []Entry) {
				i, found := rowIndexes[string(key)]
				if !found {
					i = len(rows)
					rowIndexes[string(key)] = i
					keys.Append(key)
					rows = append(rows, nil)
				}
				rows[i] = addToSparseMean(rows[i], entries, len(models))
			})
			if err != nil {
				return err
			}
		}
		means[table] = NewSparseRows(keys, func(dst []Entry, i int) []Entry { return append(dst, rows[i]...) })
	}
	m.SetSparseTables(parts, means)
	return nil
}

// addToSparseMean is addToMean for sparse rows. It returns a new row.
func addToSparseMean(mean, row []Entry, modelCount int) []Entry {
	sum := make([]Entry, 0, len(mean)+len(row))
	for _, e := range row {
		e.Weight /= float32(modelCount)
		for ; len(mean) > 0 && mean[0].Column <= e.Column; mean = mean[1:] {
			if mean[0].Column == e.Column {
				e.Weight += mean[0].Weight
			} else {
				sum = append(sum, mean[0])
			}
		}
		sum = append(sum, e)
	}
	return append(sum, mean...)
}

// addToMean sets mean[i] += row[i]/modelCount.
func addToMean(mean, row []float32, modelCount int) {
	for i, w := range row {
		mean[i] += w / float32(modelCount)
	}
}

// GrowZeroed pads s with zeros to a length of n.
func GrowZeroed[S ~[]E, E any](s S, n int) S { return slices.Grow(s, n-len(s))[:n] }
