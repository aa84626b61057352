package lattice

import (
	"math"
	"slices"

	"example.com/crfkit/internal/alloc"
)

// NBest enumerates the paths of one sentence lazily, in descending order of score.
//
// Read from right to left, a path either follows Viterbi's back pointers or takes a sidetrack: another label,
// at a known loss (Eppstein, "Finding the k shortest paths"). So every path but the best is a better path, its
// parent, plus one sidetrack to the left of all of the parent's. A parent's sidetracks are enqueued one at a time,
// in ascending order of loss. Listing a path then enqueues at most two others, its first child and its next
// sibling, so n paths of T tokens and L labels take O(T·L² + n·T) time and O(T·L + n) memory.
type NBest struct {
	scores       Scores
	maxScores    []float64     // [token][Stride] the score of the best path that ends there
	backPointers []backPointer // [token][label of the next token], filled on demand
	listed       []candidatePath
	queue        candidateHeap

	gainFinder     gainFinder
	survivors      []uint32 // of one token, under SharedEdges
	survivorScores []float64
}

// A backPointer is the best label of a token, given the label of the next token.
type backPointer struct {
	isComputed bool
	label      int32
	score      float64 // of the best path up to the next label, without that label's own score
	gap        float64 // score minus that of the second-best label
}

// A sidetrack assigns label to token instead of following the back pointer.
type sidetrack struct {
	loss         float64
	token, label int32
}

// isOrderedBefore is a total order on the sidetracks from one path.
func (d sidetrack) isOrderedBefore(e sidetrack) bool {
	if d.loss != e.loss {
		return d.loss < e.loss
	}
	if d.token != e.token {
		return d.token > e.token
	}
	return d.label < e.label
}

// A candidatePath is the path listed[parent] with one more sidetrack. The best path has
// noParent, and its sidetrack's token is the length of the sentence.
type candidatePath struct {
	sidetrack
	parent int
	score  float64
}

const noParent = -1

// Reset starts on the sentence [from, to) of s, which must not change while paths are listed.
func (n *NBest) Reset(s *Scores, from, to int) {
	n.scores, n.listed, n.queue = s.sliceTokens(from, to), n.listed[:0], n.queue[:0]
	tokenCount := to - from
	if tokenCount == 0 {
		n.queue.push(candidatePath{parent: noParent})
		return
	}
	n.maxScores, n.backPointers = alloc.Resize(n.maxScores, tokenCount*s.Stride), alloc.Resize(n.backPointers, tokenCount*s.Labels)
	clear(n.backPointers)
	n.runForward()
	if score := n.getBackPointer(tokenCount-1, 0).score; !math.IsInf(score, -1) {
		n.queue.push(candidatePath{sidetrack{token: int32(tokenCount)}, noParent, score})
	}
}

// Next writes the next path and returns its score, or false when no path is left.
func (n *NBest) Next(path []int32) (score float64, ok bool) {
	if last := len(n.listed) - 1; last >= 0 {
		n.enqueueSidetrack(last, sidetrack{loss: -1})
		if r := n.listed[last]; r.parent != noParent {
			n.enqueueSidetrack(r.parent, r.sidetrack)
		}
	}
	if len(n.queue) == 0 {
		return 0, false
	}
	next := n.queue.pop()
	n.listed = append(n.listed, next)
	n.writePath(next, path)
	return next.score, true
}

// runForward fills maxScores.
func (n *NBest) runForward() {
	s := &n.scores
	for label, score := range s.nodeRow(0) {
		n.maxScores[label] = float64(score)
	}
	for t := 1; t < len(s.Class); t++ {
		labels, scores, current := s.ListLabels(), n.maxScores[(t-1)*s.Stride:][:s.Labels], n.maxScores[t*s.Stride:][:s.Stride]
		if s.shared != nil {
			labels, scores = n.selectSurvivors(scores)
		}
		for j := range current {
			current[j] = math.Inf(-1)
		}
		s.MaxRowsFloat64(current, s.Edge[s.edgeIndex(t, 0, 0):], labels, scores)
		for j, score := range s.nodeRow(t) {
			current[j] += float64(score)
		}
	}
}

// selectSurvivors returns the labels of a token that its best label does not dominate, and their scores.
func (n *NBest) selectSurvivors(scores []float64) ([]uint32, []float64) {
	best := slices.Index(scores, slices.Max(scores))
	gains := n.gainFinder.getGains(n.scores.shared, uint32(best)).values
	n.survivors, n.survivorScores = n.survivors[:0], n.survivorScores[:0]
	for label, score := range scores {
		if score+float64(gains[label]) >= scores[best] {
			n.survivors, n.survivorScores = append(n.survivors, uint32(label)), append(n.survivorScores, score)
		}
	}
	return n.survivors, n.survivorScores
}

// scoreThrough returns the score of the best path prefix that ends with label at token, plus the transition to next.
func (n *NBest) scoreThrough(token, label int, next int32) float64 {
	score := n.maxScores[token*n.scores.Stride+label]
	if token+1 < len(n.scores.Class) {
		score += float64(n.scores.edgeRow(token+1, label)[next])
	}
	return score
}

func (n *NBest) getBackPointer(token int, next int32) *backPointer {
	s := &n.backPointers[token*n.scores.Labels+int(next)]
	if !s.isComputed {
		*s = n.computeBackPointer(token, next)
	}
	return s
}

func (n *NBest) computeBackPointer(token int, next int32) backPointer {
	maxScore, secondScore, label := math.Inf(-1), math.Inf(-1), 0
	for i := range n.scores.Labels {
		if score := n.scoreThrough(token, i, next); score > maxScore {
			maxScore, secondScore, label = score, maxScore, i
		} else if score > secondScore {
			secondScore = score
		}
	}
	return backPointer{true, int32(label), maxScore, maxScore - secondScore}
}

// enqueueSidetrack enqueues the first sidetrack from listed[parent] that is ordered after the given one.
func (n *NBest) enqueueSidetrack(parent int, after sidetrack) {
	from := n.listed[parent]
	minSidetrack := sidetrack{loss: math.Inf(1)}
	for token, next := from.token-1, from.label; token >= 0; token-- {
		s := n.getBackPointer(int(token), next)
		if s.gap < minSidetrack.loss {
			for label := range int32(n.scores.Labels) {
				d := sidetrack{s.score - n.scoreThrough(int(token), int(label), next), token, label}
				if label != s.label && d.loss < minSidetrack.loss && after.isOrderedBefore(d) {
					minSidetrack = d
				}
			}
		}
		next = s.label
	}
	if !math.IsInf(minSidetrack.loss, 1) {
		n.queue.push(candidatePath{minSidetrack, parent, from.score - minSidetrack.loss})
	}
}

// writePath writes r's labels, one segment between two sidetracks at a time, from left to right.
func (n *NBest) writePath(r candidatePath, path []int32) {
	for writtenCount := int32(0); ; r = n.listed[r.parent] {
		for token, next := r.token-1, r.label; token >= writtenCount; token-- {
			next = n.getBackPointer(int(token), next).label
			path[token] = next
		}
		if r.parent == noParent {
			return
		}
		path[r.token], writtenCount = r.label, r.token+1
	}
}
