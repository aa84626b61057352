package model

import (
	"errors"
	"fmt"
	"math"

	"example.com/crfkit/internal/scheme"
)

// MaxBias bounds the magnitude of a label's bias. It is far above any difference between the scores of a trained model.
const MaxBias = 10000

// HasSplitLabels reports whether Labels are the states of a scheme.Split, and not the labels of the training data.
func (m *Model) HasSplitLabels() bool { return m.Info.TrainScheme == scheme.BIOES }

// ListOutputLabels returns the labels that tagging gives: those of the training data.
func (m *Model) ListOutputLabels() []string {
	if m.HasSplitLabels() {
		return scheme.ListStateLabels(m.Labels)
	}
	return m.Labels
}

// NewSplit returns the mapping from Labels to the output labels, or nil if they are the same. m must pass CheckHeader.
func (m *Model) NewSplit() *scheme.Split {
	if !m.HasSplitLabels() {
		return nil
	}
	split, _ := m.NewTagset().ParseSplit(m.Labels)
	return split
}

// AdjustsDecoding reports whether tagging depends on Info.TrainScheme or Info.OutsideBias.
func (m *Model) AdjustsDecoding() bool { return m.HasSplitLabels() || m.Info.OutsideBias != 0 }

// CheckBias returns an error unless bias is within ±MaxBias.
func CheckBias(bias float64) error {
	if !(math.Abs(bias) <= MaxBias) {
		return fmt.Errorf("a bias must be from %d to %d, got %v", -MaxBias, MaxBias, bias)
	}
	return nil
}

// checkDecoding validates Info.TrainScheme and Info.OutsideBias.
func (m *Model) checkDecoding() error {
	if m.HasSplitLabels() {
		if _, err := m.NewTagset().ParseSplit(m.Labels); err != nil {
			return err
		}
	} else if m.Info.TrainScheme != scheme.Unknown {
		return errors.New("the model's training scheme is not BIOES")
	}
	return CheckBias(m.Info.OutsideBias)
}
