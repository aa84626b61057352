package lattice

import (
	"math"

	"example.com/crfkit/internal/alloc"
)

// Forward-backward keeps four float64 for each score of a sentence. A very long sentence is therefore run in segments:
// only the forward and backward values at their boundaries are kept, and a segment is run again when it is read.

// These are variables so that tests can enumerate the paths of a segmented sentence.
var (
	minSegmentedCells = 1 << 22
	segmentTokens     = 256
)

// RunsInSegments reports whether a Posterior holds only a part of a sentence of tokenCount tokens at a time.
func (s *Scores) RunsInSegments(tokenCount int) bool { return tokenCount*s.Stride >= minSegmentedCells }

// segmentBoundaries is the state of a sentence that runs in segments.
type segmentBoundaries struct {
	from, to      int       // the sentence's tokens
	alphas, betas []float64 // [segment][Stride] the rows before its first token, and after its last
	loadedSegment int
	conditional   Conditional
}

// runSegments is Run for a long sentence. It fails if a value comes near the limits of float64.
func (p *Posterior) runSegments(from int, bestPath []int32) (probability float64, isInRange bool) {
	b, chain, stride := &p.segments, &p.forwardBackward.chain, p.scores.Stride
	segmentCount := (len(bestPath) + segmentTokens - 1) / segmentTokens
	b.from, b.to = from, from+len(bestPath)
	b.alphas, b.betas = alloc.Resize(b.alphas, segmentCount*stride), alloc.Resize(b.betas, segmentCount*stride)
	for segment := range segmentCount {
		setBoundaryRow(b.alphas[segment*stride:][:stride], nil)
		setBoundaryRow(b.betas[segment*stride:][:stride], nil)
	}
	for segment := range segmentCount - 1 {
		p.loadSegment(segment)
		copy(b.alphas[(segment+1)*stride:][:stride], chain.Alpha[len(chain.Nodes):])
	}
	logProbability, last := 0.0, len(bestPath)-1
	for segment := segmentCount - 1; segment >= 0; segment-- {
		first := segment * segmentTokens
		p.loadSegment(segment)
		if !p.areSumsInRange(from + first) {
			return 0, false
		}
		if segment > 0 {
			copy(b.betas[(segment-1)*stride:][:stride], chain.Beta)
		}
		if segment == segmentCount-1 {
			logProbability = math.Log(p.Marginals(last)[bestPath[last]])
		}
		logProbability += b.conditional.sumLogConditionals(p, from, bestPath, first, min(first+segmentTokens-1, last))
	}
	return math.Exp(logProbability), true
}

func (p *Posterior) loadSegment(segment int) {
	b, stride := &p.segments, p.scores.Stride
	from := b.from + segment*segmentTokens
	to, nextClass := min(from+segmentTokens, b.to), uint32(Start)
	if to < b.to {
		nextClass = p.scores.Class[to]
	}
	p.forwardBackward.runBetween(from, to, nextClass, b.alphas[segment*stride:], b.betas[segment*stride:])
	p.marginals = p.forwardBackward.Marginals()
	b.loadedSegment = segment
}

// loadToken returns the index of the sentence's token t in the arrays of forward-backward, after running its segment if need be.
func (p *Posterior) loadToken(t int) int {
	if !p.usesSegments {
		return t
	}
	if segment := t / segmentTokens; segment != p.segments.loadedSegment {
		p.loadSegment(segment)
	}
	return t % segmentTokens
}
