package crfpp

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

const (
	formatVersion = 100
	maxWeights    = math.MaxInt32
)

// An export is a model prepared for either of CRF++'s formats: with templates in strict syntax, and text in the training data's encoding.
type export struct {
	labels, templates []string
	// tables has the bigrams first, since B sorts before U. Ids follow the order of the keys.
	tables [2]model.Table
}

func newExportHeader(m *model.Model, weights int64) (*export, error) {
	encoding := codec.GetExportEncoding(m)
	if err := codec.CheckExportable(m); err != nil {
		return nil, err
	}
	if weights > maxWeights {
		return nil, fmt.Errorf("the format supports at most %d weights, the model has %d", maxWeights, weights)
	}
	if i := slices.IndexFunc(m.Labels, func(label string) bool { return label == "" || !isStorableString([]byte(label)) }); i >= 0 {
		return nil, fmt.Errorf("the format does not support the label %q", m.Labels[i])
	}
	templates, err := m.Templates.FormatForCRFPP()
	if err != nil {
		return nil, err
	}
	e := &export{}
	if e.labels, err = model.RecodeAll(m.Labels, encoding.AppendEncoded); err != nil {
		return nil, err
	}
	e.templates, err = model.RecodeAll(templates, encoding.AppendEncoded)
	return e, err
}

// isStorableString reports whether text has neither NUL nor LF, which terminate a string in CRF++'s formats.
func isStorableString(text []byte) bool {
	return bytes.IndexByte(text, 0) < 0 && bytes.IndexByte(text, '\n') < 0
}

// checkExportKey refuses a key that CRF++ would truncate, or assign to the other table.
func checkExportKey(key []byte, table int) error {
	if !isStorableString(key) || len(key) == 0 || key[0] != "BU"[table] {
		return fmt.Errorf("CRF++'s formats do not support the feature %.80q", key)
	}
	return nil
}

func newExport(m *model.Model) (*export, error) {
	e, err := newExportHeader(m, m.WeightCount())
	if err != nil {
		return nil, err
	}
	e.tables = [2]model.Table{m.Bigrams, m.Unigrams}
	if encoding := codec.GetExportEncoding(m); encoding.NeedsConversion() {
		e.tables, err = model.RecodeTables(e.tables, encoding.AppendEncoded)
	}
	return e, err
}

type exportedFeature struct {
	table int // index in export.tables
	key   []byte
	id    int64 // of the first weight
	row   []float32
}

// writeFeatures writes what appendFeature appends for each feature, in order.
func (e *export) writeFeatures(w io.Writer, threads int, appendFeature func(dst []byte, f exportedFeature) ([]byte, error)) error {
	var previousWeightCount int64 // weights in earlier tables
	for i, t := range e.tables {
		width := int64(t.Width())
		err := codec.ProcessInOrder(threads, t.PartCount(), func(out *[]byte, part int) error {
			text, id := (*out)[:0], previousWeightCount+int64(t.PartStart(part))*width
			defer func() { *out = text }()
			return model.ScanUntilError(t, part, func(key []byte, row []float32) (err error) {
				text, err = appendFeature(text, exportedFeature{i, key, id, row})
				id += width
				return err
			})
		}, func(out *[]byte) error {
			_, err := w.Write(*out)
			return err
		})
		if err != nil {
			return err
		}
		previousWeightCount += int64(t.Len()) * width
	}
	return nil
}
