package lattice

import (
	"slices"
	"sync/atomic"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// A gainRow is an upper bound on gain[b] of SharedEdges. Only its costs change: a tighter bound replaces the row.
type gainRow struct {
	values      []float32 // [Stride]
	blockMaxima []float32 // [blockStride]
	isLoose     []bool    // [block]

	// costs[block] is the work that its loose bound has caused, in blocks read. All rows of one label share it.
	costs []atomic.Int32
}

// A gainFinder is one goroutine's workspace for reading and tightening the gains of SharedEdges.
type gainFinder struct {
	losses, sums []float32 // [Stride]
	maxima       vec.LaneMaxima
}

// getGains returns the tightest bound on gain[best] so far.
func (f *gainFinder) getGains(e *SharedEdges, best uint32) *gainRow {
	if e.gains[best].Load() == nil {
		e.gains[best].CompareAndSwap(nil, f.computeLooseGains(e, best))
	}
	return e.gains[best].Load()
}

// computeLosses returns -edge[best], with forbidden padding.
func (f *gainFinder) computeLosses(e *SharedEdges, best uint32) []float32 {
	const maxLoss = 1e35 // stands for +Inf, whose sum with a forbidden score would be NaN
	f.losses = append(f.losses[:0], e.getRow(int(best))...)
	losses := f.losses
	vec.Scale(losses[:e.shape.Labels], losses, -1)
	for j, loss := range losses {
		if loss > maxLoss {
			losses[j] = maxLoss
		}
	}
	return losses
}

func (f *gainFinder) computeLooseGains(e *SharedEdges, best uint32) *gainRow {
	gains := &gainRow{
		values: make([]float32, e.shape.Stride), blockMaxima: make([]float32, e.blockStride),
		isLoose: slices.Repeat([]bool{true}, e.blockCount), costs: make([]atomic.Int32, e.blockCount),
	}
	blocks, maxLosses := e.shape.ListLabels()[:e.blockCount], make([]float32, e.blockCount)
	vec.MaxBlocks(maxLosses, f.computeLosses(e, best))
	for block, loss := range maxLosses {
		maxLosses[block] = widen(loss)
	}
	vec.MaxRows(gains.values, gains.blockMaxima, e.zeroGains.values, e.transposedMaxima, e.shape.Stride, blocks, maxLosses, 0)
	gains.values[best] = 0 // it survives even if every transition from it is forbidden
	vec.MaxBlocks(gains.blockMaxima, gains.values)
	return gains
}

// addLooseCost records that the loose bound on a block of gain[best] failed to skip the block, and survivorCount
// of its labels. It makes that block's gains exact once they would have paid for themselves.
func (f *gainFinder) addLooseCost(e *SharedEdges, best uint32, block, survivorCount int) {
	const blocksPerFailure = 16 // the time of reading the scattered blocks for one, in consecutive blocks
	old := f.getGains(e, best)
	if int(old.costs[block].Add(int32(blocksPerFailure*(1+survivorCount)))) < vec.BlockLength*e.blockCount {
		return
	}
	gains := &gainRow{slices.Clone(old.values), slices.Clone(old.blockMaxima), slices.Clone(old.isLoose), old.costs}
	losses := f.computeLosses(e, best)
	f.sums = alloc.Resize(f.sums, len(losses))
	for i := block * vec.BlockLength; i < min((block+1)*vec.BlockLength, e.shape.Labels); i++ {
		if i != int(best) {
			vec.AddScaled(f.sums, e.getRow(i), 1, losses)
			gains.values[i] = widen(f.maxima.Compute(f.sums))
		}
	}
	vec.MaxBlocks(gains.blockMaxima, gains.values)
	gains.isLoose[block] = false
	e.gains[best].CompareAndSwap(old, gains) // if another goroutine was faster, the next failure repeats this
}

// widen raises an upper bound by more than float32 rounding can lose, so that near ties are never skipped.
func widen(bound float32) float32 {
	const margin = 1e-4
	return max(bound*(1+margin), bound*(1-margin)) + margin
}
