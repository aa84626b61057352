package tag

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/scheme"
)

// A stateMap converts between the states of the lattice, which are Model.Labels, and the labels of Engine.Tags.
// They differ only in a model with a scheme.Split. Otherwise each conversion returns its argument.
type stateMap struct {
	split      *scheme.Split // nil if each state is a label
	labelCount int
	stateCount int
}

// getLabel returns the label of a state, or scheme.SentenceBoundary for that.
func (m stateMap) getLabel(state int32) int32 {
	if m.split == nil || state == scheme.SentenceBoundary {
		return state
	}
	return m.split.Labels[state]
}

// convertPath returns the labels of states. It may use buffer.
func (m stateMap) convertPath(buffer *[]int32, states []int32) []int32 {
	if m.split == nil {
		return states
	}
	*buffer = alloc.Resize(*buffer, len(states))
	for i, state := range states {
		(*buffer)[i] = m.split.Labels[state]
	}
	return *buffer
}

// sumMarginals sets the zeroed dst[label] to the sum of the marginals of the label's states.
func (m stateMap) sumMarginals(dst, stateMarginals []float64) {
	for state, marginal := range stateMarginals {
		label := m.split.Labels[state]
		dst[label] = min(dst[label]+marginal, 1)
	}
}

// convertEmissions returns emissions, which are [token][label], as [token][state].
func (m stateMap) convertEmissions(b *corpus.Batch, emissions [][]float32) ([][]float32, error) {
	if m.split == nil || emissions == nil {
		return emissions, nil
	}
	scores := make([]float32, 0, len(emissions)*m.stateCount)
	for token, row := range emissions {
		if len(row) != m.labelCount {
			return nil, b.Errorf(token, "%d scores for %d labels", len(row), m.labelCount)
		}
		for _, label := range m.split.Labels {
			scores = append(scores, row[label])
		}
	}
	return slices.Collect(slices.Chunk(scores, m.stateCount)), nil
}

// A stateBias is a nonzero score that is added to a state at every token.
type stateBias struct {
	state int32
	score float32
}

// listStateBiases returns the model's bias plus extra, which has label names as keys.
func (e *Engine) listStateBiases(extra map[string]float64) (biases []stateBias) {
	for state := range int32(e.states.stateCount) {
		label := e.states.getLabel(state)
		score := extra[e.Tags.Names[label]]
		if e.Tags.IsOutside(label) {
			score += e.Model.Info.OutsideBias
		}
		if score != 0 {
			biases = append(biases, stateBias{state, float32(score)})
		}
	}
	return biases
}

func addBiases(s *lattice.Scores, biases []stateBias) {
	for _, bias := range biases {
		for i := int(bias.state); i < len(s.Node); i += s.Stride {
			s.Node[i] += bias.score
		}
	}
}

// Bias returns the score that is added to a state at every token.
func (s *Sentence) Bias(state int) float64 {
	if i := slices.IndexFunc(s.tagger.biases, func(b stateBias) bool { return int(b.state) == state }); i >= 0 {
		return float64(s.tagger.biases[i].score)
	}
	return 0
}

// FindState returns the index in Model.Labels that stands for a label at token i: the state on the best path
// if that has the label, and otherwise the label's state with the highest marginal.
func (s *Sentence) FindState(i, label int) int {
	states := s.tagger.states
	if states.split == nil {
		return label
	}
	if int(s.Path[i]) == label {
		return int(s.statePath[i])
	}
	s.Probability()
	best, marginals := -1, s.tagger.posterior.Marginals(i)
	for state, marginal := range marginals {
		if int(states.split.Labels[state]) == label && (best < 0 || marginal > marginals[best]) {
			best = state
		}
	}
	return best
}

// LabelName returns the name of an index in Path or Marginals.
func (s *Sentence) LabelName(label int) string { return s.tagger.constraints.tags.Names[label] }
