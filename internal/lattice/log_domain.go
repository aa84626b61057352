package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
)

// logForwardBackward is forward-backward in the log domain. It is slow, and accurate for any scores.
type logForwardBackward struct {
	factor       float64
	forward      []logSum  // [token][label] over the path prefixes that end with that label
	backward     []logSum  // [label] over the path suffixes after the current token
	nextBackward []logSum  // [label] backward plus the node scores of its token
	terms        []logSum  // [label]
	marginals    []float64 // [token][Stride]
}

// A logSum represents exp(factor·maxScore + logRemainder): a sum over paths, of which the best scores maxScore.
// The terms are stored separately so that a huge factor·maxScore cannot absorb logRemainder in rounding.
type logSum struct{ maxScore, logRemainder float64 }

func (x logSum) addScore(score float32) logSum {
	return logSum{x.maxScore + float64(score), x.logRemainder}
}

// run fills marginals for the one sentence in s, and returns the probability of a best path.
func (l *logForwardBackward) run(s Scores, factor float64) float64 {
	tokenCount, labelCount := len(s.Class), s.Labels
	l.factor = factor
	l.forward, l.marginals = alloc.Resize(l.forward, tokenCount*labelCount), alloc.Resize(l.marginals, len(s.Node))
	l.backward, l.nextBackward, l.terms = alloc.Resize(l.backward, labelCount), alloc.Resize(l.nextBackward, labelCount), alloc.Resize(l.terms, labelCount)
	for t := range tokenCount {
		l.stepForward(&s, t)
	}
	clear(l.backward)
	for t := tokenCount - 1; t >= 0; t-- {
		l.setMarginals(l.marginals[t*s.Stride:], l.forward[t*labelCount:])
		l.stepBackward(&s, t)
	}
	return math.Exp(-l.logSumExp(l.forward[(tokenCount-1)*labelCount:]).logRemainder)
}

func (l *logForwardBackward) stepForward(s *Scores, t int) {
	for j, node := range s.nodeRow(t) {
		var incoming logSum
		if t > 0 {
			for i, previous := range l.forward[(t-1)*s.Labels:][:s.Labels] {
				l.terms[i] = previous.addScore(s.edgeRow(t, i)[j])
			}
			incoming = l.logSumExp(l.terms)
		}
		l.forward[t*s.Labels+j] = incoming.addScore(node)
	}
}

// stepBackward updates l.backward from token t to token t-1.
func (l *logForwardBackward) stepBackward(s *Scores, t int) {
	for j, node := range s.nodeRow(t) {
		l.nextBackward[j] = l.backward[j].addScore(node)
	}
	for i := range l.backward {
		for j, edge := range s.edgeRow(t, i) {
			l.terms[j] = l.nextBackward[j].addScore(edge)
		}
		l.backward[i] = l.logSumExp(l.terms)
	}
}

func (l *logForwardBackward) setMarginals(marginals []float64, forward []logSum) {
	for j, backward := range l.backward {
		l.terms[j] = logSum{forward[j].maxScore + backward.maxScore, forward[j].logRemainder + backward.logRemainder}
	}
	total := l.logSumExp(l.terms)
	for j, term := range l.terms {
		marginals[j] = math.Exp(l.logRatio(term, total))
	}
}

// logRatio returns log(x/y).
func (l *logForwardBackward) logRatio(x, y logSum) float64 {
	return l.factor*(x.maxScore-y.maxScore) + (x.logRemainder - y.logRemainder)
}

func (l *logForwardBackward) logSumExp(terms []logSum) logSum {
	total := logSum{math.Inf(-1), math.Inf(-1)}
	for _, x := range terms {
		total.maxScore = max(total.maxScore, x.maxScore)
	}
	if math.IsInf(total.maxScore, -1) {
		return logSum{maxScore: total.maxScore}
	}
	for _, x := range terms {
		total.logRemainder = max(total.logRemainder, l.logRatio(x, logSum{maxScore: total.maxScore}))
	}
	const minLogRatio = -40 // 1 + exp(-40) rounds to 1
	sum := 0.0
	for _, x := range terms {
		if ratio := l.logRatio(x, total); ratio > minLogRatio {
			sum += math.Exp(ratio)
		}
	}
	total.logRemainder += math.Log(sum)
	return total
}
