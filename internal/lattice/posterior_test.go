package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// forEachFeasibleSentence draws small lattices of two sentences, half of them with constraints.
// If a path exists, it calls test with the start and the Viterbi path of the second sentence.
func forEachFeasibleSentence(scoreScale float64, test func(s *Scores, from int, best []int32)) {
	r := rand.New(rand.NewPCG(3, 4))
	for iteration := range 300 {
		labels, from := 1+r.IntN(5), 2
		s := drawScores(r, labels, scoreScale, from, 1+r.IntN(5))
		if iteration%2 == 1 {
			allowed := make([]bool, labels*labels)
			for i := range allowed {
				allowed[i] = r.IntN(4) > 0
			}
			s.RestrictTransitions(allowed)
			s.Restrict(len(s.Class)-1, allowed[r.IntN(labels)*labels:])
		}
		path := make([]int32, len(s.Class))
		if new(Viterbi).Decode(s, path) == len(path) {
			test(s, from, path[from:])
		}
	}
}

func TestPosteriorMatchesEnumeration(t *testing.T) {
	for _, scoreScale := range []float64{0.5, 2, 60, 500} {
		for _, factor := range []float64{1, 1e-9, 0.3, 7, 1e9, 1e300} {
			forEachFeasibleSentence(scoreScale, func(s *Scores, from int, best []int32) {
				var p Posterior
				sentence := s.sliceTokens(from, len(s.Class))
				maxScore, total, expected := math.Inf(-1), 0.0, make([]float64, len(sentence.Node))
				forEachPath(&sentence, func(_ []int32, score float64) { maxScore = max(maxScore, score) })
				forEachPath(&sentence, func(path []int32, score float64) {
					weight := math.Exp(factor * (score - maxScore))
					total += weight
					for i, label := range path {
						expected[i*s.Stride+int(label)] += weight
					}
				})
				assertClose := func(name string, got, expected float64) {
					if !(math.Abs(got-expected) < 1.5e-6) {
						t.Fatalf("score scale %v, factor %v: %s is %v, expected %v", scoreScale, factor, name, got, expected)
					}
				}
				p.Load(s, factor)
				assertClose("the best path's probability", p.Run(from, best), 1/total)
				for i := range best {
					for j, q := range p.Marginals(i) {
						assertClose("a marginal", q, expected[i*s.Stride+j]/total)
					}
				}
			})
		}
	}
}

// Each token's scores are small, but only self-transitions are allowed. So the ratio of the two
// paths' potentials exceeds the range of float64 at the middle token, and returns to 1 at the end.
func TestPosteriorSurvivesGradualUnderflow(t *testing.T) {
	const tokens = 200
	s := drawScores(rand.New(rand.NewPCG(1, 1)), 2, 0, tokens)
	s.RestrictTransitions([]bool{true, false, false, true})
	for i := range tokens {
		s.nodeRow(i)[2*i/tokens] = 10
	}
	var p Posterior
	p.Load(s, 1)
	if best, marginal := p.Run(0, make([]int32, tokens)), p.Marginals(tokens / 2)[1]; !(math.Abs(best-0.5)+math.Abs(marginal-0.5) < 1e-9) {
		t.Errorf("probability %v and marginal %v, expected 0.5", best, marginal)
	}
}

func TestNormalizerMatchesLocalSoftmax(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, scoreScale := range []float64{1, 3, 400} {
		raw := drawScores(r, 3, scoreScale, 3, 1, 2)
		s := *raw
		s.Node = slices.Clone(raw.Node)
		new(Normalizer).Normalize(&s)
		forEachPath(&s, func(path []int32, score float64) {
			expected, previous := 0.0, int32(0)
			for i, label := range path {
				localScore := func(j int32) float64 { return float64(raw.NodeScore(i, j) + raw.EdgeScore(i, previous, j)) }
				maxScore := max(localScore(0), localScore(1), localScore(2))
				expected += localScore(label) - maxScore - math.Log(math.Exp(localScore(0)-maxScore)+math.Exp(localScore(1)-maxScore)+math.Exp(localScore(2)-maxScore))
				previous = label
			}
			if !(math.Abs(score-expected) < 2e-6*scoreScale) {
				t.Fatalf("path %v scores %v, expected %v", path, score, expected)
			}
		})
	}
}
