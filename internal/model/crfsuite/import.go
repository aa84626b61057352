package crfsuite

import (
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// readModel fills m as a model of attribute lists: its unigram keys are the attributes, and its one bigram key has the transitions.
func readModel(m *model.Model, src codec.Source) error {
	data, err := src.ReadIfUnmodified(0, src.Size)
	if err != nil {
		return err
	}
	f, err := Parse(data)
	if err != nil {
		return err
	}
	for id := range f.Labels.Len() {
		m.Labels = append(m.Labels, string(f.Labels.At(id)))
	}
	m.Templates = template.NewAttributeSet()
	if err := m.CheckHeader(); err != nil {
		return err
	}
	unigrams := f.buildUnigrams()
	if err := unigrams.CheckDistinct(); err != nil {
		return codec.NewCorruptError("%w", err)
	}
	m.Unigrams = unigrams
	m.Bigrams = f.buildBigrams(m.Templates.Bigram[0].Line.Text)
	return model.CheckWeightCount(m.WeightCount())
}

func (f *File) buildUnigrams() *model.MemoryTable {
	starts := findSourceStarts(f.StateFeatures, f.Attributes.Len())
	return model.NewTable(&f.Attributes, f.Labels.Len(), func(attribute int, dst []float32) {
		clear(dst)
		for _, feature := range f.StateFeatures[starts[attribute]:starts[attribute+1]] {
			dst[feature.Label] = float32(feature.Weight)
		}
	})
}

func (f *File) buildBigrams(key string) *model.MemoryTable {
	var keys model.Keys
	keys.Append([]byte(key))
	labelCount := f.Labels.Len()
	return model.NewTable(&keys, labelCount*labelCount, func(_ int, dst []float32) {
		clear(dst)
		for _, feature := range f.Transitions {
			dst[int(feature.Source)*labelCount+int(feature.Label)] = float32(feature.Weight)
		}
	})
}
