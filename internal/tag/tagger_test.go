package tag

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/tag/tagtest"
)

// tagSample tags the sample with loaded weights if isLoaded is set, and else with lazy lookups.
func tagSample(t *testing.T, s *tagtest.Sample, isLoaded bool) *Tagger {
	e := NewEngine(s.Model, 2)
	e.unigrams.ExpectTokens(1) // an input this small is never loaded in the background
	e.bigrams.ExpectTokens(1)
	tagger := e.NewTagger(Options{})
	for range 2 { // the first batch always uses lazy lookups
		if err := tagger.Tag(&s.Batch); err != nil {
			t.Fatal(err)
		}
		if isLoaded && e.LoadWeights() != nil {
			t.Fatal(e.LoadWeights())
		}
	}
	if isLazy := !tagger.scorer.unigrams.IsLoaded(); isLazy == isLoaded {
		t.Fatalf("the tagger uses lazy lookups: %v", isLazy)
	}
	return tagger
}

func TestLazyAndLoadedScoresMatchDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for iteration := range 60 {
		labels, draw := []int{1, 2, 4, 5, 9, 50, 130}[iteration%7], tagtest.DrawSample
		if iteration%3 == 0 {
			draw = tagtest.DrawSparseSample
		}
		s := draw(r, labels, 0, 1, 2, 0, 0, 12, 3, r.IntN(2))
		for _, isLoaded := range []bool{false, true} {
			tagger := tagSample(t, s, isLoaded)
			for token := range s.Batch.TokenCount() {
				from, to := r.Int32N(int32(labels)), r.Int32N(int32(labels))
				actual := float64(tagger.scorer.scores.NodeScore(token, to) + tagger.scorer.scores.EdgeScore(token, from, to))
				if slices.Contains(s.Batch.Sentences, uint32(token)) {
					from = -1
				}
				if expected := s.ComputeLocalScore(token, from, to); actual != expected {
					t.Fatalf("%q, loaded %v: token %d scores %v, expected %v", s.Model.Templates.Lines(), isLoaded, token, actual, expected)
				}
			}
		}
	}
}

func TestProbabilitiesMatchEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	assertClose := func(description string, actual, expected float64) {
		if !(math.Abs(actual-expected) < 1e-5) {
			t.Fatalf("%s is %v, expected %v", description, actual, expected)
		}
	}
	for iteration := range 24 {
		const labels, length, paths = 3, 3, 27
		s := tagtest.DrawSample(r, labels, 2, length)
		s.Model.Info.Algorithm = []model.Algorithm{model.CRFL2, model.HMM, model.MEMM}[iteration%3]
		if iteration >= 18 {
			s = tagtest.DrawSparseSample(r, labels, 2, length)
		}
		if s.Model.Info.Algorithm == model.HMM {
			s.Model.Start = tagtest.DrawWeights(r, labels)
		}
		total, marginals := 0.0, make([]float64, labels)
		for n := range int32(paths) {
			weight := math.Exp(s.ComputePathScore(2, []int32{n % 3, n / 3 % 3, n / 9}))
			total += weight
			marginals[n/3%3] += weight
		}
		sentence := tagSample(t, s, iteration%2 == 0).Sentence(1)
		seenPaths, previousProbability := map[string]bool{}, 1.0
		for path, probability := range sentence.Paths(100) {
			assertClose("a path's probability", probability, math.Exp(s.ComputePathScore(2, path))/total)
			assertClose("the increase from one path to the next", max(probability-previousProbability, 0), 0)
			seenPaths[fmt.Sprint(path)] = true
			previousProbability = probability
		}
		assertClose("the number of paths", float64(len(seenPaths)), paths)
		for label, marginal := range sentence.Marginals(1) {
			assertClose("a marginal", marginal, marginals[label]/total)
		}
	}
}
