package crfpp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// getTableIndex returns the index in Model.Tables of the table to which CRF++ assigns key, or -1.
func getTableIndex(key []byte) int {
	if len(key) == 0 {
		return -1
	}
	return strings.IndexByte("UB", key[0])
}

// importedFeatures collects the keys of a CRF++ model, each with the id of its first weight.
type importedFeatures struct {
	widths        [2]int
	weightCount   int64
	keys          [2]model.Keys
	ids           [2][]uint32
	assignedCount int64 // the weights that belong to the keys added so far
}

func (f *importedFeatures) add(key []byte, id int64) error {
	table := getTableIndex(key)
	if table < 0 {
		return codec.NewCorruptError("the feature %.80q starts with neither U nor B", key)
	}
	f.assignedCount += int64(f.widths[table])
	if id < 0 || id > f.weightCount-int64(f.widths[table]) || f.assignedCount > f.weightCount {
		return codec.NewCorruptError("the weights of the feature %.80q are outside the model's %d weights", key, f.weightCount)
	}
	f.keys[table].Append(key)
	f.ids[table] = append(f.ids[table], uint32(id))
	return nil
}

// buildTables returns the tables. fill(dst, id) copies the weights that start at id to dst.
func (f *importedFeatures) buildTables(fill func(dst []float32, id int)) (tables [2]model.Table, err error) {
	if f.assignedCount != f.weightCount {
		return tables, codec.NewCorruptError("the features have %d weights, but the header declares %d", f.assignedCount, f.weightCount)
	}
	for i, ids := range f.ids {
		t := model.NewTable(&f.keys[i], f.widths[i], func(row int, dst []float32) { fill(dst, int(ids[row])) })
		if err := t.CheckDistinct(); err != nil {
			return tables, codec.NewCorruptError("%w", err)
		}
		tables[i] = t
	}
	return tables, nil
}

// setHeader sets and validates the fields that precede the features in both of CRF++'s formats.
func setHeader(m *model.Model, labels, templates []string, columns int) error {
	m.Labels, m.Columns = slices.Clone(labels), columns
	for i, label := range labels { // CRF++ keeps the CR of a CRLF line end in the label
		trimmed := strings.TrimRight(label, "\r")
		if trimmed != label && slices.Contains(m.Labels, trimmed) {
			return fmt.Errorf("the labels %q and %q differ only by a carriage return: the training data had mixed line ends; train again with crflearn", trimmed, label)
		}
		m.Labels[i] = cmp.Or(trimmed, label)
	}
	return m.SetTemplates(templates, template.Native)
}
