package train

import (
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// A dualLearner does stochastic dual coordinate ascent (Shalev-Shwartz and
// Zhang 2013; for CRFs, Le Priol, Piché and Lacoste-Julien 2018).
//
// At the optimum, w = -C * (the sum of each block's residual, scattered to its
// features). So it keeps an estimate of each block's residual, keeps w equal to that
// sum, and at each visit moves the estimate part of the way to the residual
// under the current w. Unlike a preconditioned step, this never leaves the span
// of the data, and unlike SGD it replaces its early updates. One such pass does
// the work of about four steps of L-BFGS.
//
// Blocks are visited in mini-batches, in four parallel stages: each block's step is computed; a trial
// of it is added to the weights; its effect on the scores is measured; and a correction is added. Stages
// either read the weights, or write them with one worker for each row, so the worker count changes no result.
//
// It only provides a starting point, so it is approximate in ways that L-BFGS then corrects: estimates
// have 16 bits, long sentences are cut into pieces, and large values have the penalty of normalised ones.
type dualLearner struct {
	problem      *problem
	plan         *dualPlan
	schedule     dualSchedule
	table        *stepTable
	cost         float32
	nodes, edges []vec.BFloat16 // the estimates of all blocks, end to end

	workers                []dualWorker
	steps                  []dualStep // of a batch
	nodeRanges, edgeRanges []dataset.SlotRange
}

type dualWorker struct {
	workspace *workspace
	buffer    []float32
}

// dualityGapTolerance is the gap, as a fraction of the objective, at which L-BFGS takes over.
const dualityGapTolerance = 0.04

// runDualStart moves the weights from zero to the point where L-BFGS starts.
//
// In a cluster each rank treats its shard as the whole corpus, with C times the number of
// ranks, and the weights are averaged after each pass. That is CoCoA+ (Ma and others 2015).
func runDualStart(p *problem, plan *dualPlan, weights []float32, progress *monitor) {
	d, ranks := newDualLearner(p, plan, weights), p.data.Cluster
	defer alloc.Release(d.nodes)
	defer alloc.Release(d.edges)
	defer d.table.release()
	previous := p.computeZeroObjective()
	for range min(countDualPasses(p), progress.countRemainingPasses()) {
		d.runPass()
		stats, dualityGap := d.schedule.sumLatest()
		gap := []float64{dualityGap}
		if ranks.Size() > 1 {
			ranks.AllReduceFloat32(d.table.entries)
			vec.Scale(d.table.entries, d.table.entries, 1/float32(ranks.Size()))
			ranks.AllReduceFloat64(gap)
			stats = stats.allReduce(ranks)
		}
		weights = d.table.getWeights()
		objective := p.broadcast(stats.loss + p.l2/2*p.computeSquaredNorm(weights) + p.computeL1Penalty(weights))
		if objective > previous { // the steps of a batch interfere
			d.steps = d.steps[:1]
		}
		previous = objective
		mayContinue := progress.reportPass(Pass{Objective: objective, Active: p.countActiveWeights(weights)}, stats, weights, 1)
		if !mayContinue || gap[0] < dualityGapTolerance*objective || progress.lastPass.Change < p.options.Eta {
			return
		}
	}
}

func newDualLearner(p *problem, plan *dualPlan, weights []float32) *dualLearner {
	cost, workerCount := p.options.Cost, parallel.WorkerCount(p.options.Threads)
	d := &dualLearner{
		problem: p, plan: plan, table: newStepTable(p, weights, float32(cost*p.l1)), cost: float32(cost) * float32(p.data.Cluster.Size()),
		schedule:   dualSchedule{blocks: plan.blocks, random: rand.New(rand.NewPCG(p.options.Seed, 0))},
		nodes:      alloc.Make[vec.BFloat16](len(p.data.Gold) * p.shape.Stride),
		edges:      alloc.Make[vec.BFloat16](plan.edgeOffsets[len(plan.blocks)]),
		steps:      make([]dualStep, chooseDualBatchLength(p, plan)),
		nodeRanges: slices.Collect(p.data.Nodes.Partition(workerCount)),
		edgeRanges: slices.Collect(p.data.Edges.Partition(workerCount)),
	}
	for range workerCount {
		d.workers = append(d.workers, dualWorker{workspace: newWorkspace(p.data)})
	}
	return d
}

// runPass visits the blocks that the schedule draws. No batch has a block twice, since both steps would move one estimate.
func (d *dualLearner) runPass() {
	for order := d.schedule.drawPass(len(d.steps)); len(order) > 0; {
		steps := d.steps[:min(len(d.steps), len(order))]
		d.runBatch(steps, order)
		for k := range steps {
			d.schedule.latest[steps[k].index] = dualVisit{steps[k].stats, steps[k].weight * steps[k].divergence}
		}
		order = order[len(steps):]
	}
}

// runBatch takes one step for each of the first len(steps) blocks of order.
func (d *dualLearner) runBatch(steps []dualStep, order []int) {
	const stepsPerTask = 2
	threads, taskCount := d.problem.options.Threads, (len(steps)+stepsPerTask-1)/stepsPerTask
	if taskCount == 1 {
		threads = 1
	}
	forEachStep := func(visit func(worker *dualWorker, k int)) {
		parallel.For(threads, taskCount, func(worker, task int) {
			for k := task * stepsPerTask; k < min((task+1)*stepsPerTask, len(steps)); k++ {
				visit(&d.workers[worker], k)
			}
		})
	}
	applySteps := func() {
		parallel.For(threads, len(d.nodeRanges)+len(d.edgeRanges), func(worker, task int) {
			for k := range steps {
				d.applyStep(&d.workers[worker], &steps[k], task)
			}
		})
		for k := range steps {
			steps[k].appliedLength = steps[k].length
		}
	}
	forEachStep(func(worker *dualWorker, k int) {
		d.prefetchEstimate(order[min(k+1, len(order)-1)])
		d.computeStep(worker, &steps[k], order[k])
	})
	applySteps()
	forEachStep(func(worker *dualWorker, k int) {
		d.correctStep(worker, &steps[k], order[min(len(steps)+k, len(order)-1)])
	})
	applySteps()
}

// getEstimate returns the estimate of a block's residual, without the matrix of lattice.Start.
func (d *dualLearner) getEstimate(index int) (nodes, edges []vec.BFloat16) {
	block, stride := d.plan.blocks[index], d.problem.shape.Stride
	return d.nodes[block.From*stride : block.To*stride], d.edges[d.plan.edgeOffsets[index]:d.plan.edgeOffsets[index+1]]
}

func (d *dualLearner) prefetchEstimate(index int) {
	nodes, _ := d.getEstimate(index)
	prefetchBlock(d.problem.data, d.plan.blocks[index])
	vec.Prefetch(nodes)
}
