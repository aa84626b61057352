package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// A wideDualLearner minimises the exact L2 objective where there are many labels, often without L-BFGS and its history.
//
// Like a dualLearner, it keeps an estimate of each marginal, and the weights equal to -C times the estimated
// gradient of the loss. Two things differ. Its lattice is a lattice.Star, whose hubs are the labels with a large
// estimate. And each label of each token has its own step length, since their probabilities span many orders of magnitude.
//
// Moving a token's estimates by x moves its scores by -K·x, where the gain K is C times the squared norm of its
// features. With m for the mean of a marginal q and its estimate e, the two then meet if
//
//	x = (q - e + ν·m) / (1 + K·m),
//
// where ν makes the sum of x zero. The duality gap, which bounds the distance to the minimum, is estimated
// as half the sum of (q - e)²/m, plus C/2 times the squared gradient of the transitions.
// Training ends when that is small on the full lattice too. It runs on one thread.
type wideDualLearner struct {
	problem *problem
	weights []float32
	edges   []float32 // the transition matrix in weights
	star    *lattice.Star
	random  *rand.Rand

	sentences     []dataset.Block
	groups        [][]int   // indexes of sentences that share one estimate of their transitions' residual
	nodeEstimates []float32 // [token][Stride] of the marginals
	edgeEstimates []float32 // [group] matrices
	gains         []float32 // [token]
	meanGain      float32
	edgeGradient  []float32 // the pass's sum of residual less estimate

	tokenGaps    []float32 // [token] its part of the gap, averaged over the latest visits
	sentenceGaps []float32 // [sentence] the sum of its tokenGaps
	hubThreshold float32   // the least estimate of a hub
	minTokenGap  float32   // a token with less takes no step

	nodes, means, ones, rowScales []float32
	hubs                          [][]uint32 // [token of the sentence]
	maxima                        vec.LaneMaxima
}

const (
	minWideLabels = 128
	// maxWideSentenceLength bounds the tokens whose steps are computed from the same weights.
	maxWideSentenceLength = 1000
	// maxWideCost keeps the steps, which are about 1/C, within the precision of the estimates.
	maxWideCost = 1e3
	// maxHubFraction is the share of the labels at which a star costs more than the full lattice, which runs on all threads.
	maxHubFraction = 0.25
	// gapPerEta is the tolerance on the gap, as a fraction of the objective, in units of Options.Eta.
	gapPerEta = 9
)

// suitsWideDual reports whether the problem has many labels, a pure L2 penalty, one transition matrix,
// and nothing else that a wideDualLearner lacks. Its estimates must take less memory than L-BFGS would.
func suitsWideDual(p *problem) bool {
	data := p.data
	isPlain := p.options.Algorithm == model.CRFL2 && p.l1 == 0 && p.options.Init == nil && p.layout.Pairs == nil &&
		data.LabelSets == nil && data.Weights == nil && data.Nodes.Values == nil && data.Cluster.Size() == 1
	return isPlain && p.shape.Labels >= minWideLabels && p.options.Cost <= maxWideCost &&
		data.ClassCount == 2 && data.Edges.Count == 1 && len(p.layout.Bigrams.Rows) == 1 &&
		len(data.Gold) <= 3*len(p.layout.Copies) && data.FindMaxSentenceLength() <= maxWideSentenceLength
}

// A wideOutcome says how runWideDual ended.
type wideOutcome int

const (
	wideConverged wideOutcome = iota
	wideStalled               // L-BFGS should continue from the weights
	// wideUnsuited says that the star lacks much of the mass, as where a wrong span changes several labels at once.
	// The weights are zero again.
	wideUnsuited
)

// runWideDual moves the weights from zero towards the optimum. result is set if it converged.
func runWideDual(p *problem, weights []float32, progress *monitor) (result solution, outcome wideOutcome) {
	d := newWideDualLearner(p, weights)
	defer alloc.Release(d.nodeEstimates)
	defer alloc.Release(d.edgeEstimates)
	tolerance, minHubThreshold := gapPerEta*p.options.Eta, float32(1e-4)
	for gaps := []float64{1}; !hasStalled(gaps); {
		stats, nodeGap, edgeGap := d.runPass(gaps[len(gaps)-1])
		objective := stats.loss + p.l2/2*p.computeSquaredNorm(weights)
		if !progress.reportPass(Pass{Objective: objective, Active: p.layout.WeightCount()}, stats, weights, 1) {
			return solution{}, wideStalled
		}
		// While the gap is still spread over all tokens, a sample of them shows whether the star suits the data.
		const sampledPass, sampleStep = 3, 8
		if len(gaps) == sampledPass {
			if _, gap := d.verify(sampleStep); !(gap < 2*objective) {
				clear(weights)
				return solution{}, wideUnsuited
			}
		}
		if nodeGap+edgeGap < tolerance*objective {
			step := max(p.estimateStep(objective), p.computeMinStep(weights))
			p.roundWeights(weights, weights, step)
			exactObjective, gap := d.verify(1)
			if gap < tolerance*exactObjective {
				progress.stopReason = stopConverged
				return solution{weights: weights, step: step, objective: exactObjective}, wideConverged
			}
			minHubThreshold /= 3
		}
		gaps = append(gaps, nodeGap/objective)
		// The star and the steps need only be as accurate as the gap is small.
		d.hubThreshold = max(minHubThreshold, float32(min(nodeGap/objective, 1))/50)
		d.minTokenGap = 0.05 * float32(nodeGap) / float32(len(p.data.Gold))
		if d.estimateHubsPerToken() > maxHubFraction*float64(p.shape.Labels) {
			break
		}
	}
	if objective, _ := d.verify(1); !(objective < 1.2*progress.lastPass.Objective) {
		clear(weights)
		return solution{}, wideUnsuited
	}
	return solution{}, wideStalled
}

// estimateHubsPerToken returns the mean number of hubs that the next pass starts with, from a sample of the tokens.
func (d *wideDualLearner) estimateHubsPerToken() float64 {
	const sampleStep = 7
	var hubs []uint32
	hubCount, tokenCount := 0, 0
	for token := 0; token < len(d.gains); token += sampleStep {
		estimate := d.getEstimate(token)[:d.problem.shape.Labels]
		d.maxima.Compute(estimate)
		hubs = d.maxima.AppendAtLeast(hubs[:0], estimate, d.hubThreshold)
		hubCount += len(hubs)
		tokenCount++
	}
	return float64(hubCount) / float64(tokenCount)
}

// hasStalled reports whether the relative gaps of the passes so far fall more slowly than L-BFGS would lower them.
func hasStalled(gaps []float64) bool {
	const window, minDecrease = 6, 0.6
	last := len(gaps) - 1
	return math.IsNaN(gaps[last]) || last > window && slices.Min(gaps[last-window+1:]) > minDecrease*slices.Min(gaps[:last-window+1])
}

func newWideDualLearner(p *problem, weights []float32) *wideDualLearner {
	shape, data := p.shape, p.data
	d := &wideDualLearner{
		problem: p, weights: weights, edges: weights[int(p.layout.Bigrams.Rows[0])*shape.Stride:][:shape.MatrixSize()],
		star: lattice.NewStar(*shape), random: rand.New(rand.NewPCG(p.options.Seed, 0)), sentences: data.ListSentences(),
		nodeEstimates: alloc.MakeFloats(len(data.Gold) * shape.Stride), gains: make([]float32, len(data.Gold)),
		tokenGaps: make([]float32, len(data.Gold)), hubThreshold: 1,
		means: alloc.MakeFloats(shape.MatrixSize()), ones: slices.Repeat([]float32{1}, shape.Stride),
	}
	d.sentenceGaps = make([]float32, len(d.sentences))
	for token, label := range data.Gold {
		d.getEstimate(token)[label] = 1
	}
	tokenCount := math.MaxInt
	for _, i := range d.random.Perm(len(d.sentences)) {
		if tokenCount >= 2*shape.Rows { // a group's matrix then takes half the memory of its tokens' estimates
			d.groups, tokenCount = append(d.groups, nil), 0
		}
		d.groups[len(d.groups)-1] = append(d.groups[len(d.groups)-1], i)
		tokenCount += d.sentences[i].Len()
	}
	d.edgeEstimates = alloc.MakeFloats(len(d.groups) * shape.MatrixSize())
	parallel.For(p.options.Threads, len(d.groups), func(_, i int) { d.computeGains(d.groups[i]) })
	d.edgeGradient = alloc.MakeFloats(shape.MatrixSize())
	d.meanGain = vec.SumAbs(d.gains) / float32(len(d.gains))
	return d
}

// computeGains sets the gains of a group's tokens. A sentence's tokens step together,
// so a feature counts once for each of its occurrences in the sentence with the same label.
func (d *wideDualLearner) computeGains(group []int) {
	p, counts := d.problem, map[uint64]float32{}
	for _, i := range group {
		sentence := d.sentences[i]
		forEachSlot := func(visit func(token int, row uint32, key uint64)) {
			for token := sentence.From; token < sentence.To; token++ {
				for _, row := range p.data.Nodes.GetIDs(token, token+1) {
					visit(token, row, uint64(row)<<32|uint64(p.data.Gold[token]))
				}
			}
		}
		clear(counts)
		forEachSlot(func(_ int, _ uint32, key uint64) { counts[key]++ })
		forEachSlot(func(token int, row uint32, key uint64) {
			d.gains[token] += float32(p.options.Cost) * p.layout.Copies[row] * counts[key]
		})
	}
}

// verify returns the objective on the full lattice, and the tokens' part of the gap there, which shows any mass that the star lacked.
// It estimates both from one block in blockStep.
func (d *wideDualLearner) verify(blockStep int) (objective, gap float64) {
	p, stride := d.problem, d.problem.shape.Stride
	var blocks []dataset.Block
	allBlocks := p.data.SplitIntoBlocks(128)
	for run := range slices.Chunk(allBlocks, blockStep) {
		blocks = append(blocks, run[0])
	}
	sampleWeight := float64(len(allBlocks)) / float64(len(blocks))
	losses, gaps := make([]float64, len(blocks)), make([]float64, len(blocks))
	verifiers := make([]struct {
		workspace       *workspace
		forwardBackward lattice.ForwardBackward[float32]
	}, parallel.WorkerCount(p.options.Threads))
	parallel.For(p.options.Threads, len(blocks), func(worker, i int) {
		v, block := &verifiers[worker], blocks[i]
		isFirst := v.workspace == nil
		if isFirst {
			v.workspace = newWorkspace(p.data)
		}
		v.workspace.setBlock(block)
		v.workspace.computeScores(d.weights, nil)
		if isFirst { // all blocks have the same matrices
			v.forwardBackward.Load(&v.workspace.scores)
		}
		v.forwardBackward.Run(0, block.Len())
		losses[i] = v.forwardBackward.Loss(v.workspace.getGold())
		gaps[i] = float64(vec.DampDifferences(v.forwardBackward.Marginals(), v.workspace.scores.Node, d.nodeEstimates[block.From*stride:], 0)) / 2
	})
	for i := range blocks {
		objective += losses[i] * sampleWeight
		gap += gaps[i] * sampleWeight
	}
	return objective + p.l2/2*p.computeSquaredNorm(d.weights), gap
}
