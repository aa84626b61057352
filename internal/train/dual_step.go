package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// A dualStep moves the estimate of one block towards its residual.
type dualStep struct {
	index  int // of the block
	stats  passStats
	weight float32

	change                 residual[float32] // the residual less the estimate
	edges                  dataset.SlotTable // [class in the block]
	nodeScales, edgeScales []float32         // [slot] its value times stepTable.rowScales; nil if that is nil

	divergence float32 // between estimate and residual
	scoreDot   float32 // the inner product of the change with the scores before the step

	length, appliedLength float32 // the step adds -length times the change to the weights
}

// dualDamping shortens each step, since the tokens' divergences overstate the sentence's.
const dualDamping = 0.6

// computeStep finds the direction of a block's step, and a trial length.
func (d *dualLearner) computeStep(worker *dualWorker, step *dualStep, index int) {
	p, w, change, block := d.problem, worker.workspace, &step.change, d.plan.blocks[index]
	w.setBlock(block)
	d.table.computeScores(w, nil, &worker.buffer)
	step.index, step.weight = index, p.data.GetWeight(block)
	step.stats = w.computeResidual(change, false)
	step.length, step.appliedLength, step.divergence = 0, 0, 0
	nodeEstimate, edgeEstimate := d.getEstimate(index)
	for token, label := range w.getGold() {
		i := token*p.shape.Stride + int(label)
		step.divergence += computeBernoulliDivergence(-change.nodes[i], -nodeEstimate[i].Float32())
	}
	if step.divergence < 1e-9 {
		return
	}
	edgeChange := d.getEdgeChange(step)
	vec.AddScaledBFloat16(change.nodes, change.nodes, -1, nodeEstimate)
	vec.AddScaledBFloat16(edgeChange, edgeChange, -1, edgeEstimate)
	w.copyEdgeSlots(&step.edges)
	nodes, edges := w.getSlots()
	multiplyValues(nodes, block.Len(), d.table.rowScales, &step.nodeScales)
	multiplyValues(edges, len(edgeChange)/p.shape.MatrixSize(), d.table.rowScales, &step.edgeScales)
	step.scoreDot = vec.Dot(change.nodes, w.scores.Node) + vec.Dot(change.edges, w.scores.Edge)
	step.length = d.chooseLength(step, d.table.meanSquaredNorm*vec.Dot(change.nodes, change.nodes)) // as if the tokens shared no feature
}

// getEdgeChange returns the change of the transitions, without the matrix of lattice.Start.
func (d *dualLearner) getEdgeChange(step *dualStep) []float32 {
	return step.change.edges[d.problem.shape.MatrixSize():]
}

// chooseLength returns Newton's step along the line from estimate to residual. The dual objective's slope
// is their divergence, and its curvature is that plus C times the squared norm of the change in the weights.
func (d *dualLearner) chooseLength(step *dualStep, squaredNorm float32) float32 {
	return dualDamping * step.divergence / (step.divergence/(d.cost*step.weight) + squaredNorm)
}

// applyStep adds the part of a step that has not been applied to the rows of one range of slots.
// rangeIndex counts d.nodeRanges, and then d.edgeRanges.
func (d *dualLearner) applyStep(worker *dualWorker, step *dualStep, rangeIndex int) {
	if step.length == step.appliedLength {
		return
	}
	shape := d.problem.shape
	scatter := func(change []float32, table *dataset.SlotTable, firstItem int, slotRange dataset.SlotRange, scales []float32, rows int) {
		slots := table.GetSlotRange(firstItem, slotRange)
		slots.PrefetchIDs = slots.IDs
		if scales != nil {
			slots.Values = scales[slotRange.From:]
		}
		scatterScaled(shape, d.table.entries, change, step.appliedLength-step.length, slots, rows, &worker.buffer)
	}
	if rangeIndex < len(d.nodeRanges) {
		scatter(step.change.nodes, &d.problem.data.Nodes, d.plan.blocks[step.index].From, d.nodeRanges[rangeIndex], step.nodeScales, 1)
	} else if change := d.getEdgeChange(step); len(change) > 0 {
		scatter(change, &step.edges, lattice.Start+1, d.edgeRanges[rangeIndex-len(d.nodeRanges)], step.edgeScales, shape.Rows)
	}
}

// correctStep sets the final length of a step whose trial has been applied, and moves the block's
// estimate. Meanwhile it prefetches the rows of the block nextIndex.
//
// A feature may occur at many tokens, so the norm is not a sum over tokens. How far the scores have
// moved gives the actual one, which also counts the features that the block shares with the rest of its batch.
func (d *dualLearner) correctStep(worker *dualWorker, step *dualStep, nextIndex int) {
	if step.length == 0 {
		return
	}
	data, nextBlock := d.problem.data, d.plan.blocks[nextIndex]
	nodeChange, edgeChange, scores := step.change.nodes, d.getEdgeChange(step), &worker.workspace.scores
	nodes := data.Nodes.GetSlots(d.plan.blocks[step.index].From)
	nodes.PrefetchIDs = data.Nodes.GetIDs(nextBlock.From, nextBlock.To)
	scores.Node, scores.Edge = alloc.Resize(scores.Node, len(nodeChange)), alloc.Resize(scores.Edge, len(edgeChange))
	d.table.gather(scores.Node, nodes, 1, &worker.buffer)
	d.table.gather(scores.Edge, step.edges.GetSlots(lattice.Start+1), scores.Rows, &worker.buffer)
	squaredNorm := (step.scoreDot - vec.Dot(nodeChange, scores.Node) - vec.Dot(edgeChange, scores.Edge)) / step.length
	// A step is only shortened, since a threshold or the other steps of a batch can hide the movement.
	// Within the damping, an excess is not worth the correction.
	if length := d.chooseLength(step, max(squaredNorm, 0)); length < 0.8*step.length {
		step.length = length
	}

	fraction := step.length / (d.cost * step.weight)
	nodeEstimate, edgeEstimate := d.getEstimate(step.index)
	accumulateBFloat16(nodeEstimate, fraction, nodeChange, &worker.buffer)
	accumulateBFloat16(edgeEstimate, fraction, edgeChange, &worker.buffer)
}

// accumulateBFloat16 sets dst[i] += scale*src[i], rounded to bfloat16. It overwrites buffer.
func accumulateBFloat16(dst []vec.BFloat16, scale float32, src []float32, buffer *[]float32) {
	sums := alloc.Resize(*buffer, len(dst))
	vec.Scale(sums, src, scale)
	vec.AddScaledBFloat16(sums, sums, 1, dst)
	vec.ToBFloat16(dst, sums)
	*buffer = sums
}

// computeBernoulliDivergence approximates (p-q)(logit p - logit q), the symmetric Kullback-Leibler
// divergence of two Bernoulli distributions. It stays finite when p or q is 0 or 1.
func computeBernoulliDivergence(p, q float32) float32 {
	logMeanP, logMeanComplement := boundLogMean(p, q), boundLogMean(1-p, 1-q)
	return (p - q) * (p - q) * (logMeanP + logMeanComplement) / (logMeanP * logMeanComplement)
}

// boundLogMean returns Carlson's bound on the logarithmic mean, (a-b)/(log a - log b).
func boundLogMean(a, b float32) float32 {
	a, b = max(a, 1e-6), max(b, 1e-6)
	return (4*vec.Sqrt(a*b) + a + b) * (1.0 / 6)
}
