package train

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"example.com/crfkit/internal/model"
)

var wideDrawCount = flag.Int("wide-draws", 3, "number of corpora that TestManyLabelsReachOptimum draws")

const wideTemplates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[1,0]\nU3:%x[0,1]\nB\n"

// The optimum is that of L-BFGS, which TestDefaultStopReachesOptimum checks, continued with a far smaller Eta.
func TestManyLabelsReachOptimum(t *testing.T) {
	skipIfShort(t)
	for seed := range uint64(*wideDrawCount) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 2))
			shape := corpusShape{
				tokenCount: 1500, sentenceLength: choose(r, 4, 20, 200), runLength: choose(r, 1, 1, 2), labelCount: 150,
				wordCount: choose(r, 300, 3000), skew: choose(r, 1.0, 1.5), evidence: choose(r, 0.3, 0.9, 1),
			}
			shape.isOrdered = shape.sentenceLength > shape.labelCount*shape.runLength
			options := newDefaultOptions(model.CRFL2)
			options.Cost = choose(r, 0.1, 1, 20, 300)
			data := must(read(wideTemplates, shape.generate(r), options))
			if !suitsWideDual(newProblem(data, options)) {
				t.Fatalf("%+v is not trained by a wideDualLearner", shape)
			}
			m := must(Fit(context.Background(), data, options))
			options.Init, options.Eta = m, 1e-6
			excess := m.Info.Objective/must(Fit(context.Background(), data, options)).Info.Objective - 1
			t.Logf("%+v -c %g: excess %.4f%%, %d passes", shape, options.Cost, 100*excess, m.Info.Passes)
			if !(excess <= 1e-3 && excess >= -1e-4) {
				t.Errorf("the objective is %.3f%% above the optimum", 100*excess)
			}
		})
	}
}

var singleTokenSpans = corpusShape{tokenCount: 3000, sentenceLength: 10, runLength: 1, labelCount: 150, wordCount: 150, skew: 1, evidence: 1}

// A strong penalty leaves the marginals flat, so that the star would be the full lattice.
func TestWideDualStopsWhenMostLabelsAreHubs(t *testing.T) {
	options := newDefaultOptions(model.CRFL2)
	options.Cost = 0.5
	p := newProblem(must(read(wideTemplates, singleTokenSpans.generate(rand.New(rand.NewPCG(1, 2))), options)), options)
	progress := &monitor{ctx: context.Background(), problem: p}
	if _, outcome := runWideDual(p, must(p.loadInitialWeights()), progress); outcome == wideConverged || progress.passCount > 4 {
		t.Errorf("the outcome is %d after %d passes, expected it to stop within 4", outcome, progress.passCount)
	}
}

func TestWideDualFinishesAloneOnAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	sentences, options := singleTokenSpans.generate(rand.New(rand.NewPCG(1, 2))), newDefaultOptions(model.CRFL2)
	options.Cost = 20
	var models [][]byte
	for _, options.Threads = range []int{1, 3} {
		p := newProblem(must(read(wideTemplates, sentences, options)), options)
		progress := &monitor{ctx: context.Background(), problem: p}
		result, outcome := runWideDual(p, must(p.loadInitialWeights()), progress)
		if outcome != wideConverged {
			t.Fatalf("it gave up after %d passes", progress.passCount)
		}
		m := progress.buildModel(result)
		if models = append(models, serializeModel(m)); len(models) == 1 {
			assertRelativeClose(t, "the recorded objective", m.Info.Objective, newReference(m, sentences).computeObjective(), 1e-5)
		}
	}
	if !bytes.Equal(models[0], models[1]) {
		t.Error("3 threads give another model than 1")
	}
}

// The likely errors in such runs change several adjacent labels, which the star omits.
func TestWideDualRejectsLongSpans(t *testing.T) {
	shape := corpusShape{tokenCount: 3000, sentenceLength: 40, runLength: 6, labelCount: 150, wordCount: 3000, skew: 1, evidence: 0.3}
	options := newDefaultOptions(model.CRFL2)
	options.Cost = 20
	p := newProblem(must(read(wideTemplates, shape.generate(rand.New(rand.NewPCG(1, 2))), options)), options)
	weights, progress := must(p.loadInitialWeights()), &monitor{ctx: context.Background(), problem: p}
	if _, outcome := runWideDual(p, weights, progress); outcome != wideUnsuited || p.computeSquaredNorm(weights) != 0 {
		t.Errorf("the outcome after %d passes is %d, expected wideUnsuited and zero weights", progress.passCount, outcome)
	}
}
