package inspect

import (
	"math"
	"slices"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/scheme"
)

// maximizeOverStates converts values by state to values by output label: each label gets the highest of its states.
func maximizeOverStates(dst, values []float32, split *scheme.Split) []float32 {
	if split == nil || values == nil {
		return values
	}
	for label := range dst {
		dst[label] = float32(math.Inf(-1))
	}
	for state, value := range values {
		dst[split.Labels[state]] = max(dst[split.Labels[state]], value)
	}
	return dst
}

// convertTransitions converts a matrix over m.Labels to one over its output labels. Each pair of labels gets the highest
// weight among the pairs of their states that decoding allows, or among all if it allows none.
func convertTransitions(m *model.Model, weights []float32) []float32 {
	split, labelCount := m.NewSplit(), len(m.ListOutputLabels())
	if split == nil || weights == nil {
		return weights
	}
	converted := slices.Repeat([]float32{float32(math.Inf(-1))}, labelCount*labelCount)
	hasAllowedPair := make([]bool, len(converted))
	for i, weight := range weights {
		from, to := int32(i/len(m.Labels)), int32(i%len(m.Labels))
		pair := int(split.Labels[from])*labelCount + int(split.Labels[to])
		switch isAllowed := split.Allows(from, to); {
		case isAllowed && !hasAllowedPair[pair]:
			converted[pair], hasAllowedPair[pair] = weight, true
		case isAllowed == hasAllowedPair[pair]:
			converted[pair] = max(converted[pair], weight)
		}
	}
	return converted
}
