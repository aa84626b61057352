package crfsuite

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// checkModel returns an error if the format cannot store m, or if CRFsuite would tag differently with it.
// The file's size depends on the number of nonzero weights, so only Export can check it.
func checkModel(m *model.Model, _ int64) error {
	if err := cmp.Or(codec.CheckExportable(m), checkTemplates(m.Templates), checkLabels(m.Labels)); err != nil {
		return fmt.Errorf("cannot write the model in CRFsuite's format: %w", err)
	}
	return nil
}

// checkTemplates accepts templates whose expansions another program can produce as attributes: those in CRF++'s syntax.
func checkTemplates(set *template.Set) error {
	if set.ReadsAttributes() {
		return nil
	}
	for _, t := range set.Bigram {
		if !t.IsConstant() {
			return fmt.Errorf("%s:%d: the format does not support transitions that depend on the input", t.Line.File, t.Line.Number)
		}
	}
	if _, err := set.FormatForCRFPP(); err != nil {
		return fmt.Errorf("the format stores no templates, so they must be CRF++'s, which other tools can expand to attributes: %w", err)
	}
	return nil
}

func checkLabels(labels []string) error {
	for _, label := range labels {
		if strings.ContainsRune(label, 0) {
			return fmt.Errorf("the format does not support the label %q", label)
		}
	}
	return nil
}

func writeModel(m *model.Model, w *bufio.Writer, _ int) error {
	f, err := Export(m)
	if err != nil {
		return err
	}
	data, err := f.Marshal()
	w.Write(data)
	return err
}

// Export returns the names and nonzero weights of a model that passes Codec.Check, in the encoding of its training data.
// The Header is zero; that of Parse(Marshal()) is complete.
func Export(m *model.Model) (*File, error) {
	f, encoding := new(File), codec.GetExportEncoding(m)
	for _, label := range m.Labels {
		name, err := encoding.AppendEncoded(nil, []byte(label))
		if err != nil {
			return nil, err
		}
		f.Labels.Append(name)
	}
	if err := f.exportUnigrams(m.Unigrams, encoding); err != nil {
		return nil, err
	}
	return f, f.exportBigrams(m)
}

func (f *File) exportUnigrams(table model.Table, encoding corpus.Encoding) error {
	var name []byte
	exportRow := func(key []byte, row []float32) (err error) {
		previousCount := len(f.StateFeatures)
		f.StateFeatures = appendNonzeros(f.StateFeatures, f.Attributes.Len(), row)
		switch {
		case len(f.StateFeatures) == previousCount:
			return nil
		case int64(len(f.StateFeatures)) > math.MaxUint32/(featureBytes+wordBytes):
			return errTooLarge
		case bytes.IndexByte(key, 0) >= 0:
			return fmt.Errorf("CRFsuite's format does not support the attribute %.80q", key)
		}
		name, err = encoding.AppendEncoded(name[:0], key)
		f.Attributes.Append(name)
		return cmp.Or(err, model.CheckFinite(row))
	}
	for part := range table.PartCount() {
		if err := model.ScanUntilError(table, part, exportRow); err != nil {
			return err
		}
	}
	return nil
}

// exportBigrams sums the rows of the bigram templates. Each is constant, so its text is its key.
func (f *File) exportBigrams(m *model.Model) error {
	sum, row := make([]float32, m.Bigrams.Width()), make([]float32, m.Bigrams.Width())
	for _, t := range m.Templates.Bigram {
		if found, err := m.Bigrams.Lookup([]byte(t.Line.Text), row); err != nil {
			return err
		} else if found {
			for i, weight := range row {
				sum[i] += weight
			}
		}
	}
	labelCount := len(m.Labels)
	for previous := range labelCount {
		f.Transitions = appendNonzeros(f.Transitions, previous, sum[previous*labelCount:][:labelCount])
	}
	return model.CheckFinite(sum)
}

func appendNonzeros(features []Feature, source int, row []float32) []Feature {
	for label, weight := range row {
		if weight != 0 {
			features = append(features, Feature{uint32(source), uint32(label), float64(weight)})
		}
	}
	return features
}
