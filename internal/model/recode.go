package model

import (
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/template"
)

// A Recoder appends text to dst in another encoding.
type Recoder func(dst, text []byte) ([]byte, error)

// DecodeText prepares a model for input that is decoded from encoding. An imported model, or one trained on undecoded
// bytes, holds its text in the training data's encoding; DecodeText converts that to UTF-8. It does not change a model
// that is UTF-8 already. Call it before sharing the model.
//
// Wapiti's %X, %t and %m operate on bytes, so decoding would change their results. A model with those macros
// keeps its features, and sets CellEncoding instead.
func (m *Model) DecodeText(encoding corpus.Encoding) error {
	if !encoding.IsStateless() || m.NeedsUTF8 || m.Info.Encoding.NeedsConversion() {
		return nil
	}
	counter := newCharsetCounter(m)
	for _, t := range m.Tables() {
		if err := ForEachFeature(t, func(key []byte, _ []float32) { counter.add(key) }); err != nil {
			return err
		}
	}
	counts := counter.whole
	if counts == (byteCounts{}) {
		counts = counter.split
	}
	isBytewise := m.Templates.Dialect == template.Wapiti && slices.ContainsFunc(m.Templates.Lines(), wapitiBytewiseMacro.MatchString)
	if counts.classify() == corpus.UTF8Charset || counts == (byteCounts{}) && !isBytewise {
		return nil
	}
	labels, err := RecodeAll(m.Labels, encoding.AppendDecoded)
	if err != nil {
		return err
	}
	if isBytewise {
		m.CellEncoding = encoding
	} else if err := m.decodeFeatures(encoding); err != nil {
		return err
	}
	m.Labels = labels
	m.Info.Encoding = encoding
	return m.CheckHeader()
}

// EncodeCells returns the rows of b as the model's templates must read them: b itself, or a copy in scratch.
func (m *Model) EncodeCells(b, scratch *corpus.Batch) *corpus.Batch {
	if !m.CellEncoding.NeedsConversion() {
		return b
	}
	b.EncodeCells(scratch, m.CellEncoding)
	return scratch
}

// decodeFeatures converts the templates and the keys to UTF-8.
func (m *Model) decodeFeatures(encoding corpus.Encoding) error {
	lines, err := RecodeAll(m.Templates.Lines(), encoding.AppendDecoded)
	if err != nil {
		return err
	}
	set, err := template.ParseStored("template", lines, m.Templates.Dialect)
	if err != nil {
		return err
	}
	if set.CheckLists() != nil {
		return option.Errorf("the model's word lists were read as bytes: tag with %s", option.Encoding.With("raw"))
	}
	decoder := keyDecoder{encoding: encoding}
	for _, label := range m.Labels {
		decoder.appendDecoded(nil, []byte(label)) // only to detect variant codes
	}
	tables, err := RecodeTables(m.Tables(), decoder.appendDecoded)
	if err != nil {
		return err
	}
	if decoder.skippedCount > decoder.decodedCount {
		return option.Errorf("%d of the model's %d non-ASCII features are not %s; check %s",
			decoder.skippedCount, decoder.skippedCount+decoder.decodedCount, encoding, option.Encoding)
	}
	m.Templates = set
	m.HasVariantCodes = decoder.isLossy
	m.SetTables(tables)
	return nil
}

// A keyDecoder decodes keys, and skips those with a code that the decoder cannot map.
// Decoded input never contains such a code, so those features cannot occur.
type keyDecoder struct {
	encoding                   corpus.Encoding
	decodedCount, skippedCount int  // of non-ASCII keys
	isLossy                    bool // encoding the results would not restore the keys
	scratch                    []byte
}

var errSkipKey = errors.New("skip this key")

func (d *keyDecoder) appendDecoded(dst, key []byte) ([]byte, error) {
	if !slices.ContainsFunc(key, func(c byte) bool { return c >= utf8.RuneSelf }) {
		return append(dst, key...), nil
	}
	decoded, err := d.encoding.AppendDecoded(dst, key)
	if err != nil {
		d.skippedCount++
		d.isLossy = true
		return dst, errSkipKey
	}
	d.decodedCount++
	if !d.isLossy {
		d.scratch, err = d.encoding.AppendEncoded(d.scratch[:0], decoded[len(dst):])
		d.isLossy = err != nil || !slices.Equal(d.scratch, key)
	}
	return decoded, nil
}

// RecodeAll returns the texts in another encoding.
func RecodeAll(texts []string, recode Recoder) ([]string, error) {
	recoded := make([]string, len(texts))
	for i, text := range texts {
		b, err := recode(nil, []byte(text))
		if err != nil {
			return nil, err
		}
		recoded[i] = string(b)
	}
	return recoded, nil
}

// RecodeTables copies the tables, since their keys sort differently in another encoding.
// It omits a key for which recode returns errSkipKey.
func RecodeTables(tables [2]Table, recode Recoder) ([2]Table, error) {
	for i, t := range tables {
		var keys Keys
		var text []byte
		var weights []float32
		for part := range t.PartCount() {
			err := ScanUntilError(t, part, func(key []byte, row []float32) (err error) {
				text, err = recode(text[:0], key)
				if err == errSkipKey {
					return nil
				}
				keys.Append(text)
				weights = append(weights, row...)
				return err
			})
			if err != nil {
				return tables, err
			}
		}
		tables[i] = newDistinctTable(&keys, t.Width(), weights)
	}
	return tables, nil
}

// newDistinctTable is NewDenseTable for keys that may repeat, as when two codes decode to one character.
// Of equal keys it keeps the row with the largest L1 norm, which approximates the more frequent code.
func newDistinctTable(keys *Keys, width int, weights []float32) *MemoryTable {
	getRow := func(i uint32) []float32 { return weights[int(i)*width:][:width] }
	var distinct Keys
	var rows []uint32 // for each distinct key, its index in keys
	for _, i := range keys.sortIndexes() {
		last := len(rows) - 1
		if last < 0 || !slices.Equal(keys.At(int(i)), distinct.At(last)) {
			distinct.Append(keys.At(int(i)))
			rows = append(rows, i)
		} else if computeL1Norm(getRow(i)) > computeL1Norm(getRow(rows[last])) {
			rows[last] = i
		}
	}
	return NewTable(&distinct, width, func(i int, dst []float32) { copy(dst, getRow(rows[i])) })
}

func computeL1Norm(row []float32) (norm float64) {
	for _, weight := range row {
		norm += math.Abs(float64(weight))
	}
	return norm
}
