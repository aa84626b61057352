// Package tune selects among models by their held-out scores: early stopping, cross-validation and the search for C.
package tune

import (
	"context"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/train"
)

// A Task is one training set with one held-out set.
type Task struct {
	Options train.Options
	// Fit trains on the training set, as train.Fit does.
	Fit func(context.Context, train.Options) (*model.Model, error)
	// Score returns a model's score on the held-out set. Higher is better.
	Score func(*model.Model) (float64, error)
	// ScoreBiases, if not nil, returns the score at each of Biases. A Search then compares costs at their best bias.
	ScoreBiases func(*model.Model) ([]float64, error)
}
