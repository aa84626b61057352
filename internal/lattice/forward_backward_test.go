package lattice

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/vec"
)

// drawScores makes sentences of the given lengths with three classes of
// transitions. Scores are multiples of 1/4, so that ties occur.
func drawScores(r *rand.Rand, labels int, scoreScale float64, lengths ...int) *Scores {
	s := &Scores{Shape: vec.NewShape(labels)}
	for _, n := range lengths {
		s.Class = append(s.Class, Start)
		for range n - 1 {
			s.Class = append(s.Class, 1+r.Uint32N(3))
		}
	}
	s.Node, s.Edge = make([]float32, len(s.Class)*s.Stride), make([]float32, 4*s.MatrixSize())
	fillRow := func(row []float32) {
		for j := range labels {
			row[j] = float32(math.Round(4*scoreScale*(r.NormFloat64()-1)) / 4)
		}
	}
	for t := range s.Class {
		fillRow(s.Node[t*s.Stride:])
	}
	for class := 1; class < 4; class++ {
		for i := range labels {
			fillRow(s.Edge[(class*s.Rows+i)*s.Stride:])
		}
	}
	return s
}

// forEachPath visits every path with its score.
func forEachPath(s *Scores, visit func(path []int32, score float64)) {
	path := make([]int32, len(s.Class))
	var extendPath func(t int, previous int32, score float64)
	extendPath = func(t int, previous int32, score float64) {
		if t == len(path) {
			visit(path, score)
			return
		}
		for label := range int32(s.Labels) {
			path[t] = label
			extendPath(t+1, label, score+float64(s.NodeScore(t, label))+float64(s.EdgeScore(t, previous, label)))
		}
	}
	extendPath(0, 0, 0)
}

func forEachSmallLattice(test func(s *Scores)) {
	r := rand.New(rand.NewPCG(1, 2))
	for labels, lengths := range []([]int){
		2: {1, 5, 1, 3}, 3: {4, 3}, 4: {2, 4}, 5: {3, 2}, 9: {4}, 22: {3}, 30: {1, 2}, 44: {3}, 70: {2}, 300: {2},
	} {
		for i := 0; i < 3 && lengths != nil; i++ {
			test(drawScores(r, labels, 2, lengths...))
		}
	}
}

func checkForwardBackward[F vec.Float](t *testing.T, s *Scores, tolerance float64) {
	total := 0.0
	nodes, pairs := make([]float64, len(s.Node)), make([]float64, len(s.Edge))
	var last []int32
	var lastScore float64
	forEachPath(s, func(path []int32, score float64) {
		p := math.Exp(score)
		total, last, lastScore = total+p, path, score
		for i, label := range path {
			nodes[i*s.Stride+int(label)] += p
			if s.Class[i] != Start {
				pairs[s.edgeIndex(i, path[i-1], label)] += p
			}
		}
	})
	var z ForwardBackward[F]
	z.Load(s)
	z.Run(0, len(s.Class))
	assertClose := func(name string, got, expected float64) {
		if !(math.Abs(got-expected) <= tolerance) {
			t.Fatalf("%d labels: %s is %v, expected %v", s.Labels, name, got, expected)
		}
	}
	assertClose("log Z", z.LogZ(), math.Log(total))
	assertClose("loss", z.Loss(last), math.Log(total)-lastScore)
	for i, q := range z.Marginals() {
		assertClose("a marginal", float64(q), nodes[i]/total)
	}
	counts := make([]F, len(s.Edge))
	z.AddPairs(counts)
	z.FinishPairs(counts)
	for i, q := range counts {
		assertClose("a transition count", float64(q), pairs[i]/total)
	}
}

func TestForwardBackwardMatchesEnumeration(t *testing.T) {
	forEachSmallLattice(func(s *Scores) {
		checkForwardBackward[float32](t, s, 5e-6)
		checkForwardBackward[float64](t, s, 1e-11)
	})
}

func TestViterbiMatchesEnumeration(t *testing.T) {
	forEachSmallLattice(func(s *Scores) {
		// Among equals, Viterbi prefers the first label at the last token, and so on backwards.
		var expected []int32
		maxScore := math.Inf(-1)
		forEachPath(s, func(path []int32, score float64) {
			reversed := slices.Clone(path)
			slices.Reverse(reversed)
			if score > maxScore || score == maxScore && slices.Compare(reversed, expected) < 0 {
				expected, maxScore = reversed, score
			}
		})
		slices.Reverse(expected)
		got := make([]int32, len(expected))
		if reachedCount := new(Viterbi).Decode(s, got); reachedCount != len(got) || !slices.Equal(got, expected) {
			t.Fatalf("%d labels: reached %d with %v, expected %v", s.Labels, reachedCount, got, expected)
		}
	})
}

// Long lattices select the vector backtraces. Scores are multiples of 1/4, so ties must break alike too.
func TestVectorBacktracesMatchScalar(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, labelCount := range []int{1, 2, 4, 5, 8, 9, 22, 44, 70} {
		s := drawScores(r, labelCount, 1, 300, 1, 256, 40)
		for token := 0; token < len(s.Class) && labelCount > 1; token += 3 {
			s.Node[token*s.Stride+r.IntN(labelCount)] = forbiddenScore
		}
		var v Viterbi
		expected, actual := make([]int32, len(s.Class)), make([]int32, len(s.Class))
		if v.Decode(s, actual) != v.backtraceByColumns(s, expected) || !slices.Equal(actual, expected) {
			t.Errorf("%d labels: got %v, expected %v", labelCount, actual, expected)
		}
	}
}

func TestViterbiReportsFirstUnreachableToken(t *testing.T) {
	s := drawScores(rand.New(rand.NewPCG(3, 4)), 3, 2, 4, 3, 2)
	expected, got := make([]int32, 9), make([]int32, 9)
	new(Viterbi).Decode(s, expected)
	for j := range 3 {
		s.Node[5*s.Stride+j] = float32(math.Inf(-1))
	}
	if reachedCount := new(Viterbi).Decode(s, got); reachedCount != 5 || !slices.Equal(got[:4], expected[:4]) {
		t.Errorf("reached %d with %v, expected 5 with %v first", reachedCount, got, expected[:4])
	}
}

func TestExtremeScoresStayFinite(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, scoreScale := range []float64{30, 1e3, 1e9} {
		s := drawScores(r, 7, scoreScale, 5000, 1, 20)
		var z ForwardBackward[float32]
		z.Load(s)
		z.Run(0, len(s.Class))
		counts := make([]float32, len(s.Edge))
		z.AddPairs(counts)
		z.FinishPairs(counts)
		sum := func(xs []float32) (total float64) {
			for _, x := range xs {
				total += float64(x)
			}
			return total
		}
		loss, labels, pairs := z.Loss(make([]int32, 5021)), sum(z.Marginals()), sum(counts)
		if !(loss > 0 && loss < 1e15 && math.Abs(labels-5021) < 0.1 && math.Abs(pairs-5018) < 0.5) {
			t.Errorf("score scale %g: loss %v, %v labels, %v transitions", scoreScale, loss, labels, pairs)
		}
	}
}
