package train

import (
	"math"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// A problem is a dataset with the parameters of its objective. It is read-only.
type problem struct {
	data    *dataset.Dataset
	layout  *dataset.Layout // data.Layout
	shape   *vec.Shape      // of layout
	options Options
	l1, l2  float64 // the coefficients of |w|₁ and of |w|²/2
}

// maxCoefficient keeps the coefficients of penalties, and their inverses, within float32's range.
const maxCoefficient = 1e30

func newProblem(data *dataset.Dataset, options Options) *problem {
	p := &problem{data: data, layout: data.Layout, shape: &data.Layout.Shape, options: options, l1: options.L1, l2: 1 / options.Cost}
	if trainers[options.Algorithm].usesL1Only {
		p.l1, p.l2 = p.l1+p.l2, 0
	}
	return p
}

// broadcast returns rank 0's value, as every value on which a rank branches must be.
func (p *problem) broadcast(value float64) float64 { return cluster.Broadcast(p.data.Cluster, value) }

// forEachSegment visits the segments of the weight table in parallel.
func (p *problem) forEachSegment(visit func(dataset.Segment)) {
	parallel.For(p.options.Threads, len(p.layout.Segments), func(_, i int) { visit(p.layout.Segments[i]) })
}

// sumSegments visits the segments in parallel, and adds the results in order.
func (p *problem) sumSegments(visit func(dataset.Segment) float64) (total float64) {
	sums := make([]float64, len(p.layout.Segments))
	parallel.For(p.options.Threads, len(sums), func(_, i int) { sums[i] = visit(p.layout.Segments[i]) })
	for _, sum := range sums {
		total += sum
	}
	return total
}

// sumSquaredWeights returns the sum of the squared weights of a segment's features.
func sumSquaredWeights(s dataset.Segment, weights []float32) float64 {
	return float64(vec.Dot(s.Slice(weights), s.Slice(weights))) / s.PriorVariance()
}

// computeSquaredNorm returns |w|².
func (p *problem) computeSquaredNorm(weights []float32) float64 {
	return p.sumSegments(func(s dataset.Segment) float64 { return sumSquaredWeights(s, weights) })
}

func (p *problem) computeL1Penalty(weights []float32) float64 {
	if p.l1 == 0 {
		return 0
	}
	return p.l1 * p.sumSegments(func(s dataset.Segment) float64 { return float64(vec.SumAbs(s.Slice(weights))) / float64(s.Scale) })
}

// computeZeroObjective returns the objective of zero weights, under which all paths are equally probable.
func (p *problem) computeZeroObjective() float64 {
	data, logLabelCount := p.data, math.Log(float64(p.shape.Labels))
	sum := []float64{float64(len(data.Gold)) * logLabelCount}
	if data.Weights != nil || data.LabelSets != nil {
		sum[0] = 0
		for token := range data.Gold {
			weight := data.GetWeight(dataset.Block{From: token, To: token + 1})
			sum[0] += float64(weight) * (logLabelCount - math.Log(float64(data.CountAllowedLabels(token))))
		}
	}
	data.Cluster.AllReduceFloat64(sum)
	return sum[0]
}

// countActiveWeights counts the weights in use, as CRF++ does: under an L1 penalty, the nonzero ones.
func (p *problem) countActiveWeights(weights []float32) int64 {
	if p.l1 == 0 {
		return p.layout.WeightCount()
	}
	return int64(p.sumSegments(func(s dataset.Segment) float64 {
		return float64(s.Copies) * float64(vec.CountNonzero(s.Slice(weights)))
	}))
}

// centerWeights makes each feature's weights sum to zero, as they do at the optimum of a pure L2 penalty.
// That changes no probability. So only the penalty has a gradient in that direction, which is too
// weak for L-BFGS to follow before it stops, while its diagonal keeps moving the sum away from zero.
func (p *problem) centerWeights(weights []float32) {
	if p.l1 > 0 || p.layout.Pairs != nil {
		return
	}
	stride := p.shape.Stride
	bigramRows, end := p.layout.Bigrams.Rows, p.layout.FirstBigramRow()*stride
	parallel.For(p.options.Threads, len(bigramRows), func(_, i int) {
		p.shape.Center(weights[int(bigramRows[i])*stride:][:p.shape.MatrixSize()], true)
	})
	p.forEachSegment(func(s dataset.Segment) { p.shape.Center(weights[min(s.From, end):min(s.To, end)], false) })
}
