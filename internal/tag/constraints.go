package tag

import (
	"bytes"
	"reflect"
	"slices"
	"sync"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/scheme"
)

// Constraints restrict the allowed paths. In addition to these, a space in raw text always ends a word.
type Constraints struct {
	// Scheme forbids the transitions that it does not allow. The zero Scheme allows all.
	Scheme scheme.Scheme
	// Force takes the last cell of each row as the labels that the token may
	// have: "A", "A|B", or "_" for any.
	Force bool
	// Words keeps each listed word whole. It requires labels that segment, and their Scheme.
	Words *lexicon.List
}

// A constrainer writes constraints into lattices. Its slices are masks of the allowed states.
type constrainer struct {
	Constraints
	tags   *scheme.Tagset
	states stateMap

	canStartSentence, canEndSentence []bool
	allowedPairs                     []bool // [previous][state]; nil if every transition is allowed

	// A word boundary is enforced on the token after it, or on the token before it in a
	// scheme without B. Both masks are nil if the labels do not segment.
	canStartWord, canEndWord       []bool
	canContinueWord, canPrecedeEnd []bool // after the first token of a word, and before its last

	forcedStates []bool
}

// An allowedPairCache lets an engine's taggers share the mask of each scheme's transitions.
type allowedPairCache struct {
	mutex   sync.Mutex
	schemes []scheme.Scheme
	masks   [][]bool // parallel to schemes
}

// get returns the mask of a scheme, and calls build if it has none.
func (c *allowedPairCache) get(s scheme.Scheme, build func() []bool) []bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := slices.IndexFunc(c.schemes, func(cached scheme.Scheme) bool { return reflect.DeepEqual(cached, s) })
	if i < 0 {
		i = len(c.schemes)
		c.schemes, c.masks = append(c.schemes, s), append(c.masks, build())
	}
	return c.masks[i]
}

func newConstrainer(e *Engine, constraints Constraints) constrainer {
	stateCount := e.states.stateCount
	buildStateMask := func(isAllowed func(state int32) bool) []bool {
		mask := make([]bool, stateCount)
		for state := range mask {
			mask[state] = isAllowed(int32(state))
		}
		return mask
	}
	buildMask := func(isAllowed func(label int32) bool) []bool {
		return buildStateMask(func(state int32) bool { return isAllowed(e.states.getLabel(state)) })
	}
	c := constrainer{Constraints: constraints, tags: e.Tags, states: e.states, forcedStates: make([]bool, stateCount)}
	if kind, split := c.Scheme.Kind, e.states.split; split != nil || kind != scheme.Unknown && kind != scheme.None {
		rules := c.Scheme.NewRules(e.Tags.Names)
		allows := func(from, to int32) bool {
			return (split == nil || split.Allows(from, to)) && rules.Allows(e.states.getLabel(from), e.states.getLabel(to))
		}
		c.canStartSentence = buildStateMask(func(state int32) bool { return allows(scheme.SentenceBoundary, state) })
		c.canEndSentence = buildStateMask(func(state int32) bool { return allows(state, scheme.SentenceBoundary) })
		c.allowedPairs = e.allowedPairs.get(c.Scheme, func() []bool {
			pairs := make([]bool, 0, stateCount*stateCount)
			for previous := range int32(stateCount) {
				pairs = append(pairs, buildStateMask(func(state int32) bool { return allows(previous, state) })...)
			}
			return pairs
		})
	}
	if e.Tags.Segments() {
		c.canContinueWord = buildMask(e.Tags.CanContinue)
		c.canPrecedeEnd = buildMask(e.Tags.CanPrecede)
		if slices.Contains(c.canContinueWord, false) {
			c.canStartWord = buildStateMask(func(state int32) bool { return !c.canContinueWord[state] })
		} else if slices.Contains(c.canPrecedeEnd, false) {
			c.canEndWord = buildStateMask(func(state int32) bool { return !c.canPrecedeEnd[state] })
		}
	}
	return c
}

// apply returns the index of the first token whose forced labels are invalid, or the number of tokens.
func (c *constrainer) apply(s *lattice.Scores, b *corpus.Batch) (validTokenCount int, err error) {
	if c.allowedPairs != nil {
		c.applyScheme(s, b)
	}
	if c.tags.Segments() && b.HasRawCharacters() {
		for token := range s.Class {
			if b.FollowsSpace(token) {
				c.constrainToBoundary(s, token)
			}
		}
	}
	if c.Words != nil {
		for start, end := range c.Words.FindMatches(b) {
			c.constrainToWord(s, start, end)
		}
	}
	if c.Force {
		return c.applyForcedLabels(s, b)
	}
	return b.TokenCount(), nil
}

func (c *constrainer) applyScheme(s *lattice.Scores, b *corpus.Batch) {
	s.RestrictTransitions(c.allowedPairs)
	for i, end := range b.Sentences[1:] {
		if start := b.Sentences[i]; start < end {
			s.Restrict(int(start), c.canStartSentence)
			s.Restrict(int(end-1), c.canEndSentence)
		}
	}
}

// constrainToBoundary puts a word boundary before token, unless a sentence boundary is there.
func (c *constrainer) constrainToBoundary(s *lattice.Scores, token int) {
	switch {
	case token == len(s.Class) || s.Class[token] == lattice.Start:
	case c.canStartWord != nil:
		s.Restrict(token, c.canStartWord)
	case c.canEndWord != nil:
		s.Restrict(token-1, c.canEndWord)
	}
}

// constrainToWord makes the tokens [start, end) one word.
func (c *constrainer) constrainToWord(s *lattice.Scores, start, end int) {
	c.constrainToBoundary(s, start)
	for token := start + 1; token < end; token++ {
		s.Restrict(token-1, c.canPrecedeEnd)
		s.Restrict(token, c.canContinueWord)
	}
	c.constrainToBoundary(s, end)
}

func (c *constrainer) applyForcedLabels(s *lattice.Scores, b *corpus.Batch) (validTokenCount int, err error) {
	for token := range b.TokenCount() {
		cell := b.Label(token)
		if string(cell) == "_" {
			continue
		}
		clear(c.forcedStates)
		if !c.allowLabel(cell) { // a label may itself contain "|"
			for name := range bytes.SplitSeq(cell, []byte("|")) {
				if !c.allowLabel(name) {
					return token, b.Errorf(token, "the model has no label %.40q to force; write _ where the label is unknown", name)
				}
			}
		}
		s.Restrict(token, c.forcedStates)
	}
	return b.TokenCount(), nil
}

// allowLabel adds the states of the label called name to forcedStates, and reports whether the label exists.
func (c *constrainer) allowLabel(name []byte) bool {
	label, found := c.tags.Lookup(name)
	if found && c.states.split == nil {
		c.forcedStates[label] = true
	} else if found {
		for state, stateLabel := range c.states.split.Labels {
			c.forcedStates[state] = c.forcedStates[state] || stateLabel == label
		}
	}
	return found
}
