package lattice

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNBestListsEveryAllowedPathInOrder(t *testing.T) {
	var n NBest
	for _, scoreScale := range []float64{0, 0.3, 5} {
		forEachFeasibleSentence(scoreScale, func(s *Scores, from int, best []int32) {
			sentence, remainingPaths := s.sliceTokens(from, len(s.Class)), map[string]float64{}
			forEachPath(&sentence, func(path []int32, score float64) {
				if !math.IsInf(score, -1) {
					remainingPaths[fmt.Sprint(path)] = score
				}
			})
			n.Reset(s, from, len(s.Class))
			path, last := make([]int32, len(best)), math.Inf(1)
			for score, ok := n.Next(path); ok; score, ok = n.Next(path) {
				if math.IsInf(last, 1) && !slices.Equal(path, best) {
					t.Fatalf("first path %v, but Viterbi's is %v", path, best)
				}
				if expected, found := remainingPaths[fmt.Sprint(path)]; !found || score != expected || score > last {
					t.Fatalf("path %v scores %v after %v; expected %v, new: %v", path, score, last, expected, found)
				}
				delete(remainingPaths, fmt.Sprint(path))
				last = score
			}
			if len(remainingPaths) > 0 {
				t.Fatalf("missing paths: %v", remainingPaths)
			}
		})
	}
}

func TestNBestFindsNoPathWhereAllAreForbidden(t *testing.T) {
	s := drawScores(rand.New(rand.NewPCG(1, 1)), 2, 1, 3)
	s.Restrict(1, []bool{false, false})
	var n NBest
	n.Reset(s, 0, 3)
	if score, ok := n.Next(make([]int32, 3)); ok {
		t.Errorf("found a path of score %v", score)
	}
}

func BenchmarkNBest(b *testing.B) {
	for _, tokens := range []int{30, 10000} {
		b.Run(fmt.Sprint("100 paths of ", tokens), func(b *testing.B) {
			s, path := drawScores(rand.New(rand.NewPCG(1, 1)), 22, 5, tokens), make([]int32, tokens)
			var n NBest
			for b.Loop() {
				n.Reset(s, 0, tokens)
				for range 100 {
					n.Next(path)
				}
			}
		})
	}
}
