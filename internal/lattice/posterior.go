package lattice

import "math"

// Posterior computes probabilities that are accurate enough to print, for any scores. It runs the fast scaled
// forward-backward, and repeats a sentence in the log domain if any value came near the limits of float64.
type Posterior struct {
	scores          *Scores
	factor          float64
	scaled          Scores // the scores times the factor, unless that is 1
	forwardBackward ForwardBackward[float64]
	multiplier      mixedMultiplier
	logDomain       logForwardBackward
	edgesInRange    bool
	usesLogDomain   bool // for the last Run
	usesSegments    bool // likewise
	segments        segmentBoundaries
	marginals       []float64 // [token][Stride]
}

// minSafeValue is such that a product of three values in [minSafeValue, 1/minSafeValue] stays within float64.
const minSafeValue = 1e-90

// Load prepares for any number of Runs on the sentences of s, with every score
// multiplied by a positive factor.
func (p *Posterior) Load(s *Scores, factor float64) {
	if p.forwardBackward.chain.Multiply != nil && s.shared == nil {
		*p = Posterior{} // its matrices are shared, and must not be overwritten
	}
	p.scores, p.factor = s, factor
	if s.shared != nil {
		p.loadShared(s, factor)
		return
	}
	if factor != 1 {
		p.scaled = Scores{s.Shape, scaleScores(p.scaled.Node, s.Node, factor), scaleScores(p.scaled.Edge, s.Edge, factor), s.Class, nil}
		p.forwardBackward.Load(&p.scaled)
	} else {
		p.forwardBackward.Load(s)
	}
	p.edgesInRange = true
	for offset := 0; offset < len(s.Edge); offset += s.MatrixSize() {
		p.edgesInRange = p.edgesInRange && p.areExpsInRange(p.forwardBackward.chain.Edges[offset:][:s.Labels*s.Stride], s.Edge[offset:])
	}
}

func scaleScores(dst, scores []float32, factor float64) []float32 {
	dst = append(dst[:0], scores...)
	for i, score := range dst {
		dst[i] = float32(factor * float64(score))
	}
	return dst
}

// Run computes the marginals of the sentence that starts at token from, and returns the probability of its bestPath.
func (p *Posterior) Run(from int, bestPath []int32) float64 {
	to := from + len(bestPath)
	p.usesLogDomain = false
	p.usesSegments = p.edgesInRange && p.scores.RunsInSegments(len(bestPath))
	if p.usesSegments {
		if probability, isInRange := p.runSegments(from, bestPath); isInRange {
			return probability
		}
	} else if p.edgesInRange {
		p.forwardBackward.Run(from, to)
		if p.areSumsInRange(from) {
			p.marginals = p.forwardBackward.Marginals()
			return math.Exp(-p.forwardBackward.Loss(bestPath))
		}
	}
	probability := p.logDomain.run(p.scores.sliceTokens(from, to), p.factor)
	p.marginals = p.logDomain.marginals
	p.usesLogDomain = true
	p.usesSegments = false
	return probability
}

// Marginals returns the probability of each label at token t of the last Run's sentence.
// If that runs in segments, the result is valid only until another token is read.
func (p *Posterior) Marginals(t int) []float64 {
	t = p.loadToken(t)
	return p.marginals[t*p.scores.Stride:][:p.scores.Labels]
}

// areExpsInRange reports whether each exponentiated score is at least minSafeValue, unless it is forbidden.
func (p *Posterior) areExpsInRange(exps []float64, scores []float32) bool {
	// From this magnitude on, rounding factor*score to float32 would change the printed digits.
	const maxAbsScore = 64
	for offset := 0; offset < len(exps); offset += p.scores.Stride {
		for j, score := range scores[offset:][:p.scores.Labels] {
			inRange := exps[offset+j] >= minSafeValue && (p.factor == 1 || math.Abs(p.factor*float64(score)) < maxAbsScore)
			if !inRange && score != forbiddenScore {
				return false
			}
		}
	}
	return true
}

// areSumsInRange reports whether underflow left the last run's result unaffected. The forward values are exact
// if each is at least minSafeValue or is zero, which by induction is then a true zero. The underflow of backward
// values is negligible if none of them, after division by its token's total, exceeds 1/minSafeValue.
func (p *Posterior) areSumsInRange(from int) bool {
	c := &p.forwardBackward.chain
	for _, alpha := range c.Alpha {
		if !(alpha >= minSafeValue) && alpha != 0 {
			return false
		}
	}
	for _, beta := range c.Beta {
		if !(beta <= 1/minSafeValue) {
			return false
		}
	}
	return p.areExpsInRange(c.Nodes, p.scores.Node[from*p.scores.Stride:])
}
