package tag

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag/tagtest"
)

// TestSplitModelMatchesEnumeration compares paths and marginals with sums over all label paths, under biases and emissions.
func TestSplitModelMatchesEnumeration(t *testing.T) {
	const tokenCount, outsideBias, insideBias = 4, -0.75, 0.5
	r := rand.New(rand.NewPCG(17, 0))
	for _, kind := range []scheme.Kind{scheme.BIO, scheme.IOB1, scheme.IOE1, scheme.IOE2} {
		labels := []string{"B-X", "I-X", "O"}
		if kind == scheme.IOE1 || kind == scheme.IOE2 {
			labels[0] = "E-X"
		}
		s := scheme.Scheme{Kind: kind, RolePosition: scheme.Prefix}
		split, rules := s.NewTagset(labels).NewSplit(), s.NewRules(labels)
		sample := tagtest.DrawSample(r, len(split.Names), 2, tokenCount)
		m := sample.Model
		m.Labels, m.Info.Scheme, m.Info.TrainScheme, m.Info.OutsideBias = split.Names, s, scheme.BIOES, outsideBias
		emissions := slices.Collect(slices.Chunk(tagtest.DrawWeights(r, (2+tokenCount)*len(labels)), len(labels)))

		weights, total := map[string]float64{}, 0.0
		var marginals [tokenCount][3]float64
		for code := range int32(3 * 3 * 3 * 3) {
			path := []int32{code % 3, code / 3 % 3, code / 9 % 3, code / 27}
			isLegal, previous, score := rules.Allows(path[tokenCount-1], scheme.SentenceBoundary), int32(scheme.SentenceBoundary), 0.0
			for i, label := range path {
				isLegal = isLegal && rules.Allows(previous, label)
				score += float64(emissions[2+i][label]) + []float64{0, insideBias, outsideBias}[label]
				previous = label
			}
			if !isLegal {
				continue
			}
			states := slices.Clone(path)
			split.ConvertPaths(slices.Values([][]int32{states}))
			weight := math.Exp(score + sample.ComputePathScore(2, states))
			weights[fmt.Sprint(path)] = weight
			total += weight
			for i, label := range path {
				marginals[i][label] += weight
			}
		}

		tagger := NewEngine(m, 1).NewTagger(Options{Constraints: Constraints{Scheme: s}, Bias: map[string]float64{"I-X": insideBias}})
		if err := tagger.TagWith(&sample.Batch, emissions); err != nil {
			t.Fatal(err)
		}
		first, sentence := tagger.Sentence(0), tagger.Sentence(1)
		first.Marginals(0) // must not be reused for the next sentence
		for i, expected := range marginals {
			for label, got := range sentence.Marginals(i) {
				if math.Abs(got-expected[label]/total) > 1e-5 {
					t.Errorf("%v: marginal [%d][%d] = %g, expected %g", kind, i, label, got, expected[label]/total)
				}
			}
		}
		previousProbability := 1.0
		for path, probability := range sentence.Paths(1000) {
			if expected := weights[fmt.Sprint(path)] / total; math.Abs(probability-expected) > 1e-4*expected || probability > previousProbability {
				t.Fatalf("%v: path %v has probability %g after %g, expected %g", kind, path, probability, previousProbability, expected)
			}
			delete(weights, fmt.Sprint(path))
			previousProbability = probability
		}
		if len(weights) > 0 {
			t.Errorf("%v: n-best omits %d legal paths", kind, len(weights))
		}
	}
}
