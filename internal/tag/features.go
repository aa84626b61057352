package tag

import (
	"slices"
	"strings"

	"example.com/crfkit/internal/weights"
)

// ForEachFeature visits the features at token i that have a nonzero weight for some state. The weights are indexed as Model.Labels.
func (s *Sentence) ForEachFeature(i int, visit func(feature string, weights []float32, value float32)) {
	t, token := s.tagger, s.First+i
	t.findAllFeatures()
	visitAll := func(f *weights.Finder, item, row int) {
		from, to := f.Slots.GetRange(item)
		for slot := from; slot < to; slot++ {
			if weights := f.WeightsAt(slot, row); slices.ContainsFunc(weights, func(w float32) bool { return w != 0 }) {
				feature := string(f.AppendKey(nil, t.scorer.frame, s.Batch, token, slot))
				if f == &t.scorer.bigrams && strings.HasPrefix(feature, "*") {
					feature += " (step)" // a * template gives a unigram feature of the same name
				}
				visit(feature, weights, f.Slots.GetValue(slot))
			}
		}
	}
	visitAll(&t.scorer.unigrams, token, 0)
	if i > 0 {
		visitAll(&t.scorer.bigrams, t.scorer.getBigramItem(token), int(s.statePath[i-1]))
	} else if t.scorer.model.Start != nil {
		visit("(start)", t.scorer.model.Start, 1)
	}
}

// ComputeTransitionScore returns the sum of the bigram weights at token i from a state to that of the best path, times
// the cost factor. It ignores constraints.
func (s *Sentence) ComputeTransitionScore(i, from int) (sum float64) {
	t, token, to := s.tagger, s.First+i, s.statePath[i]
	for k := range t.scorer.bigrams.Templates {
		sum += float64(t.scorer.bigrams.WeightsAt(t.scorer.getBigramItem(token)*t.scorer.bigrams.Slots.Step+k, from)[to])
	}
	return t.costFactor * sum
}

// CostFactor returns the factor that multiplies every score.
func (s *Sentence) CostFactor() float64 { return s.tagger.costFactor }
