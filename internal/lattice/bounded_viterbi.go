package lattice

import (
	"math"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// minBoundedBlocks is the number of blocks in a row from which bounding them costs less than computing them all.
const minBoundedBlocks = 8

// A boundedViterbi is Viterbi's workspace for lattices with SharedEdges. It is exact, and skips two kinds of work.
//
// It extends only the survivors of a token: the labels that its best label does not dominate. And it computes a
// block of the next token's labels only if an upper bound on their scores allows the best label or a survivor there.
type boundedViterbi struct {
	labels []uint32  // the survivors of all tokens, end to end
	scores []float32 // parallel to labels
	starts []int     // [token+1] in labels

	// The current token:
	step        viterbiStep
	current     []float32 // [Stride] the scores of the blocks that are computed
	blockMaxima []float32 // [block] the maximum of a computed block, and an upper bound for the others
	isComputed  []bool    // [block]

	boundMaxima []float32 // [block of blockMaxima]
	gainFinder  gainFinder
	selector    vec.Selector
	selected    []uint32
}

// A viterbiStep is the arguments of vec.MaxRows for one token.
type viterbiStep struct {
	nodes  []float32
	edges  *blockMatrix
	labels []uint32
	scores []float32
	offset float32
}

// The only predecessor of a first token is row 0 of SharedEdges.start, with a score of 0.
var startLabels, startScores = []uint32{0}, []float32{0}

// decode is Viterbi.Decode.
func (v *boundedViterbi) decode(s *Scores, path []int32) (reachedCount int) {
	reachedCount = v.runForward(s)
	for t := reachedCount - 1; t >= 0; t-- {
		maxScore := forbiddenScore
		for k := v.starts[t]; k < v.starts[t+1]; k++ {
			label, score := int32(v.labels[k]), v.scores[k]
			if t+1 < reachedCount && s.Class[t+1] != Start {
				score += s.EdgeScore(t+1, label, path[t+1])
			}
			if score > maxScore {
				path[t], maxScore = label, score
			}
		}
	}
	return reachedCount
}

// runForward lists the survivors of each token in ascending order, up to the first token that no allowed path reaches, and returns that token.
func (v *boundedViterbi) runForward(s *Scores) (reachedCount int) {
	e := s.shared
	v.labels, v.scores, v.starts = v.labels[:0], v.scores[:0], append(v.starts[:0], 0)
	v.current, v.isComputed = alloc.Resize(v.current, s.Stride), alloc.Resize(v.isComputed, e.blockCount)
	v.blockMaxima, v.boundMaxima = alloc.Resize(v.blockMaxima, e.blockStride), alloc.Resize(v.boundMaxima, e.blockStride/vec.BlockLength)
	for block := range v.blockMaxima {
		v.blockMaxima[block] = forbiddenScore
	}
	var maxScore float32
	for t, class := range s.Class {
		v.step = viterbiStep{s.Node[t*s.Stride:][:s.Stride], &e.start, startLabels, startScores, 0}
		if class != Start {
			from := v.starts[t-1]
			v.step = viterbiStep{v.step.nodes, &e.matrix, v.labels[from:], v.scores[from:], maxScore}
		}
		bestBlock := v.findBestBlock(e)
		if maxScore = v.blockMaxima[bestBlock]; maxScore == forbiddenScore {
			return t
		}
		from := bestBlock * vec.BlockLength
		v.selected = v.selector.AppendAtLeast(v.selected[:0], from, v.current[from:][:vec.BlockLength], e.zeroGains.values, maxScore)
		v.appendSurvivors(e, v.selected[0], t+1 == len(s.Class) || s.Class[t+1] == Start)
		v.starts = append(v.starts, len(v.labels))
	}
	return len(s.Class)
}

// findBestBlock returns a block with the current token's best label. That block is computed.
func (v *boundedViterbi) findBestBlock(e *SharedEdges) int {
	clear(v.isComputed)
	if e.blockCount < minBoundedBlocks {
		v.computeBlocks(0, e.blockCount)
	} else {
		step := &v.step
		vec.MaxBlocks(v.blockMaxima, step.nodes)
		vec.MaxRows(v.blockMaxima, v.boundMaxima, v.blockMaxima, step.edges.blockMaxima, e.blockStride, step.labels, step.scores, step.offset)
	}
	for {
		vec.MaxBlocks(v.boundMaxima, v.blockMaxima)
		v.selected = v.selector.AppendAtLeast(v.selected[:0], 0, v.blockMaxima, e.zeroGains.blockMaxima, slices.Max(v.boundMaxima))
		block := int(v.selected[0])
		if v.isComputed[block] {
			return block
		}
		v.computeBlocks(block, block+1)
	}
}

// computeBlocks computes the blocks [from, to) of the current token.
func (v *boundedViterbi) computeBlocks(from, to int) {
	step, first := &v.step, from*vec.BlockLength
	vec.MaxRows(v.current[first:to*vec.BlockLength], v.blockMaxima[from:], step.nodes[first:], step.edges.values[first:], len(v.current), step.labels, step.scores, step.offset)
	for block := from; block < to; block++ {
		v.isComputed[block] = true
	}
}

// appendSurvivors appends the labels that best does not dominate, best included. isLast says that no transition follows.
func (v *boundedViterbi) appendSurvivors(e *SharedEdges, best uint32, isLast bool) {
	gains, firstSurvivor := &e.zeroGains, len(v.labels)
	if !isLast {
		gains = v.gainFinder.getGains(e, best)
	}
	threshold := max(-widen(-v.current[best]), -math.MaxFloat32)
	v.selected = v.selector.AppendAtLeast(v.selected[:0], 0, v.blockMaxima, gains.blockMaxima, threshold)
	// All blocks are computed before any is read, so that their cache misses overlap.
	for _, block := range v.selected {
		if !v.isComputed[block] {
			v.computeBlocks(int(block), int(block)+1)
		}
	}
	for _, block := range v.selected {
		first, oldCount := int(block)*vec.BlockLength, len(v.labels)
		if v.blockMaxima[block]+gains.blockMaxima[block] >= threshold {
			v.labels = v.selector.AppendAtLeast(v.labels, first, v.current[first:][:vec.BlockLength], gains.values[first:], threshold)
		}
		if gains.isLoose[block] {
			v.gainFinder.addLooseCost(e, best, int(block), len(v.labels)-oldCount)
		}
	}
	for _, label := range v.labels[firstSurvivor:] {
		v.scores = append(v.scores, v.current[label])
	}
}
