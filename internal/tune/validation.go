package tune

import (
	"context"
	"errors"
	"slices"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/train"
)

var errEarlyStop = errors.New("early stop: the held-out score has not improved")

// FitWithValidation fits the task, and calls progress with the held-out score after each pass. Only the features in
// subset are copied for scoring. If maxPassesSinceBest is not 0, it stops after that many passes without a better
// score, and returns the best model. Passes count only from the first trained model that scores above 0.
func (t Task) FitWithValidation(ctx context.Context, subset *dataset.Features, maxPassesSinceBest int, progress func(p train.Pass, score float64)) (*model.Model, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var best *model.Model
	bestScore, passesSinceBest := 0.0, 0
	t.Options.Progress = func(p train.Pass) {
		snapshot := p.Model(subset)
		score, err := t.Score(snapshot)
		if err != nil {
			stop(err)
			return
		}
		if best != nil {
			passesSinceBest++
		}
		if maxPassesSinceBest > 0 && score > bestScore && (p.Number > 0 || hasWeights(snapshot)) {
			best = p.Model(nil)
			bestScore = score
			passesSinceBest = 0
		}
		progress(p, score)
		if maxPassesSinceBest > 0 && passesSinceBest == maxPassesSinceBest {
			stop(errEarlyStop)
		}
	}
	m, err := t.Fit(ctx, t.Options)
	switch {
	case best == nil || passesSinceBest == 0:
		return m, err
	case err == nil:
		best.Info.Stop = m.Info.Stop
	case errors.Is(err, errEarlyStop):
		best.Info.Stop = "the held-out score stopped improving"
	default:
		return m, err
	}
	return best, nil
}

// hasWeights reports whether a model in memory has a weight other than 0. Pass 0 of L-BFGS may evaluate
// the zero vector, which gives every token the first label, and so can outscore the next few passes.
func hasWeights(m *model.Model) (found bool) {
	for _, table := range m.Tables() {
		_ = model.ForEachFeature(table, func(_ []byte, row []float32) { // only a file's table can fail
			found = found || slices.ContainsFunc(row, func(weight float32) bool { return weight != 0 })
		})
	}
	return found
}
