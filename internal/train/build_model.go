package train

import (
	"cmp"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/vec"
)

// buildModel returns the model whose tables read the weights of s in place.
func (m *monitor) buildModel(s solution) *model.Model {
	data, layout, options := m.problem.data, m.problem.layout, m.problem.options
	info := model.Info{
		Algorithm: options.Algorithm, Cost: options.Cost, L1: options.L1, Eta: options.Eta,
		MinFreq: options.MinFreq, MaxPasses: options.MaxPasses, Seed: options.Seed,
		ObservedPairs: options.Pairs.ObservedUnigrams, ObservedTransitions: options.Pairs.ObservedBigrams,
		MinPairFreq: options.Pairs.MinFreq, PartialLabels: options.PartialLabels,
		Sentences: int64(data.SentenceCount), Tokens: int64(data.TokenCount),
		Passes: m.passCount, Stop: m.stopReason, Objective: cmp.Or(s.objective, m.lastPass.Objective), Step: s.step,
	}
	if GetCapabilities(options.Algorithm).ReportsMargins {
		info.Shrinking = options.Shrinking
	}
	built := &model.Model{Labels: layout.Labels, Templates: layout.Templates, Columns: layout.Columns, Start: s.start, Info: info}
	if s.sparse != nil {
		built.Info.Eta, built.Info.LabelSeparator = 0, options.LabelSeparator
		s.sparse.setTables(built, &layout.Unigrams, &layout.Bigrams)
	} else {
		built.Unigrams, built.Bigrams = buildTable(layout, &layout.Unigrams, 1, s), buildTable(layout, &layout.Bigrams, len(layout.Labels), s)
	}
	return built
}

// buildTable gives each feature its share of rowCount rows, without their padding and their scale.
func buildTable(layout *dataset.Layout, features *dataset.Features, rowCount int, s solution) model.Table {
	labelCount := len(layout.Labels)
	return model.NewTable(&features.Keys, rowCount*labelCount, func(i int, dst []float32) {
		firstRow := int(features.Rows[i])
		for row := range rowCount {
			copy(dst[row*labelCount:][:labelCount], s.weights[(firstRow+row)*layout.Shape.Stride:])
		}
		if copies := layout.Copies[firstRow]; copies > 1 {
			vec.Scale(dst, dst, 1/copies)
			if s.step > 0 {
				vec.Round(dst, dst, float32(s.step))
			}
		}
		if scale := layout.GetScale(firstRow); scale != 1 {
			vec.Scale(dst, dst, 1/scale)
		}
	})
}
