package tag

import (
	"errors"

	"example.com/crfkit/internal/lattice"
)

// PathProbability returns the probability of any labels, one for each token.
func (s *Sentence) PathProbability(c *lattice.Conditional, labels []int32) float64 {
	if len(labels) == 0 {
		return 1
	}
	s.Probability()
	isAllowed := func(t int, state, _ int32) bool { return s.tagger.states.getLabel(state) == labels[t] }
	return c.SumPaths(&s.tagger.posterior, s.First, 0, len(labels)-1, isAllowed)
}

// ComputeTables returns the values of the sentence's lattice.
func (s *Sentence) ComputeTables() (*lattice.Tables, error) {
	t := s.tagger
	if t.states.split != nil {
		return nil, errors.New("the model was trained in another scheme, so the nodes of its lattice are not its labels")
	}
	return lattice.ComputeTables(&t.scorer.scores, s.First, s.First+len(s.Path), t.costFactor), nil
}
