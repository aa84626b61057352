package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lbfgs"
)

// A quasiNewtonTrainer minimises the objective by L-BFGS, or by OWL-QN under an L1 penalty.
// Where it can, it starts with a few passes of dual ascent.
type quasiNewtonTrainer struct{}

func (quasiNewtonTrainer) train(p *problem, weights []float32, progress *monitor) solution {
	plan := planDualStart(p)
	outcome := wideUnsuited
	if plan != nil && suitsWideDual(p) {
		var result solution
		if result, outcome = runWideDual(p, weights, progress); outcome == wideConverged {
			return result
		}
	}
	if plan != nil && outcome == wideUnsuited {
		runDualStart(p, plan, weights, progress)
	}
	if progress.isCanceled {
		return p.quantizeTo16Bits(weights)
	}
	o := newObjective(p)
	shard := newWeightShard(o, weights)
	options := lbfgs.Options{History: chooseHistory(p, plan != nil), Threads: p.options.Threads, AllReduce: p.data.Cluster.AllReduceFloat64}
	if p.options.Init != nil {
		options.InitialScale = 1 / float64(p.data.Nodes.Count+p.data.Edges.Count) // each feature of a token would correct its error alone
	}
	if options.History.IsLong() && p.hasLongSentence() {
		o.raisePrecision()
	}
	run := &quasiNewtonRun{problem: p, shard: shard, options: options}
	run.start()
	if !(run.minimizer.Value() <= p.computeZeroObjective()*(1+1e-5)) {
		o.shrinkBelowZeroObjective(shard.gatherWeights(run.minimizer.Finish()))
		run.start()
	}

	run.test = convergenceTest{eta: p.options.Eta, maxStepChange: p.options.Eta, stepsBeforeGrowth: 36}
	if p.l1 > 0 { // OWL-QN takes more steps on any problem
		run.test.stepsBeforeGrowth = 100
	}
	switch {
	case options.History.IsLong() && plan == nil: // convergence is superlinear, so precision takes few steps
		run.test.maxStepChange /= 20
	case plan == nil && p.l1 == 0:
		run.test.tightensFarFromStart = true
	}
	run.minimize(progress)
	weights = shard.gatherWeights(run.minimizer.Finish())
	alloc.Release(shard.gradient)
	alloc.Release(shard.diagonal)
	defer alloc.Release(weights)
	return o.quantize(weights, alloc.MakeFloats(len(weights)), run.minimizer.Value())
}

// chooseHistory gives L-BFGS a long history where that costs little beside a pass, and where
// there are real values, whose outliers make a problem ill-conditioned.
func chooseHistory(p *problem, hasDualStart bool) lbfgs.History {
	const (
		operationsPerPair = 16 // for each weight, counting memory traffic
		maxCountedStride  = 8  // a history in proportion to wider rows would take too much memory
	)
	passOperations := p.data.TokenCount * (p.data.Nodes.Count + p.shape.Rows) * min(p.shape.Stride, maxCountedStride)
	countPairs := func(minOperations int) int {
		return min(max(passOperations, minOperations)/max(p.countVariables(), 1)/operationsPerPair, lbfgs.MaxHistorySize)
	}
	size := 5 // twice as many pairs saved under a tenth of the steps
	if hasDualStart && countPairs(0) < 3 {
		size = 3
	}
	if maxSize := countPairs(1 << 25); maxSize >= lbfgs.MinLongHistorySize || p.layout.Scales != nil {
		return lbfgs.History{InitialSize: max(size, countPairs(1<<21)), MaxSize: max(maxSize, lbfgs.MinLongHistorySize), FullPrecision: true}
	}
	return lbfgs.History{InitialSize: size, MaxSize: size}
}

func (quasiNewtonTrainer) estimateBytes(p *problem, rankCount int64) int64 {
	tableSize, plan := int64(p.layout.TableSize()), planDualStart(p)
	minimizerBytes := chooseHistory(p, plan != nil).BytesPerVariable() * int64(p.countVariables()) / rankCount
	if rankCount > 1 || p.needsTableCopies() {
		minimizerBytes += 3 * 4 * tableSize // the whole weights, gradient and diagonal
	}
	dualBytes := 2 * 4 * tableSize // also the weights and their quantized copy
	if plan != nil {
		dualBytes += plan.totalBytes / rankCount
	}
	return estimateLatticeBytes(p, p.data.FindMaxSentenceLength()) + max(minimizerBytes, dualBytes)
}
