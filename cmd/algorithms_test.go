package cmd_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
)

// computeMarginals tags one sentence with -v2, and returns each token's probability of each label.
func computeMarginals(t *testing.T, model string, tokens ...string) (all []map[string]float64) {
	output := runCommand(t, "crftest", "-v2", "-m", model, writeTemp(t, strings.Join(tokens, "\n")))
	for _, row := range splitSentences(output)[0][1:] {
		marginals := map[string]float64{}
		for _, cell := range row[2:] {
			label, probability, _ := strings.Cut(cell, "/")
			marginals[label] = parseFloat(t, probability)
		}
		all = append(all, marginals)
	}
	return all
}

func TestCRFWithHMMWeightsMatchesHMMPosteriors(t *testing.T) {
	states, symbols := []string{"A", "B", "C"}, []string{"x", "y"}
	start := []float64{0.6, 0.3, 0.1}
	transition := [][]float64{{0.7, 0.2, 0.1}, {0.25, 0.25, 0.5}, {0.1, 0.5, 0.4}} // [from][to]
	emission := [][]float64{{0.9, 0.4, 0.2}, {0.1, 0.6, 0.8}}                      // [symbol][state]

	text := "version: 100\ncost-factor: 1\nmaxid: 18\nxsize: 1\n\nA\nB\nC\n\nU0:%x[0,0]\nU1:%x[-1,0]\nB\n\n0 B\n9 U0:x\n12 U0:y\n15 U1:_B-1\n\n"
	for _, row := range append(append(transition, emission...), start) {
		for _, p := range row {
			text += fmt.Sprintf("%.16f\n", math.Log(p))
		}
	}

	// Sum the joint probability of every sequence of states with these symbols.
	observations := []int{0, 1, 1, 0, 1, 0}
	joint, total := make([][3]float64, len(observations)), 0.0
	var extend func(path []int, p float64, next []float64)
	extend = func(path []int, p float64, next []float64) {
		if len(path) == len(observations) {
			for token, state := range path {
				joint[token][state] += p
			}
			total += p
			return
		}
		for state := range states {
			extend(append(path, state), p*next[state]*emission[observations[len(path)]][state], transition[state])
		}
	}
	extend(nil, 1, start)

	var tokens []string
	for _, symbol := range observations {
		tokens = append(tokens, symbols[symbol])
	}
	got := computeMarginals(t, writeTemp(t, text), tokens...)
	for token := range observations {
		for state, name := range states {
			if expected := joint[token][state] / total; math.Abs(got[token][name]-expected) > 2e-6 {
				t.Errorf("P(%s at %d) is %f, expected %f", name, token, got[token][name], expected)
			}
		}
	}
}

// The example is from Lafferty, McCallum and Pereira (2001). "rib" and "rob" take
// separate states from their first letter on, and "rib" is three times as common.
// A MEMM normalizes locally at "r", so no later letter can change that state's probability.
func TestOnlyTheMEMMHasLabelBias(t *testing.T) {
	const rib, rob = "r rib1\ni rib2\nb rib3\n\n", "r rob1\no rob2\nb rob3\n\n"
	template, train := writeTemp(t, "U:%x[0,0]\nB\n"), writeTemp(t, strings.Repeat(rib+rib+rib+rob, 50))
	for algorithm, expected := range map[string]float64{"MEMM": 0.25, "CRF": 1, "HMM": 1} {
		model := filepath.Join(t.TempDir(), "model")
		runCommand(t, "crflearn", "-a", algorithm, "-c10", template, train, model)
		if got := computeMarginals(t, model, "r", "o", "b")[0]["rob1"]; math.Abs(got-expected) > 0.05 {
			t.Errorf("%s: the first letter of rob is in rob's state with probability %f, expected about %g", algorithm, got, expected)
		}
	}
}
