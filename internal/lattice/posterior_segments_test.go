package lattice

import (
	"math"
	"math/rand/v2"
	"testing"
)

func useSegments(t *testing.T, tokenCount int) {
	oldCells, oldTokens := minSegmentedCells, segmentTokens
	t.Cleanup(func() { minSegmentedCells, segmentTokens = oldCells, oldTokens })
	minSegmentedCells, segmentTokens = 0, tokenCount
}

func TestSegmentedPosteriorMatchesEnumeration(t *testing.T) {
	useSegments(t, 2)
	TestPosteriorMatchesEnumeration(t)
	TestPosteriorSurvivesGradualUnderflow(t)
}

func TestSegmentsKeepProbabilitiesOfSpans(t *testing.T) {
	const from, tokenCount = 3, 50
	s := drawScores(rand.New(rand.NewPCG(7, 8)), 5, 2, from, tokenCount, 4)
	path := make([]int32, len(s.Class))
	new(Viterbi).Decode(s, path)
	path = path[from:][:tokenCount]
	computeProbabilities := func(p *Posterior) (probabilities []float64) {
		var c Conditional
		p.Load(s, 1)
		probabilities = append(probabilities, p.Run(from, path), math.Exp(c.ComputeLogProbability(p, from, path)))
		for first := range tokenCount - 9 {
			probabilities = append(probabilities, c.SumPaths(p, from, first, first+9, func(t int, label, _ int32) bool { return label == path[t] }))
		}
		return probabilities
	}
	expected := computeProbabilities(new(Posterior))
	useSegments(t, 7)
	var p Posterior
	for i, actual := range computeProbabilities(&p) {
		if !(math.Abs(actual/expected[i]-1) < 1e-9) {
			t.Errorf("probability %d is %v, expected %v", i, actual, expected[i])
		}
	}
	if size := len(p.forwardBackward.chain.Nodes); size > 7*s.Stride {
		t.Errorf("forward-backward holds %d scores", size)
	}
}
