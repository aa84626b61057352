package train

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
)

// hideLabels replaces a third of the labels by "_", and a third by a choice of two.
func hideLabels(data []string) (partial []string) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, sentence := range data {
		var text strings.Builder
		for row := range strings.Lines(sentence) {
			cells := strings.Fields(row)
			cells[3] = choose(r, cells[3], "_", fmt.Sprint(cells[3], "|L", r.IntN(3)))
			fmt.Fprintln(&text, strings.Join(cells, " "))
		}
		partial = append(partial, text.String())
	}
	return partial
}

// enumeratePartialObjective sums over all paths of each sentence, and over those that its labels allow.
func enumeratePartialObjective(r *reference) (total float64) {
	for s := range r.batch.Len() {
		first, end := int(r.batch.Sentences[s]), int(r.batch.Sentences[s+1])
		var all, allowed []float64
		var extend func(token, previous int, score float64, isAllowed bool)
		extend = func(token, previous int, score float64, isAllowed bool) {
			if token == end {
				all = append(all, score)
				if isAllowed {
					allowed = append(allowed, score)
				}
				return
			}
			cell := string(r.batch.Label(token))
			for label, step := range r.computeScores(token, token == first)[previous] {
				extend(token+1, label, score+step, isAllowed && (cell == "_" || slices.Contains(strings.Split(cell, "|"), r.Labels[label])))
			}
		}
		extend(first, 0, 0, true)
		total += logSumExp(all) - logSumExp(allowed)
	}
	for _, row := range r.weights {
		total += dot(row, row) / (2 * r.Info.Cost)
	}
	return total
}

func TestPartialLabelsMaximizeMarginalLikelihood(t *testing.T) {
	data, options := hideLabels(drawSentences(1, 40, 4, 3)), newDefaultOptions(model.CRFL2)
	options.PartialLabels, options.Eta = true, 1e-7
	m := fit("U0:%x[0,1]\nU1:%v[0,2]\nB\nB1:%x[0,1]\n", data, options)
	if expected := []string{"L0", "L1", "L2"}; !slices.Equal(m.Labels, expected) {
		t.Fatalf("labels %q, expected %q", m.Labels, expected)
	}
	r := newReference(m, data)
	minimum := enumeratePartialObjective(r)
	assertRelativeClose(t, "the objective", m.Info.Objective, minimum, 1e-5)
	for key, row := range r.weights {
		for i := range row {
			for _, change := range []float64{0.03, -0.03} {
				row[i] += change
				if enumeratePartialObjective(r) < minimum {
					t.Errorf("adding %v to weight %d of %s lowers the objective", change, i, key)
				}
				row[i] -= change
			}
		}
	}
	options.Algorithm, options.Eta = model.SGD, 1e-4
	assertRelativeClose(t, "SGD's objective", fit("U0:%x[0,1]\nU1:%v[0,2]\nB\nB1:%x[0,1]\n", data, options).Info.Objective, minimum, 0.05)
}

func TestPartialLabelsRejectInvalidJobs(t *testing.T) {
	for _, test := range []struct {
		algorithm     model.Algorithm
		data, message string
	}{
		{model.MIRA, "a X\nb Y\nc _\n", "does not support partial_labels"},
		{model.CRFL2, "a _\nb _\n", "no sentences with a known label"},
		{model.CRFL2, "a X\nb Y|\n", `data:2: the partial label "Y|" has an empty alternative`},
	} {
		options := newDefaultOptions(test.algorithm)
		options.PartialLabels = true
		if _, err := read("U:%x[0,0]\nB", []string{test.data}, options); err == nil || !strings.Contains(err.Error(), test.message) {
			t.Errorf("%q: error %v, expected %q", test.data, err, test.message)
		}
	}
}
