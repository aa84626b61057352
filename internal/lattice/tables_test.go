package lattice

import (
	"math"
	"slices"
	"testing"
)

func TestTablesMatchEnumeration(t *testing.T) {
	const factor = 0.7
	forEachFeasibleSentence(2, func(s *Scores, from int, _ []int32) {
		tables, sentence := ComputeTables(s, from, len(s.Class), factor), s.sliceTokens(from, len(s.Class))
		assertClose := func(name string, got, expected float64) {
			if got != expected && !(math.Abs(got-expected) < 1e-5) {
				t.Fatalf("%s is %v, expected %v", name, got, expected)
			}
		}
		total, maxScore, nodeSums := 0.0, math.Inf(-1), make([]float64, len(tables.Nodes))
		forEachPath(&sentence, func(path []int32, score float64) {
			total += math.Exp(factor * score)
			maxScore = max(maxScore, factor*score)
			sum, previous := 0.0, 0
			for token, label := range path {
				node, matrix := token*s.Labels+int(label), int(tables.MatrixIndexes[token])
				nodeSums[node] += math.Exp(factor * score)
				sum += tables.Nodes[node] + tables.Transitions[(matrix*s.Labels+previous)*s.Labels+int(label)]
				previous = int(label)
			}
			assertClose("a path's score", sum, factor*score)
		})
		assertClose("LogZ", tables.LogZ, math.Log(total))
		assertClose("the best score", slices.Max(tables.Best[len(tables.Best)-s.Labels:]), maxScore)
		for node, sum := range nodeSums {
			if sum > 0 {
				assertClose("a node's log sum", tables.Forward[node]+tables.Backward[node]-tables.Nodes[node], math.Log(sum))
			}
		}
	})
}
