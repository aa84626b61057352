package train

import (
	"fmt"

	"example.com/crfkit/internal/model"
)

// minOwnWeightCount is the number of tokens from which a label's own weights add accuracy to those of its parts.
const minOwnWeightCount = 50

// computePartEdgeRateFactor returns the factor on the rate of transitions between parts. A transition sums dozens of
// those weights. With very many labels the full rate adds no accuracy, and the extreme sums weaken the bounds of lattice.SharedEdges.
func computePartEdgeRateFactor(labelCount int) float32 {
	const maxLabelsAtFullRate, minFactor = 450, 0.25
	return max(minFactor, min(1, maxLabelsAtFullRate/float32(labelCount)))
}

// selectNodeParts returns the parts over which unigram features have weights, and the first column that they use.
//
// Where most labels are rare, their columns are most of the time and memory of a row, and add no accuracy.
// Each frequent label then gets a part of its own, as does each label that its parts do not identify, and the
// labels' columns stay empty. It returns parts and 0 if that would not make the rows a third narrower,
// or if most tokens have a rare label.
func selectNodeParts(parts *model.LabelParts, gold []int32) (nodeParts *model.LabelParts, firstColumn int) {
	tokenCounts, labelCountOfList := make([]int, parts.LabelCount()), map[string]int{}
	for _, label := range gold {
		tokenCounts[label]++
	}
	for _, list := range parts.ListParts() {
		labelCountOfList[fmt.Sprint(list)]++
	}
	var labels []int
	coveredCount := 0 // of the tokens that have one of labels
	for label, list := range parts.ListParts() {
		if tokenCounts[label] >= minOwnWeightCount || len(list) == 0 || labelCountOfList[fmt.Sprint(list)] > 1 {
			labels = append(labels, label)
			coveredCount += tokenCounts[label]
		}
	}
	width := parts.PartCount() + len(labels)
	if parts.LabelCount() < minManyLabels || 3*width > 2*parts.ColumnCount() || 2*coveredCount < len(gold) || width > model.MaxLabelParts {
		return parts, 0
	}
	return parts.WithOwnParts(labels), parts.LabelCount()
}
