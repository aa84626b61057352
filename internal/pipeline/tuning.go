package pipeline

import (
	"context"
	"fmt"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/train"
	"example.com/crfkit/internal/tune"
)

// newTask returns the task that scores by span F1, or by token accuracy if the labels form no spans.
func (t *Training) newTask(heldOut labelledSet) tune.Task {
	task := tune.Task{Options: t.Options.Trainer, Fit: t.fitData, Score: func(m *model.Model) (float64, error) {
		evaluation, err := t.evaluateSet(heldOut, m, false)
		if err != nil {
			return 0, err
		}
		t.lastScores = evaluation.Scores
		return evaluation.Scores.SelectionMetric(), nil
	}}
	if t.Options.TuneBias {
		task.ScoreBiases = func(m *model.Model) ([]float64, error) { return t.scoreBiases(heldOut, m) }
	}
	return task
}

func (t *Training) fitWithValidation(ctx context.Context, progress func(Pass)) (*model.Model, error) {
	subset, err := t.selectFeatures(*t.devSet)
	if err != nil {
		return nil, err
	}
	m, err := t.newTask(*t.devSet).FitWithValidation(ctx, subset, t.Options.MaxPassesSinceBest, func(p train.Pass, score float64) {
		if progress != nil {
			progress(Pass{Trainer: p, HasDevScore: true, DevScore: score, DevScores: t.lastScores})
		}
	})
	if err != nil {
		return m, err
	}
	return m, t.tuneBiasOnDevSet(m)
}

// SearchCosts cross-validates the costs, or compares them on the held-out file, and selects the best one for Fit.
// It returns nil if there is nothing to compare. Otherwise it first calls start, if that is not nil, with the number
// of models to train; start returns the tune.Search.Progress.
func (t *Training) SearchCosts(ctx context.Context, start func(modelCount int) func(completedCount int)) (*tune.Search, error) {
	foldCount := t.Options.FoldCount
	if foldCount == 0 && len(t.Options.Costs) == 1 {
		return nil, nil
	}
	search := tune.NewSearch(t.Options.Costs)
	if start != nil {
		search.Progress = start(len(search.Trials) * max(foldCount, 1))
	}
	var err error
	if foldCount > 0 {
		err = t.crossValidate(ctx, search)
	} else {
		err = search.EvaluateCosts(ctx, t.newTask(*t.devSet))
	}
	if err != nil {
		return nil, err
	}
	t.Options.Trainer.Cost = search.Best().Cost
	return search, nil
}

func (t *Training) crossValidate(ctx context.Context, search *tune.Search) error {
	units, err := t.listFoldUnits()
	if err != nil {
		return err
	}
	err = search.CrossValidate(ctx, t.Options.FoldCount, func(fold tune.Fold) (tune.Task, error) { return t.newFoldTask(fold, &units) })
	if err == nil {
		t.metadata.outsideBias = search.Best().Bias
	}
	return err
}

func (t *Training) newFoldTask(fold tune.Fold, units *foldUnits) (tune.Task, error) {
	isHeldOut := func(sentence int) bool { return units.isInFold(sentence, fold) }
	data, err := t.Data.ExcludeSentences(isHeldOut, t.Options.Trainer.MinFreq)
	if err != nil {
		return tune.Task{}, fmt.Errorf("%s without fold %d: %w", t.trainingSet.name, fold.Index+1, err)
	}
	rest := &Training{Options: t.Options, Data: data, metadata: t.metadata}
	// Refit keeps the kind of the scheme, so that every fold is scored by the same measure.
	// Split labels keep all their states in each fold, and so their scheme.
	if t.metadata.trainScheme != scheme.BIOES {
		rest.metadata.scheme = t.metadata.scheme.Refit(data.Layout.Labels, rest.countTransitions)
	}
	return rest.newTask(t.trainingSet.filterSentences(isHeldOut)), nil
}
