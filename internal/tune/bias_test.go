package tune

import (
	"math"
	"testing"
)

func TestSelectBias(t *testing.T) {
	computeParabola := func(bias float64) float64 { return 50 - 4*(bias+1)*(bias+1) }
	for _, test := range []struct {
		name     string
		score    func(bias float64) float64
		expected float64
	}{
		{"constant", func(float64) float64 { return 70.1 }, 0},
		{"parabola", computeParabola, -1},
		{"parabola with an outlier", func(bias float64) float64 {
			if bias == -0.25 {
				return 51
			}
			return computeParabola(bias)
		}, -1},
		{"rising to the last candidate", func(bias float64) float64 { return math.Max(bias, 0) }, 20},
	} {
		var curve []float64
		for _, bias := range Biases {
			curve = append(curve, test.score(bias))
		}
		if got := Biases[SelectBias(curve)]; got != test.expected {
			t.Errorf("%s: bias %v, expected %v", test.name, got, test.expected)
		}
	}
}
