package scheme

import "iter"

// CountTransitions counts each pair of adjacent labels, with [SentenceBoundary] before and after each sequence. It skips
// the pairs with a negative label, which is unknown. The counts of a corpus are the element-wise sums of those of its shards.
func CountTransitions(labelCount int, sequences iter.Seq[[]int32]) []uint64 {
	counts := make([]uint64, (labelCount+1)*(labelCount+1))
	add := func(from, to int32) { counts[int(from+1)*(labelCount+1)+int(to+1)]++ }
	for path := range sequences {
		previous, isPreviousKnown := int32(SentenceBoundary), true
		for _, current := range path {
			if isPreviousKnown && current >= 0 {
				add(previous, current)
			}
			previous, isPreviousKnown = current, current >= 0
		}
		if isPreviousKnown {
			add(previous, SentenceBoundary)
		}
	}
	return counts
}

// Rules are the legal transitions among a model's labels.
type Rules struct {
	tags       *Tagset
	exceptions map[[2]int32]bool
}

// NewRules returns the rules of s for the labels names. Unknown and None allow every transition.
func (s Scheme) NewRules(names []string) Rules {
	r := Rules{tags: s.NewTagset(names), exceptions: map[[2]int32]bool{}}
	for _, pair := range s.Exceptions {
		r.exceptions[pair] = true
	}
	return r
}

// Allows reports whether label to may follow label from. With SentenceBoundary for from or
// to, it reports whether a label may start or end a sentence.
func (r Rules) Allows(from, to int32) bool {
	return r.tags.allowsTransition(from, to) || r.exceptions[[2]int32{from, to}]
}

func (t *Tagset) allowsTransition(from, to int32) bool {
	previous, current := t.labelOrEdge(from), t.labelOrEdge(to)
	isSameType := previous.typeIndex == current.typeIndex
	isSpanOpen := isSameType && previous.role.canPrecede()
	switch kind := t.scheme.Kind; {
	case kind == Unknown || kind == None:
		return true
	case kind == IOB1:
		return current.role != begin || isSpanOpen
	case kind == IOE1:
		return previous.role != end || isSameType
	case kind == IOE2:
		return previous.role != inside || isSameType
	case current.role.canContinue():
		return isSpanOpen && (current.role == end || current.role == t.nextInnerRole(previous.role))
	case kind == BIOES && t.hasRole(end):
		// In a tagset without S, B alone is a span of one token.
		return !previous.role.canPrecede() || previous.role == begin && !t.hasRole(single)
	}
	return true
}

// labelOrEdge treats SentenceBoundary as a label outside all spans.
func (t *Tagset) labelOrEdge(index int32) label {
	if index == SentenceBoundary {
		return label{outside, -1}
	}
	return t.labels[index]
}

// nextInnerRole returns the role that follows r when the span does not end there.
func (t *Tagset) nextInnerRole(r role) role {
	if r < fourth && t.hasRole(r+1) {
		return r + 1
	}
	return inside
}
