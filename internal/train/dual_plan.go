package train

import "example.com/crfkit/internal/dataset"

// A dualPlan is the blocks of a dual start, and the size of their estimates.
type dualPlan struct {
	blocks      []dataset.Block
	edgeOffsets []int // [block+1] in dualLearner.edges
	totalBytes  int64 // of the estimates, over all ranks
}

const (
	// minDualVariableCount is the number of weights below which L-BFGS, with a long history, is faster alone.
	minDualVariableCount = 1 << 14
	// maxShortRunPassCount is the pass limit up to which dual ascent gets further than L-BFGS, however few the weights.
	maxShortRunPassCount = 16
	// pieceLength is the length into which a block of more than twice as many tokens is cut.
	pieceLength = 96
	// warmStartTokenBudget is the number of tokens that one core visits in a few tenths of a second.
	warmStartTokenBudget = 1 << 21
)

// planDualStart returns nil if the problem has no dual start: without an L2 penalty; from initial weights, whose estimates
// are unknown; with partial labels, whose loss is not convex; if the weights are so few that L-BFGS is faster alone; and
// if the estimates would take far more memory than the rest, as macros in B lines can make them.
func planDualStart(p *problem) *dualPlan {
	isShortRun := p.options.MaxPasses > 0 && p.options.MaxPasses <= maxShortRunPassCount
	if p.l2 == 0 || p.options.Init != nil || p.data.LabelSets != nil || p.countVariables() < minDualVariableCount && !isShortRun {
		return nil
	}
	plan, w := &dualPlan{edgeOffsets: []int{0}}, newWorkspace(p.data)
	edgeSize, maxLength := 0, 2*max(pieceLength, p.shape.Rows)
	for _, rest := range splitIntoOnlineBlocks(p) {
		for rest.Len() > 0 {
			block := rest
			if block.Len() > maxLength {
				block.To = block.From + maxLength/2
			}
			edgeSize += (w.numberClasses(block) - 1) * p.shape.MatrixSize()
			plan.blocks = append(plan.blocks, block)
			plan.edgeOffsets = append(plan.edgeOffsets, edgeSize)
			rest.From = block.To
		}
	}
	total := []uint64{2 * uint64(len(p.data.Gold)*p.shape.Stride+edgeSize)}
	p.data.Cluster.AllReduceUint64(total)
	plan.totalBytes = int64(total[0])
	const fixedBudget, budgetPerToken, budgetPerWeight = 64 << 20, 256, 72 // bytes; the last is twice what L-BFGS needs
	if plan.totalBytes > fixedBudget+budgetPerToken*int64(p.data.TokenCount)+budgetPerWeight*int64(p.layout.TableSize()) {
		return nil
	}
	return plan
}

// computeRarity returns the square of the number of rows per token, at most 1.25. It is near 0 if most features are frequent.
func computeRarity(p *problem) float64 {
	rowsPerToken := float64(len(p.layout.Copies)) / float64(p.data.TokenCount)
	return min(rowsPerToken*rowsPerToken, 1.25)
}

// chooseDualBatchLength returns the number of blocks whose steps are taken together. Steps interfere through the
// features that they share, so batches need many rare ones, with all their weights free. Small batches gain no time,
// since each stage moves their rows between the caches of the cores.
func chooseDualBatchLength(p *problem, plan *dualPlan) int {
	const minBatchesPerPass, minLength, maxLength, minBatchSize = 128, 8, 32, 1 << 17
	length := int(min(float64(len(plan.blocks))/minBatchesPerPass, maxLength) * min(computeRarity(p), 1))
	blockSize := (len(p.data.Nodes.IDs)*p.shape.Stride + plan.edgeOffsets[len(plan.blocks)]*p.data.Edges.Count) / max(len(plan.blocks), 1) // in weights
	if length < minLength || length*blockSize < minBatchSize || p.l1 > 0 || p.layout.Pairs != nil {
		return 1
	}
	return length
}

// countDualPasses returns the most passes for which dual ascent gains more than L-BFGS in the same time.
func countDualPasses(p *problem) int {
	// The more rows for each token, the more L-BFGS's own sweeps cost and the less its diagonal helps.
	// With short rows the sweeps are cheap, and so are its passes, which run on lanes.
	width := min(float64(p.shape.Stride)/24, 1)
	if p.data.ClassCount > 2 { // a pass of L-BFGS builds each matrix once for many sentences
		width /= 3
	}
	passCount := int(3 + 20*computeRarity(p)*width*width)
	// On a small corpus, where one thread matters less, four passes repay their time and end closer to the optimum.
	passCount = max(passCount, min(warmStartTokenBudget/p.data.TokenCount, 4))
	if p.l1 > 0 { // OWL-QN is slow to find which weights are zero
		passCount = max(passCount, 7)
	}
	return passCount * min(p.data.Cluster.Size(), 4)
}
