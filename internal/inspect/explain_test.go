package inspect

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/tag/tagtest"
)

func TestExplanationMatchesPathScores(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	assertClose := func(description string, actual, expected float64) {
		if !(math.Abs(actual-expected) < 1e-5) {
			t.Fatalf("%s is %v, expected %v", description, actual, expected)
		}
	}
	for iteration := range 24 {
		const labelCount = 3
		s := tagtest.DrawSample(r, labelCount, 2, 3)
		s.Model.Info.Algorithm = []model.Algorithm{model.CRFL2, model.HMM, model.MEMM}[iteration%3]
		if s.Model.Info.Algorithm == model.HMM {
			s.Model.Start = tagtest.DrawWeights(r, labelCount)
		}
		engine := tag.NewEngine(s.Model, 1)
		if iteration%2 == 0 {
			tagtest.Must(0, engine.LoadWeights())
		}
		tagger := engine.NewTagger(tag.Options{})
		tagtest.Must(0, tagger.Tag(&s.Batch))
		sentence := tagger.Sentence(1)
		e := Explain(s.Model, &sentence)
		assertClose("the explained score", e.Score, s.ComputePathScore(2, sentence.Path))
		if d := e.Tokens[1]; d.Next != nil {
			other := slices.Clone(sentence.Path)
			other[1] = int32(slices.Index(s.Model.Labels, d.Labels[1]))
			assertClose("the runner-up's loss", d.Scores[0]+d.Next[0]-d.Scores[1]-d.Next[1], e.Score-s.ComputePathScore(2, other))
		}
	}
}
