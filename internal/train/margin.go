package train

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
)

// A marginLearner finds, for one sentence at a time, the counts of each weight on the gold path less those
// on the Viterbi path. The two differ at few tokens, so that difference is a short list.
type marginLearner struct {
	problem   *problem
	workspace *workspace
	weights   []float32
	viterbi   lattice.Viterbi
	path      []int32

	exists     []uint64 // a bit for each offset of the weights; nil if all exist
	difference []countDifference
	indexes    map[int]int // by offset, in difference
}

// A countDifference belongs to the weight at an offset, which is the sum of those of several equal features.
type countDifference struct {
	offset        int
	count, copies float32
}

func newMarginLearner(p *problem, weights []float32) *marginLearner {
	m := &marginLearner{problem: p, workspace: newWorkspace(p.data), weights: weights, indexes: map[int]int{}}
	if p.layout.Pairs != nil {
		m.exists = make([]uint64, len(weights)/64+1)
		for _, offset := range p.layout.Pairs {
			m.exists[offset/64] |= 1 << (offset % 64)
		}
	}
	return m
}

// decodeSentence finds the best path of a sentence, and counts its errors.
func (m *marginLearner) decodeSentence(sentence dataset.Block) passStats {
	w := m.workspace
	w.setBlock(sentence)
	w.computeScores(m.weights, nil)
	m.path = alloc.Resize(m.path, sentence.Len())
	m.viterbi.Decode(&w.scores, m.path)
	w.wrongTokens = w.wrongTokens[:0]
	for token, label := range w.getGold() {
		if m.path[token] != label {
			w.wrongTokens = append(w.wrongTokens, token)
		}
	}
	return w.countErrors()
}

// computeDifference sets m.difference for the sentence just decoded. It returns the squared norm
// of the difference, and by how much the best path outscores the gold one.
func (m *marginLearner) computeDifference() (squaredNorm, scoreGap float32) {
	m.difference = m.difference[:0]
	clear(m.indexes)
	w, gold := m.workspace, m.workspace.getGold()
	nodes, _ := w.getSlots()
	for _, token := range w.wrongTokens {
		for slot, end := nodes.GetRange(token); slot < end; slot++ {
			m.addCount(nodes.IDs[slot], gold[token], nodes.GetValue(slot))
			m.addCount(nodes.IDs[slot], m.path[token], -nodes.GetValue(slot))
		}
	}
	for token := 1; token < len(gold); token++ {
		if gold[token] == m.path[token] && gold[token-1] == m.path[token-1] {
			continue
		}
		class := int(w.scores.Class[token])
		for _, row := range w.edges.GetIDs(class, class+1) {
			m.addCount(row+uint32(gold[token-1]), gold[token], 1)
			m.addCount(row+uint32(m.path[token-1]), m.path[token], -1)
		}
	}
	for _, d := range m.difference {
		squaredNorm += d.copies * d.count * d.count
		scoreGap -= d.count * m.weights[d.offset]
	}
	return squaredNorm, scoreGap
}

func (m *marginLearner) addCount(row uint32, label int32, count float32) {
	offset, copies := int(row)*m.problem.shape.Stride+int(label), m.problem.layout.Copies[row]
	if copies == 0 || m.exists != nil && m.exists[offset/64]>>(offset%64)&1 == 0 {
		return
	}
	index, isKnown := m.indexes[offset]
	if !isKnown {
		index = len(m.difference)
		m.indexes[offset] = index
		m.difference = append(m.difference, countDifference{offset: offset, copies: copies})
	}
	m.difference[index].count += count
}

// addDifference adds length times the difference to each feature's entries in a table.
// No penalty fixes the unit of a weight, so real values count as normalised.
func (m *marginLearner) addDifference(table []float32, length float32) {
	for _, d := range m.difference {
		table[d.offset] += length * d.copies * d.count
	}
}
