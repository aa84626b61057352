package train

import (
	"math"
	"slices"
)

// A referenceProblem is a CRF objective over explicit feature lists, in float64.
// With minimizeReference, it shares no arithmetic with the trainer.
type referenceProblem struct {
	labelCount int
	l1, l2     float64
	tokens     []referenceToken
	exists     []bool    // [weight] false if it is fixed at zero; nil if none is
	scales     []float64 // [weight] the largest |value| of its feature, at least 1
}

type referenceToken struct {
	label    int
	isFirst  bool
	unigrams []int // offsets of weights
	values   []float64
	bigrams  []int
}

// newReferenceProblem returns the problem that r's model was trained on, and its weights.
func newReferenceProblem(r *reference) (*referenceProblem, []float64) {
	p := &referenceProblem{labelCount: len(r.Labels)}
	p.l1, p.l2 = r.getPenalties()
	var weights []float64
	offsets := map[string]int{}
	findOffset := func(key []byte) int {
		if _, known := offsets[string(key)]; !known {
			offsets[string(key)] = len(weights)
			weights = append(weights, r.weights[string(key)]...)
			p.scales = append(p.scales, slices.Repeat([]float64{1}, len(weights)-len(p.scales))...)
		}
		return offsets[string(key)]
	}
	p.tokens = make([]referenceToken, r.batch.TokenCount())
	for _, first := range r.batch.Sentences[:r.batch.Len()] {
		p.tokens[first].isFirst = true
	}
	for _, line := range r.Templates.Unigram {
		values := slices.Repeat([]float32{1}, len(p.tokens))
		if line.HasValue() {
			r.frame.ComputeValues(line, values)
		}
		for t := range p.tokens {
			offset, value := findOffset(r.frame.AppendKey(nil, line, t)), float64(values[t])
			p.tokens[t].unigrams = append(p.tokens[t].unigrams, offset)
			p.tokens[t].values = append(p.tokens[t].values, value)
			for j := range p.labelCount {
				p.scales[offset+j] = max(p.scales[offset+j], math.Abs(value))
			}
		}
	}
	for t := range p.tokens {
		token := &p.tokens[t]
		token.label = slices.Index(r.Labels, string(r.batch.Label(t)))
		for _, line := range r.Templates.Bigram {
			if !token.isFirst {
				token.bigrams = append(token.bigrams, findOffset(r.frame.AppendKey(nil, line, t)))
			}
		}
	}
	return p, weights
}

// exponentiate replaces scores by exp(score - max), and returns the max. Its floor
// prevents underflow, and can only raise the objective.
func exponentiate(scores []float64) float64 {
	largest := slices.Max(scores)
	for i, score := range scores {
		scores[i] = math.Exp(max(score-largest, -300))
	}
	return largest
}

// evaluate returns the objective and the gradient of its smooth part.
func (p *referenceProblem) evaluate(w []float64) (value float64, gradient []float64) {
	n := p.labelCount
	gradient = make([]float64, len(w))
	for i, x := range w {
		value += p.l1*math.Abs(x) + p.l2*x*x/2
		gradient[i] = p.l2 * x
	}
	nodes, alpha := make([]float64, len(p.tokens)*n), make([]float64, (len(p.tokens)+1)*n)
	edges, edgeMaxima, sums := make([][]float64, len(p.tokens)), make([]float64, len(p.tokens)), make([]float64, len(p.tokens))
	alpha[0] = 1
	for t, token := range p.tokens {
		node := nodes[t*n:][:n]
		for k, offset := range token.unigrams {
			for j := range node {
				node[j] += w[offset+j] * token.values[k]
			}
		}
		value -= node[token.label]
		value += exponentiate(node)
		if t > 0 && slices.Equal(token.bigrams, p.tokens[t-1].bigrams) {
			edges[t], edgeMaxima[t] = edges[t-1], edgeMaxima[t-1]
		} else {
			edges[t] = make([]float64, n*n)
			for _, offset := range token.bigrams {
				for k := range edges[t] {
					edges[t][k] += w[offset+k]
				}
			}
			edgeMaxima[t] = exponentiate(edges[t])
		}
		for _, offset := range token.bigrams {
			value -= w[offset+p.tokens[t-1].label*n+token.label]
			gradient[offset+p.tokens[t-1].label*n+token.label]--
		}
		current := alpha[(t+1)*n:][:n]
		for j := range current {
			for i, previous := range alpha[t*n:][:n] {
				current[j] += previous * edges[t][i*n+j] * node[j]
			}
			sums[t] += current[j]
		}
		for j := range current {
			current[j] /= sums[t]
		}
		value += math.Log(sums[t]) + edgeMaxima[t]
	}
	beta, earlierBeta := slices.Repeat([]float64{1}, n), make([]float64, n)
	for t, token := range slices.Backward(p.tokens) {
		clear(earlierBeta)
		for j := range n {
			residual := alpha[(t+1)*n+j] * beta[j]
			if j == token.label {
				residual--
			}
			for k, offset := range token.unigrams {
				gradient[offset+j] += residual * token.values[k]
			}
			for i := range n {
				term := edges[t][i*n+j] * nodes[t*n+j] * beta[j] / sums[t]
				earlierBeta[i] += term
				for _, offset := range token.bigrams {
					gradient[offset+i*n+j] += alpha[t*n+i] * term
				}
			}
		}
		beta, earlierBeta = earlierBeta, beta
	}
	for i, exists := range p.exists {
		if !exists {
			gradient[i] = 0
		}
	}
	return value, gradient
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func addScaled(x []float64, scale float64, y []float64) []float64 {
	sum := make([]float64, len(x))
	for i := range x {
		sum[i] = x[i] + scale*y[i]
	}
	return sum
}

// minimizeReference runs textbook OWL-QN from w, with the whole history, and returns the lowest value reached.
func (p *referenceProblem) minimizeReference(w []float64, maxStepCount int) float64 {
	value, gradient := p.evaluate(w)
	var steps, changes [][]float64
	for range maxStepCount {
		pseudoGradient := slices.Clone(gradient)
		for i, g := range gradient {
			if w[i] != 0 {
				pseudoGradient[i] += math.Copysign(p.l1, w[i])
			} else {
				pseudoGradient[i] = math.Copysign(max(math.Abs(g)-p.l1, 0), g)
			}
		}
		direction := p.applyInverseHessian(pseudoGradient, steps, changes)
		next, nextValue, nextGradient := p.searchLine(w, value, direction, pseudoGradient)
		if next == nil {
			if steps == nil {
				break
			}
			steps, changes = nil, nil
			continue
		}
		if step, change := addScaled(next, -1, w), addScaled(nextGradient, -1, gradient); dot(step, change) > 0 {
			steps, changes = append(steps, step), append(changes, change)
		}
		w, value, gradient = next, nextValue, nextGradient
	}
	return value
}

func (p *referenceProblem) applyInverseHessian(q []float64, steps, changes [][]float64) []float64 {
	if len(steps) == 0 {
		r := make([]float64, len(q))
		for i := range r {
			r[i] = q[i] / (p.scales[i] * p.scales[i]) / (p.l2 + 1)
		}
		return r
	}
	last := len(steps) - 1
	curvature := dot(steps[last], changes[last])
	a := dot(steps[last], q) / curvature
	r := p.applyInverseHessian(addScaled(q, -a, changes[last]), steps[:last], changes[:last])
	return addScaled(r, a-dot(changes[last], r)/curvature, steps[last])
}

// searchLine bisects along -direction for Goldstein's conditions. It returns nil if no point is lower.
func (p *referenceProblem) searchLine(w []float64, value float64, direction, pseudoGradient []float64) (best []float64, bestValue float64, bestGradient []float64) {
	bestValue = value * (1 - 1e-12)
	low, high, length := 0.0, math.Inf(1), 1.0
	for range 40 {
		next := addScaled(w, -length, direction)
		for i := range next {
			if p.l1 > 0 && (next[i]*w[i] < 0 || w[i] == 0 && next[i]*pseudoGradient[i] >= 0) {
				next[i] = 0
			}
		}
		nextValue, nextGradient := p.evaluate(next)
		if nextValue < bestValue && nextValue > 0 {
			best, bestValue, bestGradient = next, nextValue, nextGradient
		}
		switch linear := dot(pseudoGradient, addScaled(next, -1, w)); {
		case !(nextValue < value+1e-4*linear && linear < 0 && nextValue > 0):
			high = length
			length = low + (high-low)/4
		case nextValue < value+0.9*linear:
			low = length
			length = min(4*length, (low+high)/2)
		default:
			return best, bestValue, bestGradient
		}
	}
	return best, bestValue, bestGradient
}
