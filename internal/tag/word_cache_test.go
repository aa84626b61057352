package tag

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/tag/tagtest"
)

func TestWordCacheGivesTheSameScoresAndFeatures(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	lines := []string{"U50:%x[0,0|lower]", "U51:%x[0,0|shape]/%x[0,0]", "U52:%x[-1,0|length]", "U53:%x[0,0|previous 1]", "U54:%x[0,0|same 1|prefix 1]",
		"U58:%x[-1,1|same -1]/%x[-1,0]", "U59:%x[0,0|next 0|same 1]"}
	for range 3 {
		lines = append(lines, "U55:%x[-2..2,0]", "U56:%x[0,0|class]")
	}
	for iteration := range 20 {
		s := tagtest.DrawSampleForTemplates(r, slices.Concat(lines, []string{"B", "B1:%x[0,0|suffix 1]", "U57:%x[0,0]/%x[1,1]"}[:iteration%4]), 1+r.IntN(30), 0, 1, 2, 0, 12, 3)
		uncached := tagSample(t, s, true)
		s.Model.Info.Step = 1.0 / 256
		engine := NewEngine(s.Model, 1)
		tagtest.Must(0, engine.LoadWeights())
		cached := engine.NewTagger(Options{})
		var first corpus.Batch // leaves some words for the second batch to add
		first.Reset()
		first.AddRow("b", "a", "0")
		first.EndSentence()
		tagtest.Must(0, cached.Tag(&first))
		tagtest.Must(0, cached.Tag(&s.Batch))
		if uncached.scorer.wordCache != nil || cached.scorer.wordCache == nil {
			t.Fatal("the cache must be used exactly if the weights are rounded")
		}
		if !slices.Equal(cached.scorer.scores.Node, uncached.scorer.scores.Node) || !slices.Equal(cached.path, uncached.path) {
			t.Fatalf("iteration %d: the scores or paths differ", iteration)
		}
		listFeatures := func(tagger *Tagger) (features []string) {
			sentence := tagger.Sentence(4)
			sentence.ForEachFeature(3, func(feature string, _ []float32, _ float32) { features = append(features, feature) })
			return features
		}
		if got, expected := listFeatures(cached), listFeatures(uncached); !slices.Equal(got, expected) {
			t.Fatalf("got features %q, expected %q", got, expected)
		}
		first.AddRow("\xff", "a", "0")
		first.EndSentence()
		if err := cached.Tag(&first); err == nil || cached.Len() != 1 {
			t.Fatalf("invalid UTF-8 gave %d sentences and the error %v", cached.Len(), err)
		}
	}
}
