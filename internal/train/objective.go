package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// An objective is the loss of the whole corpus plus the L2 penalty.
//
// Threads share one gradient, with no copies and no locks. Blocks are processed a batch at a time.
// While some workers compute the residuals of one batch, others add those of the batch before to the
// gradient, each for its own groups of slots. So every row is summed by one worker, in the order of
// the corpus, and the result is the same for any number of workers.
type objective struct {
	problem *problem
	blocks  []objectiveBlock
	workers []*objectiveWorker
	batches [2][]blockResult
	stats   passStats // of the latest evaluation

	preciseGradient []float64 // the part that comes from node scores; nil until raisePrecision
}

type objectiveBlock struct {
	tokens   dataset.Block
	lanePlan *lattice.LanePlan // may be nil
}

type objectiveWorker struct {
	workspace                *workspace
	variances, squaredValues []float32
}

// A blockResult is what the gradient needs from a block.
type blockResult struct {
	block    dataset.Block
	residual residual[float32]
	stats    passStats
	edges    dataset.SlotTable // [class in the block]
}

// planBatches returns the least number of tokens in a block, and the number of blocks in a batch.
func planBatches(data *dataset.Dataset, workerCount int) (tokenCount, blockCount int) {
	const (
		blockSize = 1 << 13 // node scores; a few such arrays fit in the L2 cache
		batchSize = 1 << 18 // residuals, unless that leaves a worker without a block
	)
	shape := &data.Layout.Shape
	tokenCount = max(blockSize/shape.Stride, 128)
	if suitsLanes(data) {
		tokenCount = max(2*tokenCount, 128*vec.LaneCount) // several sentences in each lane
	} else if data.ClassCount > 2 {
		tokenCount *= 2 // more tokens share the cost of each class's matrix
	}
	residualSize := tokenCount*shape.Stride + min(data.ClassCount, tokenCount)*shape.MatrixSize()
	return tokenCount, max(batchSize/residualSize, 2*workerCount)
}

// suitsLanes reports whether blocks may run on lattice.LaneForwardBackward.
func suitsLanes(data *dataset.Dataset) bool {
	const maxLabelCount = 20 // longer rows fill the vectors themselves
	return data.ClassCount == 2 && data.LabelSets == nil && data.Layout.Shape.Labels <= maxLabelCount
}

func newObjective(p *problem) *objective {
	workerCount := parallel.WorkerCount(p.options.Threads)
	tokenCount, blockCount := planBatches(p.data, workerCount)
	blocks := p.data.SplitIntoBlocks(tokenCount)
	o := &objective{problem: p, blocks: make([]objectiveBlock, len(blocks))}
	parallel.For(workerCount, len(blocks), func(_, i int) {
		block := blocks[i]
		o.blocks[i].tokens = block
		if suitsLanes(p.data) {
			o.blocks[i].lanePlan = lattice.PlanLanes(p.shape, p.data.Classes[block.From:block.To], p.data.Gold[block.From:block.To])
		}
	})
	for range workerCount {
		o.workers = append(o.workers, &objectiveWorker{workspace: newWorkspace(p.data)})
	}
	for i := range o.batches {
		o.batches[i] = make([]blockResult, blockCount)
	}
	return o
}

// evaluate is an lbfgs.Function. The gradient may be nil too.
//
// The diagonal is c/(1 + c*h)^(7/8), where 1/c is the curvature of the penalty
// and h, that of the loss, sums q(1-q) over the marginals q at a weight's
// occurrences. The power is below 1 because features overlap, which makes the
// Hessian much flatter in some directions than its diagonal shows.
func (o *objective) evaluate(weights, gradient, diagonal []float32) float64 {
	p, ranks := o.problem, o.problem.data.Cluster
	penalty := p.sumSegments(func(s dataset.Segment) float64 {
		if gradient != nil {
			vec.Scale(s.Slice(gradient), s.Slice(weights), float32(min(p.l2/s.PriorVariance(), maxCoefficient)/float64(ranks.Size())))
		}
		if diagonal != nil {
			clear(s.Slice(diagonal))
		}
		return p.l2 / 2 * sumSquaredWeights(s, weights)
	})
	o.addLoss(weights, gradient, diagonal)
	ranks.AllReduceFloat32(gradient)
	ranks.AllReduceFloat32(diagonal)
	o.stats = o.stats.allReduce(ranks)
	if gradient != nil {
		p.forEachSegment(func(s dataset.Segment) {
			// maxVariance bounds the diagonal of a row of large values whose curvature has vanished.
			const maxVariance = 1 << 24
			c := float32(max(p.options.Cost*min(s.PriorVariance(), maxVariance), 1/maxCoefficient))
			if s.Copies == 0 {
				clear(s.Slice(gradient))
				c = 0
			}
			if diagonal != nil {
				vec.DampedInverse(s.Slice(diagonal), c)
			}
		})
	}
	return p.broadcast(o.stats.loss + penalty)
}

// evaluateWithL1 returns the whole objective.
func (o *objective) evaluateWithL1(weights []float32) float64 {
	return o.evaluate(weights, nil, nil) + o.problem.broadcast(o.problem.computeL1Penalty(weights))
}

// shrinkBelowZeroObjective scales weights down until their objective is below that of zero weights, or else clears them.
func (o *objective) shrinkBelowZeroObjective(weights []float32) {
	for range 6 {
		vec.Scale(weights, weights, 0.25)
		if o.evaluateWithL1(weights) < o.problem.computeZeroObjective() {
			return
		}
	}
	clear(weights)
}

// addLoss sets o.stats for this rank's sentences, and adds their terms to gradient and diagonal, which may be nil.
func (o *objective) addLoss(weights, gradient, diagonal []float32) {
	o.stats = passStats{}
	var gradientTasks []gradientTask
	if gradient != nil {
		gradientTasks = o.buildGradientTasks(gradient, diagonal)
	}
	var previous []blockResult
	for i, remaining := 0, o.blocks; len(remaining)+len(previous) > 0; i++ {
		current := o.batches[i%2][:min(len(o.batches[0]), len(remaining))]
		parallel.For(o.problem.options.Threads, len(gradientTasks)+len(current), func(worker, task int) {
			w := o.workers[worker]
			if k := task - len(gradientTasks); k >= 0 {
				w.computeBlockResult(&current[k], remaining[k], weights, diagonal != nil)
				return
			}
			for k := range previous {
				gradientTasks[task](w, &previous[k])
			}
		})
		for k := range current {
			o.stats.add(current[k].stats)
		}
		previous, remaining = current, remaining[len(current):]
	}
	if gradient != nil {
		for i, sum := range o.preciseGradient {
			gradient[i] += float32(sum)
		}
		clear(o.preciseGradient)
	}
}

func (w *objectiveWorker) computeBlockResult(result *blockResult, source objectiveBlock, weights []float32, withVariances bool) {
	block := source.tokens
	w.workspace.setBlock(block)
	w.workspace.lanePlan = source.lanePlan
	w.workspace.computeScores(weights, nil)
	result.block = block
	result.stats = w.workspace.computeResidual(&result.residual, withVariances)
	if r, weight := &result.residual, w.workspace.data.GetWeight(block); weight != 1 {
		for _, terms := range [][]float32{r.nodes, r.edges, r.edgeVariances} {
			vec.Scale(terms, terms, weight)
		}
	}
	if w.workspace.precise != nil {
		result.stats.loss = max(result.stats.loss+w.workspace.computeScoreCorrection(&result.residual, weights), 0)
	}
	w.workspace.copyEdgeSlots(&result.edges)
}

// A gradientTask adds a block's terms for some of the slots.
type gradientTask func(*objectiveWorker, *blockResult)

// buildGradientTasks returns tasks that together add a block to the gradient and the diagonal.
// That is under half of the work, so half of the workers suffice.
func (o *objective) buildGradientTasks(gradient, diagonal []float32) (tasks []gradientTask) {
	nodes, shape, partCount := &o.problem.data.Nodes, o.problem.shape, (len(o.workers)+1)/2
	for slotRange := range nodes.Partition(partCount) {
		tasks = append(tasks, func(_ *objectiveWorker, result *blockResult) {
			slots := nodes.GetSlotRange(result.block.From, slotRange)
			if o.isPrecise() {
				scatterPrecisely(o.preciseGradient, result.residual.nodes, slots, shape.Stride)
			} else {
				shape.Scatter(gradient, result.residual.nodes, slots, 1)
			}
		})
		if diagonal != nil {
			tasks = append(tasks, func(w *objectiveWorker, result *blockResult) {
				w.addNodeVariances(diagonal, result, nodes.GetSlotRange(result.block.From, slotRange))
			})
		}
	}
	for slotRange := range o.problem.data.Edges.Partition(partCount) {
		tasks = append(tasks, func(_ *objectiveWorker, result *blockResult) {
			slots := result.edges.GetSlotRange(1, slotRange) // lattice.Start has no weights
			shape.Scatter(gradient, result.residual.edges[shape.MatrixSize():], slots, shape.Rows)
			if diagonal != nil {
				shape.Scatter(diagonal, result.residual.edgeVariances[shape.MatrixSize():], slots, shape.Rows)
			}
		})
	}
	return tasks
}

func (w *objectiveWorker) addNodeVariances(diagonal []float32, result *blockResult, slots vec.Slots) {
	w.variances = alloc.Resize(w.variances, len(result.residual.nodes))
	switch weight := w.workspace.data.GetWeight(result.block); weight {
	case 0:
		return
	case 1:
		vec.Variance(w.variances, result.residual.nodes)
	default:
		vec.Scale(w.variances, result.residual.nodes, 1/weight)
		vec.Variance(w.variances, w.variances)
		vec.Scale(w.variances, w.variances, weight)
	}
	if slots.Values != nil {
		_, slotCount := slots.GetRange(result.block.Len() - 1)
		w.squaredValues = alloc.Resize(w.squaredValues, slotCount)
		vec.Multiply(w.squaredValues, slots.Values, slots.Values)
		slots.Values = w.squaredValues
	}
	w.workspace.scores.Scatter(diagonal, w.variances, slots, 1)
}

// estimateLatticeBytes returns the memory of an objective's workspaces and of the residuals that wait for the gradient.
func estimateLatticeBytes(p *problem, maxSentenceLength int) int64 {
	const nodeArrayCount, edgeArrayCount = 6, 3 // in a workspace
	workerCount := parallel.WorkerCount(p.options.Threads)
	blockLength, batchLength := planBatches(p.data, workerCount)
	countTokens := func(blockCount int) int64 {
		return min(int64(blockCount)*int64(blockLength+maxSentenceLength), int64(len(p.data.Classes)))
	}
	countMatrices := func(blockCount int) int64 {
		return min(int64(blockCount)*int64(p.data.ClassCount), countTokens(blockCount)+int64(blockCount))
	}
	nodeSize := int64(p.shape.Stride) * (nodeArrayCount*countTokens(workerCount) + countTokens(2*batchLength))
	edgeSize := int64(p.shape.MatrixSize()) * (edgeArrayCount*countMatrices(workerCount) + 2*countMatrices(2*batchLength))
	return 4 * (nodeSize + edgeSize)
}
