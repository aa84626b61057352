package train

import (
	"maps"
	"testing"

	"example.com/crfkit/internal/model"
)

func TestPerceptronRulesTakeExpectedFirstStep(t *testing.T) {
	// Ties go to X, so only the second sentence is wrong. Its two features, for two labels, give a squared norm of 4.
	// The step comes at the first or the second of two visits, so the mean is all or half of it.
	for _, test := range []struct {
		algorithm  model.Algorithm
		cost       float64
		options    PerceptronOptions
		step       float64
		isAveraged bool
	}{
		{model.AveragedPerceptron, 1, PerceptronOptions{}, 1, true},
		{model.PassiveAggressive, 1, PerceptronOptions{}, 0.25, true},
		{model.PassiveAggressive, 0.125, PerceptronOptions{NoAverage: true}, 0.125, false},
		{model.PassiveAggressive, 0.125, PerceptronOptions{NoAverage: true, Slack: NoSlack}, 0.25, false},
		{model.PassiveAggressive, 0.125, PerceptronOptions{NoAverage: true, Slack: QuadraticSlack}, 1.0 / (4 + 4), false},
		{model.AROW, 1, PerceptronOptions{Variance: 3, Gamma: 4}, 3.0 / (4 + 3*4), false},
	} {
		seen := map[float64]bool{}
		for seed := range uint64(8) {
			options := Options{Algorithm: test.algorithm, Cost: test.cost, MaxPasses: 1, Seed: seed, Perceptron: test.options}
			seen[listWeights(fit("U0:%x[0,0]\nU1:%x[0,0]", []string{"a X\n", "b Y\n"}, options))["U1:b"][1]] = true
		}
		expected := map[float64]bool{test.step: true}
		if test.isAveraged {
			expected[test.step/2] = true
		}
		if !maps.Equal(seen, expected) {
			t.Errorf("%+v: the weights are %v", test, seen)
		}
	}
}

func TestPerceptronsStopOnSeparableAndOnNoisyData(t *testing.T) {
	for _, algorithm := range []model.Algorithm{model.AveragedPerceptron, model.PassiveAggressive, model.AROW} {
		options := newDefaultOptions(algorithm)
		if info := fit("U:%x[0,0]\nB", []string{"a X\nb Y\n", "b Y\nb Y\na X\n"}, options).Info; info.Stop != stopLowLoss || info.Passes > 20 {
			t.Errorf("%v on separable data: %s after %d passes", algorithm, info.Stop, info.Passes)
		}
		if info := fit("U:%x[0,0]\nB", []string{"a X\n", "a Y\n"}, options).Info; info.Stop != stopPassLimit || info.Passes != perceptronPassCount {
			t.Errorf("%v on noisy data: %s after %d passes", algorithm, info.Stop, info.Passes)
		}
	}
}
