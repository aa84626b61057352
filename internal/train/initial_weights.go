package train

import (
	"cmp"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// loadInitialWeights returns the weights of Options.Init, or else zeros. Features and
// labels that only Init has are ignored, and those that it lacks start at zero.
func (p *problem) loadInitialWeights() ([]float32, error) {
	weights, initial := alloc.MakeFloats(p.layout.TableSize()), p.options.Init
	if initial == nil {
		return weights, nil
	}
	labels := make([]int, len(initial.Labels)) // [label of initial] its index in the layout, or -1
	for i, label := range initial.Labels {
		labels[i] = slices.Index(p.layout.Labels, label)
	}
	// rowOffsets maps each row of a feature in table to its offset from the feature's first row, or to -1.
	addTable := func(features *dataset.Features, table model.Table, rowOffsets []int) error {
		var ids template.Interner
		for i := range features.Rows {
			ids.Intern(features.Keys.At(i))
		}
		return model.ForEachFeature(table, func(key []byte, stored []float32) {
			id, isFound := ids.Find(key)
			for i := 0; i < len(rowOffsets) && isFound; i++ {
				firstRow := int(features.Rows[id])
				for k, label := range labels {
					if rowOffsets[i] >= 0 && label >= 0 {
						weights[(firstRow+rowOffsets[i])*p.shape.Stride+label] += stored[i*len(labels)+k] * p.layout.GetScale(firstRow)
					}
				}
			}
		})
	}
	err := cmp.Or(addTable(&p.layout.Unigrams, initial.Unigrams, []int{0}), addTable(&p.layout.Bigrams, initial.Bigrams, labels))
	if p.layout.Pairs != nil {
		existing := alloc.MakeFloats(len(weights))
		for _, offset := range p.layout.Pairs {
			existing[offset] = weights[offset]
		}
		alloc.Release(weights)
		weights = existing
	}
	return weights, err
}
