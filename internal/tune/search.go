package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/train"
)

// A Trial is a value of C and its held-out scores: one, or one for each fold.
type Trial struct {
	Cost   float64
	Scores []float64
	Bias   float64 // at which Scores were taken; 0 without Task.ScoreBiases

	curves [][]float64 // [held-out set][bias]
}

// addScore scores a model of the task.
func (t *Trial) addScore(task Task, m *model.Model) error {
	if task.ScoreBiases == nil {
		score, err := task.Score(m)
		t.Scores = append(t.Scores, score)
		return err
	}
	curve, err := task.ScoreBiases(m)
	if err == nil {
		t.addCurve(curve)
	}
	return err
}

// Mean returns the mean of the scores.
func (t Trial) Mean() float64 {
	sum := 0.0
	for _, score := range t.Scores {
		sum += score
	}
	return sum / float64(len(t.Scores))
}

// StandardDeviation returns the scores' sample standard deviation, or 0 if there is one score.
func (t Trial) StandardDeviation() float64 {
	mean, sumOfSquares := t.Mean(), 0.0
	for _, score := range t.Scores {
		sumOfSquares += (score - mean) * (score - mean)
	}
	return math.Sqrt(sumOfSquares / float64(max(len(t.Scores)-1, 1)))
}

// A Search compares values of C.
type Search struct {
	Trials []Trial // by ascending cost
	// Progress, if not nil, is called after each model is scored.
	Progress       func(completedCount int)
	completedCount int
}

// NewSearch returns a search over the distinct costs.
func NewSearch(costs []float64) *Search {
	s := new(Search)
	for _, cost := range slices.Compact(slices.Sorted(slices.Values(costs))) {
		s.Trials = append(s.Trials, Trial{Cost: cost})
	}
	return s
}

// Best returns the trial with the highest mean. A tie goes to the lowest cost.
func (s *Search) Best() Trial {
	return slices.MaxFunc(s.Trials, func(a, b Trial) int { return cmp.Compare(a.Mean(), b.Mean()) })
}

// EvaluateCosts fits and scores the task at each cost. Each fit starts from the weights of the one before,
// unless that would change its result or take longer.
func (s *Search) EvaluateCosts(ctx context.Context, task Task) error {
	options := task.Options
	options.Progress = nil
	for i := range s.Trials {
		trial := &s.Trials[i]
		options.Cost = trial.Cost
		m, err := task.Fit(ctx, options)
		if err != nil {
			return err
		}
		if err := trial.addScore(task, m); err != nil {
			return err
		}
		if train.GetCapabilities(options.Algorithm).HasUniqueOptimum {
			options.Init, options.IsInitOptional = m, true
		}
		s.completedCount++
		if s.Progress != nil {
			s.Progress(s.completedCount)
		}
	}
	return nil
}

// CrossValidate calls EvaluateCosts with the task of each fold.
func (s *Search) CrossValidate(ctx context.Context, foldCount int, newTask func(Fold) (Task, error)) error {
	for index := range foldCount {
		task, err := newTask(Fold{index, foldCount})
		if err != nil {
			return err
		}
		task.Options.Init = nil // that model may have seen the fold
		if err := s.EvaluateCosts(ctx, task); err != nil {
			return err
		}
	}
	return nil
}
