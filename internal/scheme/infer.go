package scheme

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A roleInventory summarizes a set of label names, parsed with the role at one position.
type roleInventory struct {
	position     RolePosition
	roleNames    map[string]bool            // in upper case
	rolesByType  map[string][roleCount]bool // for each type name, the roles that occur with it
	hasRole      [roleCount]bool
	spanCount    int      // labels with a role
	outsideTypes []string // for each label without a role, the part of its name where a type would be
}

func newRoleInventory(names []string, position RolePosition) *roleInventory {
	v := &roleInventory{position: position, roleNames: map[string]bool{}, rolesByType: map[string][roleCount]bool{}}
	for _, name := range names {
		parts := splitLabel(name, position)
		r := parts.role()
		v.hasRole[r] = true
		if r == outside {
			v.outsideTypes = append(v.outsideTypes, parts.typeName)
			continue
		}
		v.spanCount++
		v.roleNames[strings.ToUpper(parts.roleName)] = true
		roles := v.rolesByType[parts.typeName]
		roles[r] = true
		v.rolesByType[parts.typeName] = roles
	}
	return v
}

// selectRoleInventory parses names with the position that gives more labels a role.
// A tie goes to the position that gives fewer types, and then to Prefix.
func selectRoleInventory(names []string) *roleInventory {
	prefix, suffix := newRoleInventory(names, Prefix), newRoleInventory(names, Suffix)
	if suffix.spanCount > prefix.spanCount || suffix.spanCount == prefix.spanCount && len(suffix.rolesByType) < len(prefix.rolesByType) {
		return suffix
	}
	return prefix
}

// hasType reports whether the roles of some type satisfy matches.
func (v *roleInventory) hasType(matches func(typeName string, roles [roleCount]bool) bool) bool {
	for typeName, roles := range v.rolesByType {
		if matches(typeName, roles) {
			return true
		}
	}
	return false
}

// hasMultiTokenType reports whether some named type has labels for two parts of a span, as B-PER and I-PER are.
func (v *roleInventory) hasMultiTokenType() bool {
	return v.hasType(func(typeName string, roles [roleCount]bool) bool {
		return typeName != "" && (roles[begin] && roles[inside] || roles[end] && (roles[begin] || roles[inside]))
	})
}

// formsSpans reports whether the names as a whole fit a scheme. One name that parses
// as a role is not enough, since many parts of speech do.
func (v *roleInventory) formsSpans() bool {
	hasUnknownRole := slices.ContainsFunc(v.outsideTypes, func(typeName string) bool {
		_, isSpanType := v.rolesByType[typeName]
		return typeName != "" && isSpanType // Z-PER beside B-PER
	})
	outsideCount := len(v.outsideTypes)
	if hasUnknownRole || outsideCount > 1 && (outsideCount > v.spanCount || !v.hasMultiTokenType()) {
		return false
	}
	// The schemes without B have I, and at most E beside it.
	return v.hasRole[begin] || v.roleNames["I"] && (len(v.roleNames) == 1 || len(v.roleNames) == 2 && v.roleNames["E"])
}

// listCandidateKinds returns the kinds that have the inventory's roles, the commoner first.
func (v *roleInventory) listCandidateKinds() []Kind {
	switch {
	case !v.formsSpans():
		return nil
	case v.hasRole[begin] && v.hasRole[end]:
		return []Kind{BIOES}
	case v.hasRole[begin]:
		return []Kind{BIO, IOB1}
	case v.hasRole[end]:
		return []Kind{IOE2, IOE1}
	}
	return []Kind{IOB1} // I alone
}

// marksEverySpan reports whether the names rule out IOB1 and IOE1, in which a type
// has the marker role (begin or end) only if it also has the inside role.
func (v *roleInventory) marksEverySpan(marker role) bool {
	if _, hasUntyped := v.rolesByType[""]; hasUntyped && len(v.rolesByType) == 1 && !v.hasRole[outside] {
		return true // a segmenter: under IOB1, B would mark every word but the first
	}
	lacksInside := v.hasType(func(_ string, roles [roleCount]bool) bool { return roles[marker] && !roles[inside] })
	lacksMarker := v.hasType(func(_ string, roles [roleCount]bool) bool { return roles[inside] && !roles[marker] })
	return lacksInside && !lacksMarker
}

// Guess returns the scheme that label names alone imply. Its Kind is Unknown
// if the labels form spans, but two kinds fit them.
func Guess(names []string) Scheme {
	v := selectRoleInventory(names)
	kinds := v.listCandidateKinds()
	switch {
	case len(kinds) == 0:
		return Scheme{Kind: None}
	case len(kinds) == 1, kinds[0] == BIO && v.marksEverySpan(begin), kinds[0] == IOE2 && v.marksEverySpan(end):
		return Scheme{Kind: kinds[0], RolePosition: v.position}
	}
	return Scheme{RolePosition: v.position}
}

// Learn returns the scheme of the training data: of the kinds that fit the label names,
// the one that the data violates least often, with those violations as exceptions.
// countTransitions returns the data's [CountTransitions], and is called only if a kind fits.
func Learn(names []string, countTransitions func() []uint64) Scheme {
	v := selectRoleInventory(names)
	kinds := v.listCandidateKinds()
	if len(kinds) == 0 {
		return Scheme{Kind: None}
	}
	counts := countTransitions()
	var best schemeFit
	for i, kind := range kinds {
		fit := fitScheme(Scheme{Kind: kind, RolePosition: v.position}, names, counts)
		if i == 0 || fit.violationCount < best.violationCount {
			best = fit
		}
	}
	// Single letters may be classes that only resemble roles, such as B, E, M and S
	// in any order. A scheme explains at least three quarters of their transitions.
	isTyped := v.hasType(func(typeName string, _ [roleCount]bool) bool { return typeName != "" })
	if !isTyped && 4*best.violationCount > best.spanTransitionCount {
		return Scheme{Kind: None}
	}
	return best.scheme
}

// Refit returns s with the exceptions of other data, such as a cross-validation fold.
func (s Scheme) Refit(names []string, countTransitions func() []uint64) Scheme {
	if s.Kind == None {
		return s
	}
	return fitScheme(s, names, countTransitions()).scheme
}

// A schemeFit is a scheme with the exceptions of some data.
type schemeFit struct {
	scheme              Scheme
	violationCount      uint64 // occurrences of the exceptions
	spanTransitionCount uint64 // transitions into or out of a label that has a role
}

func fitScheme(s Scheme, names []string, counts []uint64) schemeFit {
	s.Exceptions = nil
	t, fit := s.NewTagset(names), schemeFit{scheme: s}
	for i, count := range counts {
		from, to := int32(i/(len(names)+1)-1), int32(i%(len(names)+1)-1)
		if count == 0 || t.labelOrEdge(from).role == outside && t.labelOrEdge(to).role == outside {
			continue
		}
		fit.spanTransitionCount += count
		if !t.allowsTransition(from, to) {
			fit.scheme.Exceptions = append(fit.scheme.Exceptions, [2]int32{from, to})
			fit.violationCount += count
		}
	}
	return fit
}

// Resolve returns the scheme of a model that stores s and has the labels names.
// An imported model stores none, and gets [Guess]'s. Native version 1 stores a kind
// without a role position, learnt with any label that starts like a role taken for
// one. That kind is kept only if the names support prefix roles.
func (s Scheme) Resolve(names []string) Scheme {
	if s.RolePosition != "" {
		return s
	}
	guess := Guess(names)
	switch {
	case s.Kind == Unknown || guess.RolePosition == Suffix:
		return guess
	case s.Kind == None, guess.Kind == None && !newRoleInventory(names, Prefix).hasMultiTokenType():
		return Scheme{Kind: None}
	}
	s.RolePosition = Prefix
	return s
}

// Override returns the scheme by which to constrain the tagset's labels, given the
// kind that a user named, or Unknown if none. It fails if the result is ambiguous.
func (t *Tagset) Override(kind Kind) (Scheme, error) {
	s := t.scheme
	isEndMarked := t.hasRole(end) && !t.hasRole(begin)
	switch {
	case kind == Unknown && s.Kind == Unknown && isEndMarked:
		return s, errors.New("the model does not record whether its labels are IOE1 or IOE2")
	case kind == Unknown && s.Kind == Unknown:
		return s, errors.New("the model does not record whether its labels are BIO or IOB1")
	case kind == Unknown || kind == s.Kind:
		return s, nil
	case (kind == IOE1 || kind == IOE2) && t.hasRole(begin):
		return s, fmt.Errorf("scheme %s has no role %s, but the model's labels do", kind, t.roleNames[begin])
	case (kind == BIO || kind == IOB1 || kind == BIOES) && isEndMarked:
		return s, fmt.Errorf("scheme %s needs the role B, but the model's labels are IOE1 or IOE2", kind)
	}
	return Scheme{Kind: kind, RolePosition: s.RolePosition}, nil
}
