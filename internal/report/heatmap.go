package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/crfkit/internal/eval"
)

// maxHeatMapLabels is the maximum number of labels in a heat map.
const maxHeatMapLabels = 64

// A heatMap is a square table of shaded cells, one row for each label.
type heatMap struct {
	Rows         []heatRow
	OmittedCount int // labels that did not fit
}

type heatRow struct {
	Label string
	Cells []heatCell
}

type heatCell struct {
	Text, Tooltip string
	Opacity       int  // the colour's opacity in per cent
	IsNegative    bool // red instead of blue
}

// SizeClass returns the CSS class of the cells. Dense cells are too small to show their numbers.
func (m *heatMap) SizeClass() string {
	switch n := len(m.Rows); {
	case n > 24:
		return "dense"
	case n > 9:
		return "medium"
	}
	return "large"
}

func newHeatMap(labels []string, cell func(row, column int) heatCell) *heatMap {
	shownCount := min(len(labels), maxHeatMapLabels)
	m := &heatMap{OmittedCount: len(labels) - shownCount}
	for r, label := range labels[:shownCount] {
		row := heatRow{Label: label}
		for c := range shownCount {
			row.Cells = append(row.Cells, cell(r, c))
		}
		m.Rows = append(m.Rows, row)
	}
	return m
}

// computeOpacity returns the opacity ceil(75*sqrt(fraction)), in per cent. The square root keeps
// small fractions visible, and the maximum of 75 keeps text readable.
func computeOpacity(fraction float64) int { return int(math.Ceil(75 * math.Sqrt(fraction))) }

// newConfusionMap has gold labels as rows, most frequent first. A diagonal cell is shaded by
// count/rowTotal, and any other by count/largestConfusionCount.
func newConfusionMap(scores *eval.Report) *heatMap {
	byGold := slices.SortedStableFunc(slices.Values(scores.Labels), func(a, b eval.Score) int { return cmp.Compare(b.Gold, a.Gold) })
	var labels []string
	counts := map[[2]string]int64{}
	for _, s := range byGold {
		labels = append(labels, s.Name)
		counts[[2]string{s.Name, s.Name}] = s.Correct
	}
	for _, c := range scores.Confusions {
		counts[[2]string{c.Gold, c.Predicted}] = c.Count
	}
	return newHeatMap(labels, func(gold, predicted int) heatCell {
		count := counts[[2]string{labels[gold], labels[predicted]}]
		if count == 0 {
			return heatCell{}
		}
		denominator := byGold[gold].Gold
		if gold != predicted {
			denominator = scores.Confusions[0].Count
		}
		return heatCell{
			Text:       fmt.Sprint(count),
			Tooltip:    fmt.Sprintf("%s tagged as %s: %d of %d", labels[gold], labels[predicted], count, byGold[gold].Gold),
			Opacity:    computeOpacity(float64(count) / float64(denominator)),
			IsNegative: gold != predicted,
		}
	})
}

// newTransitionMap has the most frequent labels first. It shades a weight by
// its distance from the mean, since a constant added to all changes no result and an HMM's are all negative.
func newTransitionMap(labels []string, weights []float32, scores *eval.Report) *heatMap {
	if len(weights) == 0 {
		return nil
	}
	gold, index := map[string]int64{}, map[string]int{}
	for _, s := range scores.Labels {
		gold[s.Name] = s.Gold
	}
	for i, label := range labels {
		index[label] = i
	}
	byGold := slices.SortedStableFunc(slices.Values(labels), func(a, b string) int { return cmp.Compare(gold[b], gold[a]) })
	mean := 0.0
	for _, w := range weights {
		mean += float64(w) / float64(len(weights))
	}
	maxDistance := max(float64(slices.Max(weights))-mean, mean-float64(slices.Min(weights)), 1e-6)
	return newHeatMap(byGold, func(row, column int) heatCell {
		previous, current := byGold[row], byGold[column]
		w := float64(weights[index[previous]*len(labels)+index[current]])
		return heatCell{
			Text:       strings.Replace(fmt.Sprintf("%.1f", w), "-0.0", "0.0", 1),
			Tooltip:    fmt.Sprintf("%s then %s: %.3f", previous, current, w),
			Opacity:    computeOpacity(math.Abs(w-mean) / maxDistance),
			IsNegative: w < mean,
		}
	})
}
