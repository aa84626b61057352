// Package model represents a trained model: its weight tables and its metadata. Its subdirectories hold the codecs.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
)

// Limits on a model in any format.
const (
	MaxLabels        = 1 << 12
	MaxWeights int64 = 1 << 33
)

// A Model is labels, templates and the weights of the features that those expand to. It is safe for concurrent use.
type Model struct {
	Labels    []string
	Templates *template.Set
	Columns   int       // the number of input columns that tagging needs: CRF++'s xsize
	Unigrams  Table     // rows of L weights
	Bigrams   Table     // rows of L×L weights, at previous*L+current
	Start     []float32 // [L] scores of a sentence's first label; nil if there are none
	Info      Info

	// Format is the file format that the model was read from.
	Format Format
	// NeedsUTF8 is set in a model read from the native format if its features and word lists are UTF-8 and not all ASCII.
	NeedsUTF8 bool
	// HasVariantCodes says that encoding the model's text in Info.Encoding would not restore the training data's bytes.
	HasVariantCodes bool
	// CellEncoding, if it converts, is the encoding of the features and templates, which were not decoded.
	// Input is decoded as usual, and must pass through [Model.EncodeCells] before templates expand over it.
	CellEncoding corpus.Encoding

	// File, if not nil, is the open file from which the tables read on demand.
	File io.Closer

	charsetOnce sync.Once
	charset     corpus.Charset
}

// Close releases the file from which an opened model reads its features on demand.
func (m *Model) Close() error {
	if m.File == nil {
		return nil
	}
	return m.File.Close()
}

// WeightCount is the number of weights in the tables.
func (m *Model) WeightCount() int64 {
	var n int64
	for _, t := range m.Tables() {
		n += int64(t.Len()) * int64(t.Width())
	}
	return n
}

// Tables returns Unigrams and Bigrams.
func (m *Model) Tables() [2]Table { return [2]Table{m.Unigrams, m.Bigrams} }

// SetTables sets Unigrams and Bigrams.
func (m *Model) SetTables(tables [2]Table) { m.Unigrams, m.Bigrams = tables[0], tables[1] }

// RowWidths returns the row lengths, in the order of tables.
func (m *Model) RowWidths() [2]int { return [2]int{len(m.Labels), len(m.Labels) * len(m.Labels)} }

// CheckHeader validates everything except the tables.
func (m *Model) CheckHeader() error {
	labelCount := len(m.Labels)
	duplicate, hasDuplicate := findDuplicate(m.Labels)
	switch {
	case labelCount == 0 || labelCount > MaxLabels:
		return fmt.Errorf("the model has %d labels, but must have from 1 to %d", labelCount, MaxLabels)
	case hasDuplicate:
		return fmt.Errorf("duplicate label %q", duplicate)
	case m.Columns < m.Templates.Columns() || m.Columns > template.MaxColumn+1:
		return fmt.Errorf("the model declares %d columns, but its templates read %d", m.Columns, m.Templates.Columns())
	case m.Start != nil && len(m.Start) != labelCount:
		return fmt.Errorf("the model has %d start scores for %d labels", len(m.Start), labelCount)
	}
	return cmp.Or(CheckFinite(m.Start), m.checkDecoding())
}

func findDuplicate(labels []string) (label string, found bool) {
	sorted := slices.Sorted(slices.Values(labels))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return sorted[i], true
		}
	}
	return "", false
}

// CheckWeightCount returns an error if n exceeds MaxWeights.
func CheckWeightCount(n int64) error {
	if n > MaxWeights {
		return fmt.Errorf("the model has more than the limit of %d weights", MaxWeights)
	}
	return nil
}

var errNotFinite = errors.New("a weight is not a finite number")

// CheckFinite returns an error if a weight is infinite or NaN.
func CheckFinite(weights []float32) error {
	const exponent = 0xff << 23
	for _, w := range weights {
		if math.Float32bits(w)&exponent == exponent {
			return errNotFinite
		}
	}
	return nil
}

// SetTemplates parses the templates of a model that is being read, and validates its header.
func (m *Model) SetTemplates(lines []string, dialect template.Dialect) (err error) {
	if m.Templates, err = template.ParseStored("template", lines, dialect); err != nil {
		return err
	}
	if m.Format == Wapiti {
		m.Columns = m.Templates.Columns()
	}
	if m.Format != Native { // a native model's word lists are read later
		err = m.Templates.CheckLists()
	}
	return cmp.Or(err, m.CheckHeader())
}

// MaxKeyBytes limits the length of a feature in any format.
const MaxKeyBytes = 1 << 26
