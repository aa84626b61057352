package tag

import (
	"math"

	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/scheme"
)

// SpanProbability returns the total probability of the paths that mark exactly this span: its start, end and type.
func (s *Sentence) SpanProbability(c *lattice.Conditional, tags *scheme.Tagset, span scheme.Span) float64 {
	s.Probability()
	start, end, states := int(span.Start), int(span.End), s.tagger.states
	isAllowed := func(t int, state, nextState int32) bool {
		label := states.getLabel(state)
		isInside := start <= t && t < end
		if isInside && !tags.HasType(label, span.Type) {
			return false
		}
		return nextState < 0 || tags.Joins(label, states.getLabel(nextState)) == (isInside && t+1 < end)
	}
	return c.SumPaths(&s.tagger.posterior, s.First, max(start-1, 0), min(end, len(s.Path)-1), isAllowed)
}

// LogProbability returns the log probability of the best path, even where the probability underflows.
func (s *Sentence) LogProbability(c *lattice.Conditional) float64 {
	const minNormalProbability = 1e-300
	if probability := s.Probability(); probability >= minNormalProbability {
		return math.Log(probability)
	}
	return c.ComputeLogProbability(&s.tagger.posterior, s.First, s.statePath)
}

// Score returns the sum of the best path's weights, times the cost factor.
func (s *Sentence) Score() float64 {
	scores, sum, previous := &s.tagger.scorer.scores, 0.0, int32(0)
	for i, state := range s.statePath {
		sum += float64(scores.NodeScore(s.First+i, state)) + float64(scores.EdgeScore(s.First+i, previous, state))
		previous = state
	}
	return s.tagger.costFactor * sum
}
