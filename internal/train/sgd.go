package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/vec"
)

// An sgdLearner minimises the L2 objective by stochastic gradient descent.
//
// With n blocks, step t has the rate 1/(rateOffset + decay*t), where decay = 1/(C*n)
// (Bottou 2012), and multiplies all weights by 1 - rate*decay, lazily, through one scale factor.
// No step is longer than twice that which would bring its block's loss to zero if the
// loss were linear (Polyak), so long sentences need no smaller rate. It runs on one thread.
type sgdLearner struct {
	problem    *problem
	workspace  *workspace
	table      *stepTable
	scale      float32 // a factor on all weights
	blocks     []dataset.Block
	decay      float64
	rateOffset float64
	stepCount  int

	largeValueSegments []dataset.Segment // those with a scale above 1
	uncorrectedShrink  float64           // the product of the factors since correctShrink

	residual                                           residual[float32]
	scaledResidual, unitBuffer, nodeScales, edgeScales []float32
}

const (
	// sgdEtaFactor loosens the stopping rule. The objective falls only as 1/passes,
	// and accuracy has long stopped rising when it falls by 1% a pass.
	sgdEtaFactor = 100
	// averagedPointCount is the number of points of the last pass whose weights are
	// averaged. That removes most of the noise of the latest steps.
	averagedPointCount = 8
)

// An sgdTrainer runs an sgdLearner, and adapts its rate after each pass.
type sgdTrainer struct{}

func (sgdTrainer) train(p *problem, weights []float32, progress *monitor) solution {
	s := newSGDLearner(p, weights)
	o, startObjective := newObjective(p), p.computeZeroObjective()
	var start []float32 // nil for zeros
	if p.options.Init != nil {
		if objective := o.evaluate(weights, nil, nil); objective < startObjective {
			start, startObjective = slices.Clone(weights), objective
		}
	}
	mean := s.runPasses(progress)
	if mean == nil {
		vec.Scale(weights, s.table.getWeights(), s.scale)
		return p.quantizeTo16Bits(weights)
	}
	objective := o.evaluate(mean, nil, nil)
	switch {
	case objective <= startObjective:
	case start != nil:
		mean, objective = start, startObjective
	default:
		o.shrinkBelowZeroObjective(mean)
		objective = o.evaluate(mean, nil, nil)
	}
	return o.quantize(mean, weights, objective)
}

func (sgdTrainer) estimateBytes(p *problem, _ int64) int64 {
	tableCount := int64(2) // the weights and their mean
	if p.options.Init != nil {
		tableCount++
	}
	if p.layout.Pairs != nil {
		tableCount++
	}
	return estimateOnlineBytes(p, tableCount)
}

func newSGDLearner(p *problem, weights []float32) *sgdLearner {
	s := &sgdLearner{problem: p, workspace: newWorkspace(p.data), table: newStepTable(p, weights, 0), scale: 1,
		blocks: splitIntoOnlineBlocks(p), uncorrectedShrink: 1}
	s.decay = 1 / (p.options.Cost * float64(len(s.blocks)))
	s.rateOffset = max(float64(s.table.meanSquaredNorm)/4, 2*s.decay)
	s.largeValueSegments = slices.DeleteFunc(slices.Clone(p.layout.Segments), func(s dataset.Segment) bool { return s.Scale <= 1 })
	return s
}

// runPasses returns the averaged weights of the last pass, or nil if training is canceled before that.
func (s *sgdLearner) runPasses(progress *monitor) (mean []float32) {
	p := s.problem
	random := rand.New(rand.NewPCG(p.options.Seed, 0))
	acceleration := 8.0
	for smallChangeCount := 0; mean == nil && !progress.isCanceled; {
		if smallChangeCount >= 3 {
			progress.stopReason = stopConverged
		}
		if smallChangeCount >= 3 || progress.countRemainingPasses() <= 1 {
			mean = alloc.MakeFloats(len(s.table.entries))
		}
		stats, meanRate := s.runPass(random, mean)
		previous := progress.lastPass.Objective
		weights := s.table.getWeights()
		penalty := p.l2 / 2 * float64(s.scale) * float64(s.scale) * p.computeSquaredNorm(weights)
		progress.reportPass(Pass{Objective: stats.loss + penalty, Active: p.layout.WeightCount()}, stats, weights, s.scale)
		if progress.passCount > 1 && progress.lastPass.Objective > previous { // the steps are too noisy
			s.rateOffset = 2/meanRate - s.decay*float64(s.stepCount)
			acceleration = 1.5
		} else { // on nearly separable data, only a high rate lets the penalty act
			s.rateOffset = max(s.rateOffset/acceleration, min(s.rateOffset, 2*s.decay))
		}
		smallChangeCount++
		if progress.lastPass.Change >= sgdEtaFactor*p.options.Eta {
			smallChangeCount = 0
		}
	}
	return mean
}

// runPass takes one step on each block, and returns the mean of their rates. Unless
// mean is nil, it adds to that the mean of the weights at a few points of the pass.
func (s *sgdLearner) runPass(random *rand.Rand, mean []float32) (total passStats, meanRate float64) {
	blockCount, pointCount := len(s.blocks), min(averagedPointCount, len(s.blocks))
	order := random.Perm(blockCount)
	for k, index := range order {
		nextBlock := s.blocks[order[min(k+1, blockCount-1)]]
		prefetchBlock(s.problem.data, nextBlock)
		rate := 1 / (s.rateOffset + s.decay*float64(s.stepCount))
		s.stepCount++
		s.shrink(1 - rate*s.decay)
		stats, actualRate := s.takeStep(s.blocks[index], nextBlock, float32(rate))
		total.add(stats)
		meanRate += float64(actualRate) / float64(blockCount)
		if mean != nil && s.stepCount*pointCount/blockCount > (s.stepCount-1)*pointCount/blockCount {
			vec.AddScaled(mean, mean, s.scale/float32(pointCount), s.table.getWeights())
		}
	}
	return total, meanRate
}

// takeStep moves the weights against the gradient of a block's loss, and returns the rate that it used.
//
// A feature may occur at many tokens of the block, so the gradient's norm is not a sum over
// tokens. Rather than merge the occurrences, it takes a trial step, measures how far the scores
// moved, and corrects the step. All the rows are in cache by then.
func (s *sgdLearner) takeStep(block, nextBlock dataset.Block, rate float32) (passStats, float32) {
	w, data, r := s.workspace, s.problem.data, &s.residual
	scores, ids := &w.scores, data.Nodes.GetIDs(block.From, block.To)
	w.setBlock(block)
	s.table.computeScores(w, ids, &s.unitBuffer)
	vec.Scale(scores.Node, scores.Node, s.scale)
	vec.Scale(scores.Edge, scores.Edge, s.scale)
	stats := w.computeResidual(r, false)

	nodes, edges := w.getSlots()
	nodes.PrefetchIDs = ids
	nodes = multiplyValues(nodes, block.Len(), s.table.rowScales, &s.nodeScales)
	edges = multiplyValues(edges, len(r.edges)/scores.MatrixSize()-1, s.table.rowScales, &s.edgeScales)
	moveWeights := func(length float32) {
		scatterScaled(s.problem.shape, s.table.entries, r.nodes, -length/s.scale, nodes, 1, &s.scaledResidual)
		scatterScaled(s.problem.shape, s.table.entries, r.edges[scores.MatrixSize():], -length/s.scale, edges, scores.Rows, &s.scaledResidual)
	}
	computeScoreDot := func() float32 { return vec.Dot(scores.Node, r.nodes) + vec.Dot(scores.Edge, r.edges) }

	weight := data.GetWeight(block)
	before, trialLength := computeScoreDot(), min(weight*rate, 4/s.table.meanSquaredNorm)
	moveWeights(trialLength)
	s.table.computeScores(w, data.Nodes.GetIDs(nextBlock.From, nextBlock.To), &s.unitBuffer)
	squaredNorm := max(before-s.scale*computeScoreDot(), 0) / trialLength
	length := weight * rate
	if loss := float32(stats.loss) / weight; length*squaredNorm > 2*loss {
		length = 2 * loss / squaredNorm
	}
	if length != trialLength {
		moveWeights(length - trialLength)
	}
	return stats, length / weight
}

// shrink multiplies all weights by factor, which is the gradient step of the L2 penalty.
func (s *sgdLearner) shrink(factor float64) {
	s.scale *= float32(factor)
	if s.scale < 1e-4 {
		vec.Scale(s.table.entries, s.table.entries, s.scale)
		s.scale = 1
	}
	s.uncorrectedShrink *= factor
	if s.uncorrectedShrink < 0.99 {
		s.correctShrink()
	}
}

// correctShrink undoes the excess shrinking of rows of large values, whose penalty is 1/variance of the others'.
func (s *sgdLearner) correctShrink() {
	for _, segment := range s.largeValueSegments {
		weights := segment.Slice(s.table.entries)
		vec.Scale(weights, weights, float32(math.Pow(s.uncorrectedShrink, 1/segment.PriorVariance()-1)))
	}
	s.uncorrectedShrink = 1
}
