package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// Pruned is a reusable lattice that keeps a few candidate labels for each token, chosen by their node
// scores alone (Müller, Schmid and Schütze 2013). Its cost does not grow with the square of the label count.
type Pruned struct {
	MaxCandidates int     // for each token, beside the gold label; at least 1
	Beam          float32 // a candidate's node score is within Beam of the best

	Tokens []PrunedToken

	candidates []Candidate
	pairs      []float64 // the memory of the tokens' Pairs
	laneMaxima vec.LaneMaxima
}

// A PrunedToken is one token of a Pruned lattice.
type PrunedToken struct {
	// Candidates holds the gold label, and then the others in descending order of node score.
	Candidates []Candidate
	// Pairs holds, after Run, the marginal of each transition into the token, as [previous candidate][candidate].
	// It is empty at the start of a sentence.
	Pairs []float64

	isFirst bool
}

// A Candidate is a label that a token may have.
type Candidate struct {
	Label    int32
	Score    float32
	Local    float64 // after Run, the softmax of the token's candidates' scores
	Marginal float64 // after Run

	alpha, beta float64
}

// Reset empties the lattice, for up to tokenCount tokens.
func (p *Pruned) Reset(tokenCount int) {
	p.Tokens = p.Tokens[:0]
	p.candidates = alloc.Resize(p.candidates, tokenCount*(p.MaxCandidates+2))[:0]
	p.pairs = alloc.Resize(p.pairs, tokenCount*(p.MaxCandidates+1)*(p.MaxCandidates+1))
}

// AddToken appends a token with the given node scores. isFirst says that it starts a sentence, as the first token must.
func (p *Pruned) AddToken(scores []float32, gold int32, isFirst bool) {
	threshold := p.laneMaxima.Compute(scores) - p.Beam
	list := append(p.candidates[len(p.candidates):], Candidate{Label: gold, Score: scores[gold]})
	for lane, maxScore := range &p.laneMaxima {
		for label := lane; maxScore > threshold && label < len(scores); label += len(p.laneMaxima) {
			score := scores[label]
			if score <= threshold || label == int(gold) {
				continue
			}
			i := len(list)
			list = list[:i+1]
			for ; i > 1 && list[i-1].Score < score; i-- {
				list[i] = list[i-1]
			}
			list[i] = Candidate{Label: int32(label), Score: score}
			if len(list) > p.MaxCandidates {
				list = list[:1+p.MaxCandidates]
				threshold = list[p.MaxCandidates].Score
			}
		}
	}
	p.appendToken(list, isFirst)
}

// AddFixedToken is AddToken for a token whose only candidate is its gold label.
func (p *Pruned) AddFixedToken(gold int32, isFirst bool) {
	p.appendToken(append(p.candidates[len(p.candidates):], Candidate{Label: gold}), isFirst)
}

// appendToken adds a token whose candidates follow p.candidates in memory.
func (p *Pruned) appendToken(list []Candidate, isFirst bool) {
	p.candidates = p.candidates[:len(p.candidates)+len(list)]
	p.Tokens = append(p.Tokens, PrunedToken{Candidates: list, isFirst: isFirst})
}

// maxPrunedExponent clamps each exponent, so that the product of a node, an edge and a normalised alpha stays within float64.
const maxPrunedExponent = 100

func computeClampedExp(x float32) float64 {
	if x == 0 {
		return 1
	}
	return math.Exp(float64(min(max(x, -maxPrunedExponent), maxPrunedExponent)))
}

// Run computes the marginals under the given transition scores, and returns -log p(gold path).
//
// Node potentials are relative to the gold label's, and edge potentials to the gold transition's. So the gold
// path has potential 1, and the loss is log Z.
func (p *Pruned) Run(scoreEdge func(from, to int32) float32) float64 {
	partition, free := logProduct{value: 1}, p.pairs
	for t := range p.Tokens {
		token := &p.Tokens[t]
		var previous []Candidate
		if !token.isFirst {
			previous = p.Tokens[t-1].Candidates
		}
		pairCount := len(previous) * len(token.Candidates)
		token.Pairs, free = free[:pairCount], free[pairCount:]
		token.setEdgePotentials(previous, scoreEdge)
		partition = partition.multiply(token.stepForward(previous))
	}
	for t := len(p.Tokens) - 1; t >= 0; t-- {
		token := &p.Tokens[t]
		for j := range token.Candidates {
			c := &token.Candidates[j]
			c.Marginal = c.alpha * c.beta
		}
		if !token.isFirst {
			token.stepBackward(p.Tokens[t-1].Candidates)
		}
	}
	return partition.log()
}

func (t *PrunedToken) setEdgePotentials(previous []Candidate, scoreEdge func(from, to int32) float32) {
	if len(t.Pairs) == 0 {
		return
	}
	t.Pairs[0] = 1
	if len(t.Pairs) == 1 {
		return
	}
	goldScore, count := scoreEdge(previous[0].Label, t.Candidates[0].Label), len(t.Candidates)
	for k := 1; k < len(t.Pairs); k++ {
		t.Pairs[k] = computeClampedExp(scoreEdge(previous[k/count].Label, t.Candidates[k%count].Label) - goldScore)
	}
}

// stepForward sets the candidates' alphas, normalised to sum to 1, and returns the divisor.
// It multiplies each pair's potential by its node's, and divides it likewise.
func (t *PrunedToken) stepForward(previous []Candidate) (total float64) {
	var localTotal float64
	count := len(t.Candidates)
	for j := range t.Candidates {
		c := &t.Candidates[j]
		c.Local = computeClampedExp(c.Score - t.Candidates[0].Score)
		c.alpha, c.beta = 0, 1
		if len(previous) == 0 {
			c.alpha = c.Local
		}
		for i := range previous {
			t.Pairs[i*count+j] *= c.Local
			c.alpha += previous[i].alpha * t.Pairs[i*count+j]
		}
		total += c.alpha
		localTotal += c.Local
	}
	for j := range t.Candidates {
		t.Candidates[j].alpha /= total
		t.Candidates[j].Local /= localTotal
	}
	inverse := 1 / total
	for k := range t.Pairs {
		t.Pairs[k] *= inverse
	}
	return total
}

// stepBackward sets the betas of the previous token, and turns Pairs into marginals.
func (t *PrunedToken) stepBackward(previous []Candidate) {
	for i := range previous {
		pairs := t.Pairs[i*len(t.Candidates):]
		previous[i].beta = 0
		for j := range t.Candidates {
			term := pairs[j] * t.Candidates[j].beta
			previous[i].beta += term
			pairs[j] = previous[i].alpha * term
		}
	}
}
