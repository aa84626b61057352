package tag

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag/tagtest"
)

// If the tagger never switches to the loaded table, this test times out.
func TestSmallBatchesSwitchToLoadedTableWithSameLabels(t *testing.T) {
	s := tagtest.DrawSample(rand.New(rand.NewPCG(1, 2)), 3, 30)
	for _, threads := range []int{1, 2} {
		tagger := NewEngine(s.Model, threads).NewTagger(Options{})
		var lazyPath []int32
		for lazyPath == nil || !tagger.scorer.unigrams.IsLoaded() {
			if err := tagger.Tag(&s.Batch); err != nil {
				t.Fatal(err)
			}
			if lazyPath == nil {
				lazyPath = slices.Clone(tagger.path)
			}
		}
		if !slices.Equal(tagger.path, lazyPath) {
			t.Errorf("labels from the loaded table %v, from lazy lookups %v", tagger.path, lazyPath)
		}
	}
}

type failingScanTable struct{ model.Table }

var errUnreadable = errors.New("unreadable")

func (failingScanTable) Scan(int, func([]byte, []float32)) error { return errUnreadable }

func TestOnlyLargeInputLoadsAllWeights(t *testing.T) {
	s := tagtest.DrawSample(rand.New(rand.NewPCG(1, 2)), 3, 30)
	s.Model.Unigrams = failingScanTable{s.Model.Unigrams}
	e := NewEngine(s.Model, 1)
	tagger := e.NewTagger(Options{})
	if err := tagger.Tag(&s.Batch); err != nil {
		t.Errorf("one sentence: %v", err)
	}
	e.SetExpectedInputBytes(1 << 20)
	if err := tagger.Tag(&s.Batch); !errors.Is(err, errUnreadable) || tagger.Len() != 0 {
		t.Errorf("a large file: error %v and %d sentences", err, tagger.Len())
	}
}

// Lazy lookups, the loaded table and the word cache each sum rows that have weights only for label parts.
func TestPartOnlyRowsGiveExpectedScores(t *testing.T) {
	const labelCount = 300
	r := rand.New(rand.NewPCG(7, 8))
	lines := []string{"U0:%x[0,0|lower]", "U1:%x[0,0|shape]", "U2:%x[0,0|prefix 1]", "U3:%x[-1,0]", "U4:%x[0,1]"}
	s := tagtest.DrawSampleForTemplates(r, lines, labelCount, 21, 1, 13)
	s.RedrawAsSparse(r, labelCount)
	for _, path := range []string{"lazy", "loaded", "cached"} {
		if path == "cached" {
			s.Model.Info.Step = 1.0 / 256
		}
		e := NewEngine(s.Model, 1)
		if path != "lazy" {
			tagtest.Must(0, e.LoadWeights())
		}
		tagger := e.NewTagger(Options{})
		tagtest.Must(0, tagger.Tag(&s.Batch))
		if isCached := tagger.scorer.wordCache != nil; isCached != (path == "cached") {
			t.Fatalf("%s: isCached = %v", path, isCached)
		}
		for token := range s.Batch.TokenCount() {
			for label := range int32(labelCount) {
				if actual, expected := tagger.scorer.scores.NodeScore(token, label), s.ComputePathScore(token, []int32{label}); float64(actual) != expected {
					t.Fatalf("%s: token %d, label %d scores %v, expected %v", path, token, label, actual, expected)
				}
			}
		}
	}
}

// Two taggers share the transitions, and their masked copy, with different results from a tagger without constraints.
func TestSharedEdgesGiveBestPathsAndMarginals(t *testing.T) {
	const labelCount = 70
	r := rand.New(rand.NewPCG(5, 6))
	for iteration := range 6 {
		s := tagtest.DrawSparseSample(r, labelCount, 3, 2)
		for label := range s.Model.Labels {
			s.Model.Labels[label] = fmt.Sprintf("%c-%d", "BI"[label%2], label/2)
		}
		e, bio := NewEngine(s.Model, 1), Constraints{Scheme: scheme.Scheme{Kind: scheme.BIO}}
		for _, constraints := range []Constraints{bio, {}, bio} {
			total, maxScore, marginals := 0.0, math.Inf(-1), make([]float64, labelCount)
			for n := range int32(labelCount * labelCount) {
				first, second := n/labelCount, n%labelCount
				if constraints.Scheme.Kind == scheme.BIO && (first%2 == 1 || second%2 == 1 && second != first+1) {
					continue
				}
				score := s.ComputePathScore(3, []int32{first, second})
				total, maxScore = total+math.Exp(score), max(maxScore, score)
				marginals[second] += math.Exp(score)
			}
			tagger := e.NewTagger(Options{Constraints: constraints})
			for range 2 {
				if err := tagger.Tag(&s.Batch); err != nil {
					t.Fatal(err)
				}
				sentence := tagger.Sentence(1)
				if score := s.ComputePathScore(3, sentence.Path); score != maxScore {
					t.Fatalf("iteration %d: the path scores %v, and the best %v", iteration, score, maxScore)
				}
				for label, marginal := range sentence.Marginals(1) {
					if math.Abs(marginal-marginals[label]/total) > 1e-7 {
						t.Fatalf("iteration %d: label %d has the marginal %v, expected %v", iteration, label, marginal, marginals[label]/total)
					}
				}
			}
		}
	}
}
