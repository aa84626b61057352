package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The reference is the float32 ForwardBackward, which has the same floors and is tested against enumeration.
func TestLanesMatchForwardBackward(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for labels := 2; labels <= 21; labels++ {
		var lanes LaneForwardBackward
		for _, scoreScale := range []float64{0.5, 3, 60} {
			lengths := make([]int, 20+r.IntN(40))
			for i := range lengths {
				lengths[i] = 1 + r.IntN(9)
			}
			s := drawScores(r, labels, scoreScale, lengths...)
			size, path := s.MatrixSize(), make([]int32, len(s.Class))
			s.Edge = s.Edge[:2*size]
			for token := range path {
				path[token], s.Class[token] = r.Int32N(int32(labels)), min(s.Class[token], 1)
			}
			var nodes []float32
			edges, variances := make([]float32, size), make([]float32, size)
			loss := lanes.Run(s, PlanLanes(&s.Shape, s.Class, path), &nodes, edges, variances)

			var fb ForwardBackward[float32]
			fb.Load(s)
			fb.Run(0, len(path))
			expectedLoss, expectedEdges, expectedVariances := fb.Loss(path), make([]float32, 2*size), make([]float32, 2*size)
			fb.AddPairs(expectedEdges)
			fb.FinishPairs(expectedEdges)
			fb.AddPairVariances(expectedVariances)
			expectedNodes := fb.Marginals()
			for token, label := range path {
				expectedNodes[token*s.Stride+int(label)]--
				if s.Class[token] != Start {
					expectedEdges[s.edgeIndex(token, path[token-1], label)]--
				}
			}
			isClose := func(got, expected float32) bool { return math.Abs(float64(got-expected)) < 1e-4 }
			if !(math.Abs(loss/expectedLoss-1) < 1e-6) || !slices.EqualFunc(nodes, expectedNodes, isClose) ||
				!slices.EqualFunc(edges, expectedEdges[size:], isClose) || !slices.EqualFunc(variances, expectedVariances[size:], isClose) {
				t.Fatalf("%d labels, scale %v: loss %v, expected %v; edges %v, expected %v", labels, scoreScale, loss, expectedLoss, edges, expectedEdges[size:])
			}
		}
	}
}

func TestPlanLanesRejectsOneLongSentence(t *testing.T) {
	s := drawScores(rand.New(rand.NewPCG(1, 2)), 3, 1, append(slices.Repeat([]int{2}, 30), 100)...)
	if PlanLanes(&s.Shape, s.Class, make([]int32, len(s.Class))) != nil {
		t.Fatal("got a plan that fills a tenth of the lanes, expected nil")
	}
}
