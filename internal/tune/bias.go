package tune

import "slices"

// Biases are the candidates for the bias on the outside label, by ascending magnitude. They are densest at the scale of
// a CRF's scores, and reach that of MIRA's and of naive Bayes'. More are negative, since models tend to miss spans.
var Biases = []float64{
	0, -0.125, 0.125, -0.25, 0.25, -0.375, -0.5, 0.5, -0.625, -0.75, 0.75, -0.875, -1, 1, -1.125, -1.25, -1.375, -1.5, 1.5,
	-1.75, -2, 2, -2.25, -2.5, -2.75, -3, 3, -3.5, -4, -5, 5, -6, -8, 8, -12, 12, -20, 20,
}

// smoothingRadius is the number of candidates on each side whose scores count towards that of a bias.
const smoothingRadius = 3

// SelectBias returns the index in Biases with the highest sum over the curves, each of which has a score for every bias.
// It smooths the sum with a triangular kernel, since a narrow peak is noise of the held-out set. A tie goes to the smallest magnitude.
func SelectBias(curves ...[]float64) int {
	ascending := slices.Sorted(slices.Values(Biases))
	sums := make([]float64, len(Biases))
	for i, bias := range Biases {
		rank := slices.Index(ascending, bias)
		for offset := -smoothingRadius; offset <= smoothingRadius; offset++ {
			neighbour := slices.Index(Biases, ascending[min(max(rank+offset, 0), len(ascending)-1)])
			weight := float64(smoothingRadius + 1 - max(offset, -offset))
			for _, curve := range curves {
				sums[i] += weight * curve[neighbour]
			}
		}
	}
	return slices.Index(sums, slices.Max(sums))
}

// addCurve adds the scores of one held-out set at each of Biases, and sets Bias and Scores to the best for all sets so far.
func (t *Trial) addCurve(curve []float64) {
	t.curves = append(t.curves, curve)
	best := SelectBias(t.curves...)
	t.Bias, t.Scores = Biases[best], nil
	for _, curve := range t.curves {
		t.Scores = append(t.Scores, curve[best])
	}
}
