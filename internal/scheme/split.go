package scheme

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// A Split refines the labels of a tagset into states. A state is a label together with two facts: whether the token is
// the first of its span, and whether it is the last. The states of BIO labels are exactly BIOES:
//
//	B-PER/B  B-PER/S  I-PER/I  I-PER/E  O/O
//
// Each state has one label, even in IOB1 and IOE1, and each label path has one state path whose transitions pass Allows.
// So a decoder that enforces Allows gives paths, marginals and constraints that are exact in the original labels.
type Split struct {
	Names  []string // [state]
	Labels []int32  // [state] the index of its label in the tagset

	tags      *Tagset
	positions []boundaries // [state]
}

// boundaries says which ends of its span a token is at. A token outside all spans has both.
type boundaries uint8

const (
	startsSpan boundaries = 1 << iota
	endsSpan
	boundariesCount = 4
)

// A state's name is that of its label, and one of these suffixes. All have the same length.
const outsideSuffix = "/O"

var stateSuffixes = [boundariesCount]string{0: "/I", startsSpan: "/B", endsSpan: "/E", startsSpan | endsSpan: "/S"}

// CanSplit reports whether the labels form spans without marking both of their ends.
func (t *Tagset) CanSplit() bool { return t.FormsSpans() && t.scheme.Kind != BIOES }

// NewSplit returns the states of all label paths that the tagset's scheme allows, in the order of their labels.
func (t *Tagset) NewSplit() *Split {
	rules := t.scheme.NewRules(t.Names)
	s := &Split{tags: t}
	for label := range int32(len(t.Names)) {
		var isStartPossible, isEndPossible [boundariesCount]bool
		for other := int32(SentenceBoundary); other < int32(len(t.Names)); other++ {
			if rules.Allows(other, label) {
				isStartPossible[t.findBoundaries(other, label)&startsSpan] = true
			}
			if rules.Allows(label, other) {
				isEndPossible[t.findBoundaries(label, other)&endsSpan] = true
			}
		}
		for position := range boundaries(boundariesCount) {
			if isStartPossible[position&startsSpan] && isEndPossible[position&endsSpan] {
				s.addState(label, position)
			}
		}
	}
	return s
}

func (s *Split) addState(label int32, position boundaries) {
	s.Names = append(s.Names, s.tags.formatState(label, position))
	s.Labels = append(s.Labels, label)
	s.positions = append(s.positions, position)
}

// findBoundaries returns 0 if adjacent tokens with these labels are in one span, and otherwise both boundaries.
func (t *Tagset) findBoundaries(previous, current int32) boundaries {
	if previous != SentenceBoundary && current != SentenceBoundary && t.Joins(previous, current) {
		return 0
	}
	return startsSpan | endsSpan
}

func (t *Tagset) formatState(label int32, position boundaries) string {
	if t.IsOutside(label) {
		return t.Names[label] + outsideSuffix
	}
	return t.Names[label] + stateSuffixes[position]
}

// ListStateLabels returns the label names of a split whose states have the given names.
func ListStateLabels(stateNames []string) (labels []string) {
	for _, name := range stateNames {
		labels = append(labels, trimStateSuffix(name))
	}
	return slices.Compact(labels)
}

func trimStateSuffix(name string) string { return name[:max(len(name)-len(outsideSuffix), 0)] }

// ParseSplit returns the split whose states have the given names, such as the labels of a stored model.
// The tagset must have the labels that ListStateLabels returns.
func (t *Tagset) ParseSplit(names []string) (*Split, error) {
	if len(t.labelIndexes) < len(t.Names) {
		return nil, errors.New("the states of a label are not consecutive")
	}
	s := &Split{tags: t}
	for i, name := range names {
		label := t.labelIndexes[trimStateSuffix(name)]
		position := startsSpan | endsSpan
		for position > 0 && t.formatState(label, position) != name {
			position--
		}
		s.addState(label, position)
		if s.Names[i] != name {
			return nil, fmt.Errorf("%.40q is not a state of a label", name)
		}
	}
	return s, nil
}

// Allows reports whether state to may follow state from: whether both agree with their labels about the boundary between
// them. With SentenceBoundary for from or to, it reports whether a state may start or end a sentence.
func (s *Split) Allows(from, to int32) bool {
	switch {
	case from == SentenceBoundary:
		return s.positions[to]&startsSpan != 0
	case to == SentenceBoundary:
		return s.positions[from]&endsSpan != 0
	}
	return s.positions[from]&endsSpan|s.positions[to]&startsSpan == s.tags.findBoundaries(s.Labels[from], s.Labels[to])
}

// ConvertPaths overwrites each path of labels with its path of states. The tagset's scheme must allow the paths.
func (s *Split) ConvertPaths(paths iter.Seq[[]int32]) {
	states := make([][boundariesCount]int32, len(s.tags.Names)) // [label][position]
	for state, label := range s.Labels {
		states[label][s.positions[state]] = int32(state)
	}
	for path := range paths {
		previous := int32(SentenceBoundary)
		for i, label := range path {
			next := int32(SentenceBoundary)
			if i+1 < len(path) {
				next = path[i+1]
			}
			path[i] = states[label][s.tags.findBoundaries(previous, label)&startsSpan|s.tags.findBoundaries(label, next)&endsSpan]
			previous = label
		}
	}
}

// PositionName returns the role of a state in BIOES: "B", "I", "E", "S" or "O".
func (s *Split) PositionName(state int32) string { return s.Names[state][len(s.Names[state])-1:] }
