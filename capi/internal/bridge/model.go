package bridge

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/crfsuite"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/tag"
)

// LoadModel copies a model into memory, and decodes its text from the named encoding. name is used in errors.
func LoadModel(name string, r io.Reader, encodingName string) (*tag.Engine, error) {
	encoding, err := corpus.ParseEncoding(cmp.Or(encodingName, "utf-8"))
	if err != nil {
		return nil, err
	}
	m, err := modelio.Load(name, r)
	if err != nil {
		return nil, err
	}
	if err := m.DecodeText(encoding); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return tag.NewEngine(m, 0), nil
}

// WriteModel writes m in the named format.
func WriteModel(w io.Writer, m *model.Model, formatName string) error {
	format, err := modelio.ParseFormat(formatName)
	if err != nil {
		return err
	}
	return modelio.Write(w, m, format, 0)
}

// SaveModel is WriteModel to a file. If it fails, an existing file is unchanged.
func SaveModel(path string, m *model.Model, formatName string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return WriteModel(w, m, formatName) })
}

// DumpCRFsuite returns the content of a CRFsuite model file as JSON. The header has the keys of `crfsuite dump`,
// and a feature is [source id, label id, weight].
func DumpCRFsuite(data []byte) ([]byte, error) {
	f, err := crfsuite.Parse(data)
	if err != nil {
		return nil, err
	}
	h := &f.Header
	return json.Marshal(map[string]any{
		"header": map[string]any{
			"magic": string(h.Magic[:]), "size": h.Size, "type": string(h.Type[:]), "version": h.Version,
			"num_features": h.FeatureCount, "num_labels": h.LabelCount, "num_attrs": h.AttributeCount,
			"off_features": h.FeaturesOffset, "off_labels": h.LabelsOffset, "off_attrs": h.AttributesOffset,
			"off_labelrefs": h.LabelRefsOffset, "off_attrrefs": h.AttributeRefsOffset,
		},
		"labels": listNames(&f.Labels), "attributes": listNames(&f.Attributes),
		"transitions": listFeatures(f.Transitions), "state_features": listFeatures(f.StateFeatures),
	}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func listNames(keys *model.Keys) []string {
	names := make([]string, keys.Len())
	for i := range names {
		names[i] = string(keys.At(i))
	}
	return names
}

func listFeatures(features []crfsuite.Feature) [][3]float64 {
	triples := make([][3]float64, len(features))
	for i, f := range features {
		triples[i] = [3]float64{float64(f.Source), float64(f.Label), f.Weight}
	}
	return triples
}
