package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// drawConstantScores returns a lattice with one matrix beside that of Start.
func drawConstantScores(r *rand.Rand, labelCount int, lengths ...int) *Scores {
	s := drawScores(r, labelCount, 2, lengths...)
	s.Edge = s.Edge[:2*s.MatrixSize()]
	for t, class := range s.Class {
		s.Class[t] = min(class, 1)
	}
	return s
}

// drawSharedScores returns the same lattice twice: with its own matrix, and with SharedEdges.
func drawSharedScores(r *rand.Rand, labelCount int, lengths ...int) (dense, shared *Scores) {
	dense = drawConstantScores(r, labelCount, lengths...)
	shared = &Scores{Shape: dense.Shape, Node: dense.Node, Class: dense.Class}
	shared.UseSharedEdges(NewSharedEdges(dense.Shape, slices.Clone(dense.Edge)))
	return dense, shared
}

func drawMask(r *rand.Rand, length int, density float64) []bool {
	mask := make([]bool, length)
	for i := range mask {
		mask[i] = r.Float64() < density
	}
	return mask
}

// The dense Viterbi is tested against enumeration. Scores are multiples of 1/4, so ties must break alike too.
func TestBoundedViterbiMatchesDense(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	unreachableCount := 0
	for trial := range 90 {
		labelCount := []int{64, 70, 200, 300, 1100}[trial%5]
		if testing.Short() && labelCount > 300 && trial >= 5 { // minutes under emulation
			continue
		}
		density := []float64{1, 0.5, 2 / float64(labelCount)}[trial%3]
		dense, shared := drawSharedScores(r, labelCount, 1, 9, 2, 14)
		allowed := drawMask(r, labelCount*labelCount, density)
		dense.RestrictTransitions(allowed)
		shared.RestrictTransitions(allowed)
		dense.Restrict(r.IntN(len(dense.Class)), drawMask(r, labelCount, density))

		var v Viterbi
		for label := 0; label < min(labelCount, 200) && trial%2 == 0; label++ { // forces the tight bounds
			for block := range shared.shared.blockCount {
				v.bounded.gainFinder.addLooseCost(shared.shared, uint32(label), block, shared.Stride)
			}
		}
		expected, actual := make([]int32, len(dense.Class)), make([]int32, len(dense.Class))
		expectedCount, actualCount := v.Decode(dense, expected), v.Decode(shared, actual)
		end := expectedCount
		for end < len(dense.Class) && dense.Class[end] != Start {
			end--
		}
		if actualCount != expectedCount || !slices.Equal(actual[:end], expected[:end]) {
			t.Fatalf("trial %d: got %v up to %d, expected %v up to %d", trial, actual, actualCount, expected, expectedCount)
		}
		if expectedCount < len(expected) {
			unreachableCount++
		} else if kept := len(v.bounded.labels); density == 1 && labelCount == 200 && trial%2 == 0 && kept == len(expected)*labelCount {
			t.Fatalf("trial %d: no label was skipped", trial)
		}
	}
	if unreachableCount == 0 {
		t.Error("no lattice had an unreachable token")
	}
}

func TestSharedNBestMatchesDense(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	for trial := range 12 {
		labelCount := []int{64, 70, 300}[trial%3]
		dense, shared := drawSharedScores(r, labelCount, 8)
		allowed := drawMask(r, labelCount*labelCount, []float64{1, 0.3}[trial%2])
		dense.RestrictTransitions(allowed)
		shared.RestrictTransitions(allowed)
		var expected, actual NBest
		expected.Reset(dense, 0, 8)
		actual.Reset(shared, 0, 8)
		expectedPath, actualPath := make([]int32, 8), make([]int32, 8)
		for rank := range 30 {
			expectedScore, _ := expected.Next(expectedPath)
			if score, hasPath := actual.Next(actualPath); !hasPath || score != expectedScore || !slices.Equal(actualPath, expectedPath) {
				t.Fatalf("trial %d, rank %d: got %v with %v, expected %v with %v", trial, rank, actualPath, score, expectedPath, expectedScore)
			}
		}
	}
}

func TestPrunedMatchesEnumerationOfCandidates(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for trial := range 40 {
		labelCount := []int{2, 5, 9, 40}[trial%4]
		s := drawConstantScores(r, labelCount, [][]int{{1, 5, 3}, {3, 2}, {4}, {3}}[trial%4]...)
		p, gold := Pruned{MaxCandidates: 1 + trial%7, Beam: 3}, make([]int32, len(s.Class))
		p.Reset(len(gold))
		for token := range gold {
			gold[token] = r.Int32N(int32(labelCount))
			p.AddToken(s.nodeRow(token), gold[token], s.Class[token] == Start)
			assertBestCandidates(t, &p, s.nodeRow(token), gold[token])
		}
		loss := p.Run(func(from, to int32) float32 { return s.Edge[(s.Rows+int(from))*s.Stride+int(to)] })

		var total, goldPotential float64
		nodes, pairs := map[[2]int]float64{}, map[[2]int]float64{} // by token and index
		forEachPath(s, func(path []int32, score float64) {
			indexes := make([]int, len(path))
			for token, label := range path {
				indexes[token] = slices.IndexFunc(p.Tokens[token].Candidates, func(c Candidate) bool { return c.Label == label })
			}
			if slices.Contains(indexes, -1) {
				return
			}
			total += math.Exp(score)
			if slices.Equal(path, gold) {
				goldPotential = math.Exp(score)
			}
			for token, j := range indexes {
				nodes[[2]int{token, j}] += math.Exp(score)
				if s.Class[token] != Start {
					pairs[[2]int{token, indexes[token-1]*len(p.Tokens[token].Candidates) + j}] += math.Exp(score)
				}
			}
		})
		maxError := math.Abs(loss + math.Log(goldPotential/total))
		for key, sum := range nodes {
			maxError = max(maxError, math.Abs(p.Tokens[key[0]].Candidates[key[1]].Marginal-sum/total))
		}
		for key, sum := range pairs {
			maxError = max(maxError, math.Abs(p.Tokens[key[0]].Pairs[key[1]]-sum/total))
		}
		if !(maxError < 1e-9) {
			t.Fatalf("trial %d: the loss or a marginal is off by %g", trial, maxError)
		}
	}
}

// assertBestCandidates checks the token that was added last.
func assertBestCandidates(t *testing.T, p *Pruned, scores []float32, gold int32) {
	t.Helper()
	threshold := slices.Max(scores) - p.Beam
	others := slices.DeleteFunc(slices.Delete(slices.Clone(scores), int(gold), int(gold)+1), func(x float32) bool { return x <= threshold })
	slices.Sort(others)
	slices.Reverse(others)
	expected := append([]float32{scores[gold]}, others[:min(len(others), p.MaxCandidates)]...)
	var actual []float32
	for _, c := range p.Tokens[len(p.Tokens)-1].Candidates {
		actual = append(actual, scores[c.Label])
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("the candidates score %v, expected %v", actual, expected)
	}
}

func TestColumnScorerAddsParts(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for trial := range 50 {
		labelCount, partCount, tokenCount := 1+r.IntN(300), trial%9, 1+r.IntN(40)
		partsOfLabel := make([][]uint32, labelCount)
		for label := range partsOfLabel {
			for part, isPresent := range drawMask(r, partCount, 0.4) {
				if isPresent {
					partsOfLabel[label] = append(partsOfLabel[label], uint32(part))
				}
			}
		}
		getWeight := func(token, column int) float32 { return float32((token*31+column*17)%23 - 11) }
		stride, hasLabelWeights := (labelCount+7)&^3, trial%2 == 0
		nodes := slices.Repeat([]float32{7}, tokenCount*stride)
		NewColumnScorer(partsOfLabel, partCount).Score(nodes, stride, hasLabelWeights, func(token int, columns []float32) {
			for column := range labelCount + partCount {
				if column >= labelCount || hasLabelWeights {
					columns[column] += getWeight(token, column)
				}
			}
		})
		expected := make([]float32, len(nodes))
		for token := range tokenCount {
			for label, parts := range partsOfLabel {
				if hasLabelWeights {
					expected[token*stride+label] = getWeight(token, label)
				}
				for _, part := range parts {
					expected[token*stride+label] += getWeight(token, labelCount+int(part))
				}
			}
		}
		if !slices.Equal(nodes, expected) {
			t.Fatalf("trial %d: got %v, expected %v", trial, nodes, expected)
		}
	}
}

func TestStarMatchesEnumerationOfItsPaths(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for trial := range 30 {
		labelCount := []int{3, 6, 50}[trial%3]
		s := drawConstantScores(r, labelCount, []int{6, 1 + trial%4, 3}[trial%3])
		gold, hubs := make([]int32, len(s.Class)), make([][]uint32, len(s.Class))
		for token := range gold {
			for _, label := range r.Perm(labelCount)[:1+r.IntN(3)] {
				gold[token], hubs[token] = int32(label), append(hubs[token], uint32(label))
			}
		}
		var total, goldPotential float64
		nodes, pairs := make([]float64, len(s.Node)), make([]float64, s.MatrixSize())
		forEachPath(s, func(path []int32, score float64) {
			for token := 1; token < len(path); token++ {
				if !slices.Contains(hubs[token-1], uint32(path[token-1])) && !slices.Contains(hubs[token], uint32(path[token])) {
					return
				}
			}
			total += math.Exp(score)
			if slices.Equal(path, gold) {
				goldPotential = math.Exp(score)
			}
			for token, label := range path {
				nodes[token*s.Stride+int(label)] += math.Exp(score)
				if token > 0 {
					pairs[int(path[token-1])*s.Stride+int(label)] += math.Exp(score)
				}
			}
		})
		star := NewStar(s.Shape)
		star.Load(s.Edge[s.MatrixSize():])
		marginals, loss := star.Run(s.Node, hubs, gold)
		maxError := math.Abs(loss + math.Log(goldPotential/total))
		for i, actual := range slices.Concat(marginals, star.FinishPairs()) {
			if i < len(nodes) {
				maxError = max(maxError, math.Abs(float64(actual)-nodes[i]/total))
			} else {
				maxError = max(maxError, math.Abs(float64(actual)-pairs[i-len(nodes)]/total))
			}
		}
		if !(maxError < 1e-4) {
			t.Fatalf("trial %d: the loss or a marginal is off by %g", trial, maxError)
		}
	}
}

func TestSharedPosteriorMatchesDense(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 12))
	var expected, actual Posterior
	for trial := range 12 {
		dense, shared := drawSharedScores(r, 70, 6)
		if trial%2 == 0 {
			allowed := drawMask(r, 70*70, 0.5)
			dense.RestrictTransitions(allowed)
			shared.RestrictTransitions(allowed)
		}
		path := make([]int32, len(dense.Class))
		new(Viterbi).Decode(dense, path)
		for _, factor := range []float64{1, 2, 5, 100} {
			expected.Load(dense, factor)
			actual.Load(shared, factor)
			maxError := math.Abs(expected.Run(0, path) - actual.Run(0, path))
			for token := range path {
				for label, marginal := range expected.Marginals(token) {
					maxError = max(maxError, math.Abs(marginal-actual.Marginals(token)[label]))
				}
			}
			if !(maxError < 1e-7) {
				t.Fatalf("trial %d, factor %g: a probability is off by %g", trial, factor, maxError)
			}
		}
	}
}
