package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lbfgs"
)

// A quasiNewtonRun is a minimizer over the variables of a shard, which it replaces when those change.
type quasiNewtonRun struct {
	problem   *problem
	shard     *weightShard
	options   lbfgs.Options
	minimizer *lbfgs.Minimizer
	test      convergenceTest
}

// start creates the minimizer at shard.weights.
func (r *quasiNewtonRun) start() {
	if r.problem.usesWorkingSet() && !r.shard.isEvaluated {
		r.shard.evaluateTable(true)
		r.shard.reviseWorkingSet(0)
	}
	options := r.options
	options.L1 = r.shard.listL1Ranges()
	if history := &options.History; !history.FullPrecision { // a working set has more pairs in the same memory
		history.MaxSize = min(history.MaxSize*r.problem.countVariables()/r.shard.variableCount, lbfgs.MinLongHistorySize-1)
		history.InitialSize = history.MaxSize
	}
	r.minimizer = lbfgs.New(r.shard.evaluate, r.shard.getStart(), options)
}

// reviseWorkingSet restarts if the working set changes. It may be called only after PreconditionedGradientNorm,
// which makes the shard's gradient that of the current point.
func (r *quasiNewtonRun) reviseWorkingSet(maxViolation float64) bool {
	if !r.problem.usesWorkingSet() || !r.shard.reviseWorkingSet(maxViolation) {
		return false
	}
	r.options.InitialScale = r.minimizer.Scale()
	alloc.Release(r.minimizer.Finish())
	r.start()
	r.test.postpone()
	return true
}

// minimize takes steps, and reports each point as a pass, until there is a reason to stop.
func (r *quasiNewtonRun) minimize(progress *monitor) {
	const passesPerRevision = 4
	p, shard, o, test := r.problem, r.shard, r.shard.objective, &r.test
	if progress.passCount == 0 && progress.countRemainingPasses() == 1 {
		r.minimizer.Step() // the only pass must not be the evaluation of the starting point
	}
	for progress.countRemainingPasses() > 0 {
		value := r.minimizer.Value()
		if !progress.reportPass(Pass{Objective: value, Active: p.countActiveWeights(shard.weights)}, o.stats, shard.weights, 1) {
			return
		}
		if o.isPrecise() && value < minFloat64LossPerToken*float64(p.data.TokenCount) {
			progress.stopReason = stopConverged
			return
		}
		hasConverged := test.update(value, r.minimizer.PreconditionedGradientNorm)
		if p.usesWorkingSet() && !hasConverged && progress.passCount%passesPerRevision == 0 {
			r.reviseWorkingSet(r.minimizer.PreconditionedGradientNorm() / 4)
		}
		if !hasConverged && r.minimizer.Step() {
			continue
		}
		if hasConverged && r.minimizer.Probe() && value-r.minimizer.Value() > test.maxStepChange*value {
			continue
		}
		// A step also fails if the minimum comes before three small changes.
		gradientNorm := 0.0
		if !hasConverged || p.usesWorkingSet() {
			gradientNorm = r.minimizer.PreconditionedGradientNorm()
		}
		if r.reviseWorkingSet(test.eta*value) && r.minimizer.Step() {
			continue
		}
		hasConverged = hasConverged || gradientNorm < 1e-6*r.minimizer.Value()
		if (!hasConverged || p.needsFloat64(r.minimizer.Value())) && o.raisePrecision() {
			r.minimizer.Restart()
			continue
		}
		progress.stopReason = stopNoDecrease
		if hasConverged {
			progress.stopReason = stopConverged
		}
		return
	}
}
