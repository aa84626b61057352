package train

import (
	"runtime"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/vec"
)

func TestWorkingSetReachesOptimumOfAllWeights(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const templates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,0]/%x[1,0]\nB\n"
	sentences := drawSentences(5, 900, 12, 8)
	for _, o := range []Options{{Algorithm: model.CRFL1, Cost: 1.5}, {Cost: 4, L1: 0.6}} {
		o.Eta, o.Threads = 1e-6, 4
		data := must(read(templates, sentences, o))
		m := must(Fit(t.Context(), data, o))
		o.Threads = 1
		if !slices.Equal(serializeModel(m), serializeModel(must(Fit(t.Context(), data, o)))) {
			t.Errorf("%v: the model depends on the thread count", o.Algorithm)
		}
		o.Init = m
		p := newProblem(data, o)
		weights := must(p.loadInitialWeights())
		gradient := make([]float32, len(weights))
		newObjective(p).evaluate(weights, gradient, nil)
		vec.PseudoGradient(gradient, gradient, weights, float32(p.l1))
		var maxViolation float32
		for i, weight := range weights {
			if weight == 0 {
				maxViolation = max(maxViolation, gradient[i], -gradient[i])
			}
		}
		if !p.usesWorkingSet() || 4*vec.CountNonzero(weights) > len(weights) || maxViolation > 0.1 {
			t.Errorf("%v: %d of %d weights are nonzero, and the gradient of a zero one exceeds the penalty by %v",
				o.Algorithm, vec.CountNonzero(weights), len(weights), maxViolation)
		}
	}
}

func TestWorkingSetOnCluster(t *testing.T) {
	sentences, o := drawSentences(6, 500, 12, 12), Options{Algorithm: model.CRFL1, Cost: 1, Eta: 1e-5}
	data := must(read(templatesWithValues, sentences, o))
	if !newProblem(data, o).usesWorkingSet() {
		t.Fatalf("%d weights are too few for a working set", data.Layout.TableSize())
	}
	expected := must(Fit(t.Context(), data, o)).Info.Objective
	assertRelativeClose(t, "the objective on 3 ranks", fitOnCluster(3, sentences, o)[0].Info.Objective, expected, 5e-4)
}
