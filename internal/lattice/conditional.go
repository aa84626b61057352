package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
)

// Given the sentence, the labels are a Markov chain from right to left too:
//
//	p(y[t-1] = i | y[t] = j) ∝ alpha[t-1][i] · exp(edge[t][i][j])
//
// So the probability of an event on a few adjacent tokens follows from the marginals of the last of them.

// A Conditional computes such probabilities for the sentence of a Posterior's last Run. It is a reusable workspace.
type Conditional struct {
	weights, previousWeights, predecessors []float64 // [label]
}

// computePredecessors sets c.predecessors[i] to p(y[t-1] = i | y[t] = label), for the sentence that starts at token from.
func (c *Conditional) computePredecessors(p *Posterior, from, t, label int) {
	s := p.scores
	c.predecessors = alloc.Resize(c.predecessors, s.Labels)
	if p.usesLogDomain {
		l := &p.logDomain
		for i, previous := range l.forward[(t-1)*s.Labels:][:s.Labels] {
			l.terms[i] = previous.addScore(s.edgeRow(from+t, i)[label])
		}
		total := l.logSumExp(l.terms)
		for i, term := range l.terms {
			c.predecessors[i] = math.Exp(l.logRatio(term, total))
		}
		return
	}
	index := p.loadToken(t)
	chain, total := &p.forwardBackward.chain, 0.0
	edges := chain.Transposed[s.edgeIndex(from+t, int32(label), 0):][:s.Labels]
	for i, alpha := range chain.Alpha[index*s.Stride:][:s.Labels] {
		c.predecessors[i] = alpha * edges[i]
		total += c.predecessors[i]
	}
	for i := range c.predecessors {
		c.predecessors[i] /= total
	}
}

// SumPaths returns the probability that the sentence, which starts at token from, has an allowed label at each of its
// tokens t in [first, last]. isAllowed gets the label of t and that of t+1, which is -1 if t is last.
func (c *Conditional) SumPaths(p *Posterior, from, first, last int, isAllowed func(t int, label, next int32) bool) float64 {
	c.weights = append(c.weights[:0], p.Marginals(last)...)
	for label := range c.weights {
		if !isAllowed(last, int32(label), -1) {
			c.weights[label] = 0
		}
	}
	for t := last; t > first; t-- {
		c.previousWeights = alloc.Resize(c.previousWeights, len(c.weights))
		clear(c.previousWeights)
		for next, weight := range c.weights {
			if weight == 0 {
				continue
			}
			c.computePredecessors(p, from, t, next)
			for label, probability := range c.predecessors {
				if isAllowed(t-1, int32(label), int32(next)) {
					c.previousWeights[label] += weight * probability
				}
			}
		}
		c.weights, c.previousWeights = c.previousWeights, c.weights
	}
	total := 0.0
	for _, weight := range c.weights {
		total += weight
	}
	return min(total, 1)
}

// ComputeLogProbability returns the log probability of the best path. Unlike the probability, it does not underflow in a long sentence.
func (c *Conditional) ComputeLogProbability(p *Posterior, from int, bestPath []int32) float64 {
	last := len(bestPath) - 1
	return math.Log(p.Marginals(last)[bestPath[last]]) + c.sumLogConditionals(p, from, bestPath, 0, last)
}

// sumLogConditionals returns the sum of log p(path[t-1] | path[t]) over the tokens t > 0 in [first, last].
func (c *Conditional) sumLogConditionals(p *Posterior, from int, path []int32, first, last int) (sum float64) {
	for t := last; t >= max(first, 1); t-- {
		c.computePredecessors(p, from, t, int(path[t]))
		sum += math.Log(c.predecessors[path[t-1]])
	}
	return sum
}
