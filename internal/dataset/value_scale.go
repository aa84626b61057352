package dataset

import (
	"math"
	"slices"

	"example.com/crfkit/internal/cluster"
)

// Real values are divided by a scale for each feature, and its row holds the weights times that
// scale. No score changes, and the penalty is divided to match, so the objective is the same. But
// step sizes, float32's range and the step of quantization no longer depend on a column's unit.

// normalizeValues chooses the scale of each row, and divides the values by it.
func (d *Dataset) normalizeValues() {
	if cluster.AllReduceAnd(d.Cluster, d.Nodes.Values == nil) {
		return
	}
	rowCount := len(d.Layout.Copies)
	moments := make([]float64, 2*rowCount) // [row] sum of squared values; count of nonzero values
	if d.Nodes.Values == nil {             // only other ranks have values
		d.Nodes.Values = slices.Repeat([]float32{1}, len(d.Nodes.IDs))
	}
	for i, row := range d.Nodes.IDs {
		if value := float64(d.Nodes.Values[i]); value != 0 {
			moments[2*row] += value * value
			moments[2*row+1]++
		}
	}
	d.Cluster.AllReduceFloat64(moments)
	d.Layout.Scales = make([]float32, rowCount)
	for row := range d.Layout.Scales {
		d.Layout.Scales[row] = chooseValueScale(moments[2*row] / moments[2*row+1])
	}
	for i, row := range d.Nodes.IDs {
		d.Nodes.Values[i] /= d.Layout.Scales[row]
	}
	d.Layout.splitSegmentsByScale()
}

// chooseValueScale returns the power of 4 that is within a factor of 2 of the root of meanSquare. Dividing by it is exact.
func chooseValueScale(meanSquare float64) float32 {
	const minExponent, maxExponent = -60, 126
	if math.IsNaN(meanSquare) {
		return 1
	}
	_, exponent := math.Frexp(meanSquare) // meanSquare < 2^exponent
	return float32(math.Ldexp(1, min(max((exponent+1)>>2*2, minExponent), maxExponent)))
}

func (l *Layout) splitSegmentsByScale() {
	var segments []Segment
	for _, s := range l.Segments {
		for from := s.From; from < s.To; from += l.Shape.Stride {
			scale := l.Scales[from/l.Shape.Stride]
			if from == s.From || scale != segments[len(segments)-1].Scale {
				segments = append(segments, Segment{From: from, Copies: s.Copies, Scale: scale})
			}
			segments[len(segments)-1].To = from + l.Shape.Stride
		}
	}
	l.Segments = segments
}
