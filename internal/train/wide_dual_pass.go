package train

import (
	"cmp"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

const (
	revisitRatio float64 = 1 // further visits for each regular one
	// The transitions' gain is the tokens' mean gain times twice the relative gap, within these bounds.
	// Once the tokens' estimates follow them quickly, transitions can take longer steps.
	minEdgeGainRatio float64 = 0.1
	maxEdgeGainRatio float64 = 0.3

	hardTokenCount  int     = 16
	hardSweepCount  int     = 25
	maxHardSweepGap float64 = 0.3 // the relative gap under which hard tokens are swept
)

// runPass visits each sentence, and returns the two parts of the estimated gap. relativeGap is the last nodeGap over the objective.
//
// The gap soon lies in a few sentences, whose labels conflict. So each group is followed by
// further visits to sentences drawn in proportion to their gaps (Le Priol, Piché and Lacoste-Julien 2018).
func (d *wideDualLearner) runPass(relativeGap float64) (stats passStats, nodeGap, edgeGap float64) {
	edgeGain := d.meanGain * float32(min(max(2*relativeGap, minEdgeGainRatio), maxEdgeGainRatio))
	clear(d.edgeGradient)
	cumulativeGaps := make([]float64, len(d.sentences))
	for _, i := range d.random.Perm(len(d.groups)) {
		group := d.groups[i]
		d.random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
		d.star.Load(d.edges)
		for _, sentence := range group {
			nodeGap += d.updateSentence(sentence, &stats)
		}
		d.updateEdges(i, edgeGain)
		if d.minTokenGap == 0 { // the first pass
			continue
		}
		var total float64
		for sentence, sentenceGap := range d.sentenceGaps {
			total += float64(sentenceGap)
			cumulativeGaps[sentence] = total
		}
		for range int(revisitRatio * float64(len(group))) {
			sentence, _ := slices.BinarySearch(cumulativeGaps, d.random.Float64()*total)
			d.updateSentence(min(sentence, len(d.sentences)-1), new(passStats))
		}
		if relativeGap < maxHardSweepGap {
			d.sweepHardTokens()
		}
	}
	return stats, nodeGap, d.problem.options.Cost / 2 * float64(vec.Dot(d.edgeGradient, d.edgeGradient))
}

// updateEdges steps the estimate of a group's transitions, whose sentences d.star has just run.
func (d *wideDualLearner) updateEdges(group int, gain float32) {
	p := d.problem
	residual, estimate := d.star.FinishPairs(), d.edgeEstimates[group*len(d.edges):][:len(d.edges)]
	for _, i := range d.groups[group] {
		for token := d.sentences[i].From + 1; token < d.sentences[i].To; token++ {
			residual[int(p.data.Gold[token-1])*p.shape.Stride+int(p.data.Gold[token])]--
		}
	}
	vec.AddScaled(d.edgeGradient, d.edgeGradient, 1, residual)
	vec.AddScaled(d.edgeGradient, d.edgeGradient, -1, estimate)
	vec.DampDifferences(residual, d.means, estimate, gain)
	vec.AddScaled(estimate, estimate, 1, residual)
	vec.AddScaled(d.edges, d.edges, -float32(p.options.Cost), residual)
}

func (d *wideDualLearner) getEstimate(token int) []float32 {
	stride := d.problem.shape.Stride
	return d.nodeEstimates[token*stride:][:stride]
}

// computeMarginals runs a sentence's lattice, with each token's gold label and those with a large estimate as its hubs.
func (d *wideDualLearner) computeMarginals(sentence dataset.Block) (marginals []float32, loss float64) {
	p, shape := d.problem, d.problem.shape
	gold := p.data.Gold[sentence.From:sentence.To]
	d.nodes = alloc.Resize(d.nodes, len(gold)*shape.Stride)
	shape.Gather(d.nodes, d.weights, p.data.Nodes.GetSlots(sentence.From), 1)
	d.hubs = slices.Grow(d.hubs[:0], len(gold))[:len(gold)]
	for t, label := range gold {
		estimate := d.getEstimate(sentence.From + t)[:shape.Labels]
		d.maxima.Compute(estimate)
		d.hubs[t] = d.maxima.AppendAtLeast(d.hubs[t][:0], estimate, d.hubThreshold)
		if !slices.Contains(d.hubs[t], uint32(label)) {
			d.hubs[t] = append(d.hubs[t], uint32(label))
		}
	}
	return d.star.Run(d.nodes, d.hubs, gold)
}

// updateSentence steps the estimates of a sentence's tokens, and returns their part of the gap.
func (d *wideDualLearner) updateSentence(index int, stats *passStats) (gap float64) {
	sentence, stride := d.sentences[index], d.problem.shape.Stride
	marginals, loss := d.computeMarginals(sentence)
	wrongCount := 0
	for token := sentence.From; token < sentence.To; token++ {
		row := marginals[(token-sentence.From)*stride:][:stride]
		if gold := row[d.problem.data.Gold[token]]; gold <= 0.5 && gold < d.maxima.Compute(row) {
			wrongCount++
		}
		tokenGap := d.updateToken(token, row)
		gap += float64(tokenGap)
		d.tokenGaps[token] = (d.tokenGaps[token] + tokenGap) / 2
	}
	d.sentenceGaps[index] = vec.SumAbs(d.tokenGaps[sentence.From:sentence.To])
	stats.add(passStats{loss, wrongCount, min(wrongCount, 1)})
	return gap
}

// updateToken steps a token's estimates towards marginals, which it overwrites. It returns the token's gap before the step.
func (d *wideDualLearner) updateToken(token int, marginals []float32) (gap float32) {
	p, change, estimate, means := d.problem, marginals, d.getEstimate(token), d.means[:len(marginals)]
	gap = vec.DampDifferences(change, means, estimate, d.gains[token]) / 2
	if gap < d.minTokenGap {
		return gap
	}
	vec.AddScaled(change, change, -vec.Dot(change, d.ones)/vec.SumAbs(means), means)
	vec.AddScaled(estimate, estimate, 1, change)
	rows := p.data.Nodes.GetIDs(token, token+1)
	d.rowScales = d.rowScales[:0]
	for _, row := range rows {
		d.rowScales = append(d.rowScales, -float32(p.options.Cost)*p.layout.Copies[row])
	}
	p.shape.Scatter(d.weights, change, vec.Slots{IDs: rows, PrefetchIDs: rows, Values: d.rowScales, Count: len(rows), Step: len(rows)}, 1)
	return gap
}

// sweepHardTokens steps, many times over, the token with the largest gap in each of the sentences with the largest.
//
// Tokens with equal features and different labels undo each other's steps, and their estimates need about K visits
// to converge. These visits are cheap, as they skip the lattice: the factor from each token's context stays fixed.
func (d *wideDualLearner) sweepHardTokens() {
	p, stride := d.problem, d.problem.shape.Stride
	var hardest []int // sentences, in descending order of gap
	for sentence, gap := range d.sentenceGaps {
		if len(hardest) < hardTokenCount || gap > d.sentenceGaps[hardest[hardTokenCount-1]] {
			rank, _ := slices.BinarySearchFunc(hardest, gap, func(other int, gap float32) int { return cmp.Compare(gap, d.sentenceGaps[other]) })
			hardest = slices.Insert(hardest[:min(len(hardest), hardTokenCount-1)], rank, sentence)
		}
	}
	tokens, contexts, marginals := make([]int, len(hardest)), make([]float32, len(hardest)*stride), make([]float32, stride)
	for i, index := range hardest {
		sentence := d.sentences[index]
		gaps := d.tokenGaps[sentence.From:sentence.To]
		t := max(slices.Index(gaps, slices.Max(gaps)), 0)
		tokens[i] = sentence.From + t
		sentenceMarginals, _ := d.computeMarginals(sentence)
		for label := range p.shape.Labels { // d.nodes now holds the potentials
			contexts[i*stride+label] = sentenceMarginals[t*stride+label] / d.nodes[t*stride+label]
		}
	}
	var maxScore [1]float32
	for range hardSweepCount {
		for i, token := range tokens {
			slots := p.data.Nodes.GetSlots(token)
			slots.PrefetchIDs = slots.IDs // the rows of the next tokens are not needed
			p.shape.Gather(marginals, d.weights, slots, 1)
			vec.Exp(p.shape, marginals, maxScore[:], marginals, false, lattice.StarNodeFloor)
			vec.Multiply(marginals, marginals, contexts[i*stride:])
			vec.Scale(marginals, marginals, 1/vec.SumAbs(marginals))
			d.updateToken(token, marginals)
		}
	}
}
