package pipeline

import (
	"maps"
	"slices"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/tune"
)

// checkBias returns an error unless each key of o.Bias is one of the labels, and each value is in range.
func (o *TagOptions) checkBias(tags *scheme.Tagset, modelName string) error {
	for _, label := range slices.Sorted(maps.Keys(o.Bias)) {
		if _, found := tags.Lookup([]byte(label)); !found {
			return option.Errorf("%s has no label %.40q for %s", modelName, label, option.Bias)
		}
		if err := model.CheckBias(o.Bias[label]); err != nil {
			return option.Invalidf("%s: %w", option.Bias, err)
		}
	}
	return nil
}

// checkBiasTuning returns an error if Options.TuneBias is set and the labels that were read have nothing to tune.
func (t *Training) checkBiasTuning() error {
	if !t.Options.TuneBias {
		return nil
	}
	if tags := t.setMetadata(&model.Model{Labels: t.Data.Layout.Labels}).NewTagset(); !tags.FormsSpans() || tags.Segments() {
		return option.Errorf("%s needs labels that mark spans and the tokens outside them, such as B-PER, I-PER and O", option.TuneBias)
	}
	return nil
}

// scoreBiases returns the score of m on set for each of tune.Biases.
func (t *Training) scoreBiases(set labelledSet, m *model.Model) (scores []float64, _ error) {
	engine := tag.NewEngine(m, t.Options.Trainer.Threads)
	for _, bias := range tune.Biases {
		biasByLabel := map[string]float64{}
		for label, name := range engine.Tags.Names {
			if engine.Tags.IsOutside(int32(label)) {
				biasByLabel[name] = bias
			}
		}
		evaluation, err := t.evaluateEngine(set, engine, biasByLabel, false)
		if err != nil {
			return nil, err
		}
		scores = append(scores, evaluation.Scores.SelectionMetric())
	}
	return scores, nil
}

// tuneBiasOnDevSet sets the bias of m to the best on the held-out file, unless cross-validation has chosen it.
func (t *Training) tuneBiasOnDevSet(m *model.Model) error {
	if !t.Options.TuneBias || t.Options.FoldCount > 0 {
		return nil
	}
	scores, err := t.scoreBiases(*t.devSet, m)
	if err == nil {
		m.Info.OutsideBias = tune.Biases[tune.SelectBias(scores)]
	}
	return err
}
