package scheme

import (
	"cmp"
	"slices"
	"strings"
)

// A label is a role and the index of a span type, which is -1 if the role is outside.
type label struct {
	role      role
	typeIndex int32
}

// A Tagset is a list of labels interpreted under one [Scheme]. Methods take labels by index.
type Tagset struct {
	Names []string
	Types []string // the span types; "" for labels that have none

	scheme       Scheme
	labels       []label
	labelIndexes map[string]int32
	typeIndexes  map[string]int32
	hasB, hasB1  bool // with both, B1 is the second position and not the first

	// These describe the labels that the tagset was created with. Later additions do not change them.
	roleNames [roleCount]string // the first spelling of each role, or "" if no label has it
	separator string
}

// NewTagset returns the tagset of names under the scheme that [Guess] gives.
func NewTagset(names []string) *Tagset { return Guess(names).NewTagset(names) }

// NewTagset interprets names under s. If s.Kind is None, every label is outside all spans.
func (s Scheme) NewTagset(names []string) *Tagset {
	t := &Tagset{scheme: s, labelIndexes: map[string]int32{}, typeIndexes: map[string]int32{}}
	for _, name := range names {
		t.addLabel(name)
	}
	for i, l := range t.labels {
		parts := labelParts{roleName: names[i]}
		if l.role != outside {
			parts = splitLabel(names[i], s.RolePosition)
		}
		t.roleNames[l.role] = cmp.Or(t.roleNames[l.role], parts.roleName)
		t.separator = cmp.Or(t.separator, parts.separator)
	}
	return t
}

// NewWordTagset returns the word segmentation tagset with labelCount labels: 6, or else 4.
func NewWordTagset(labelCount int) *Tagset {
	names := []string{"B", "M", "E", "S"}
	if labelCount == 6 {
		names = []string{"B", "B2", "B3", "M", "E", "S"}
	}
	return Scheme{Kind: BIOES, RolePosition: Prefix}.NewTagset(names)
}

// Scheme returns the scheme under which the labels are interpreted.
func (t *Tagset) Scheme() Scheme { return t.scheme }

// Lookup returns the index of the label called name.
func (t *Tagset) Lookup(name []byte) (index int32, found bool) {
	index, found = t.labelIndexes[string(name)]
	return index, found
}

// Intern returns the index of the label called name, and appends the label if it is new.
func (t *Tagset) Intern(name []byte) int32 {
	if index, found := t.Lookup(name); found {
		return index
	}
	return t.addLabel(string(name))
}

func (t *Tagset) addLabel(name string) int32 {
	wasShifted := t.hasB && t.hasB1
	roleName := splitLabel(name, t.scheme.RolePosition).roleName
	t.hasB = t.hasB || strings.EqualFold(roleName, "B")
	t.hasB1 = t.hasB1 || strings.EqualFold(roleName, "B1")
	if !wasShifted && t.hasB && t.hasB1 {
		for i, earlier := range t.Names {
			t.labels[i] = t.parseLabel(earlier)
		}
	}
	index := int32(len(t.Names))
	t.labelIndexes[name] = index
	t.Names = append(t.Names, name)
	t.labels = append(t.labels, t.parseLabel(name))
	return index
}

func (t *Tagset) parseLabel(name string) label {
	parts := splitLabel(name, t.scheme.RolePosition)
	r := parts.role()
	if r == outside || !t.FormsSpans() {
		return label{outside, -1}
	}
	if t.hasB && t.hasB1 && len(parts.roleName) == 2 && strings.EqualFold(parts.roleName[:1], "B") {
		r++ // B B1 B2 are the positions that are otherwise called B B2 B3
	}
	return label{r, t.InternType(parts.typeName)}
}

// InternType returns the index in Types of a span type, and appends the type if it is new.
func (t *Tagset) InternType(name string) int32 {
	index, found := t.typeIndexes[name]
	if !found {
		index = int32(len(t.Types))
		t.typeIndexes[name] = index
		t.Types = append(t.Types, name)
	}
	return index
}

func (t *Tagset) hasRole(r role) bool { return t.roleNames[r] != "" }

// FormsSpans reports whether the labels mark spans. Parts of speech do not.
func (t *Tagset) FormsSpans() bool { return t.scheme.Kind != None }

// Segments reports whether every token belongs to a span, as with B and E, or B-n and E-n.
func (t *Tagset) Segments() bool { return t.FormsSpans() && !t.hasRole(outside) }

// FormsWords reports whether the labels segment a sentence into spans that have no type.
func (t *Tagset) FormsWords() bool { return t.Segments() && slices.Equal(t.Types, []string{""}) }

// FormsTaggedWords reports whether the labels segment a sentence into spans that all have a type.
func (t *Tagset) FormsTaggedWords() bool { return t.Segments() && !slices.Contains(t.Types, "") }

// TypeName returns the span type of a label: "PER" for B-PER, and "" for B or O.
func (t *Tagset) TypeName(label int32) string {
	if l := t.labels[label]; l.role != outside {
		return t.Types[l.typeIndex]
	}
	return ""
}

// RoleName returns the name of a label without its span type: "B" for B-PER.
func (t *Tagset) RoleName(label int32) string {
	if t.labels[label].role == outside {
		return t.Names[label]
	}
	return splitLabel(t.Names[label], t.scheme.RolePosition).roleName
}

// IsLabelName reports whether name is one of the labels, or has a role and a type like B-PER.
func (t *Tagset) IsLabelName(name []byte) bool {
	if _, found := t.Lookup(name); found {
		return true
	}
	parts := splitLabel(string(name), t.scheme.RolePosition)
	return parts.role() != outside && parts.typeName != ""
}

// CanContinue reports whether a label may be in one span with the previous token, as I, M and E may.
func (t *Tagset) CanContinue(label int32) bool { return t.labels[label].role.canContinue() }

// CanPrecede reports whether a label may be in one span with the next token, as B, I and M may.
func (t *Tagset) CanPrecede(label int32) bool { return t.labels[label].role.canPrecede() }

// IsOutside reports whether a label is in no span, as O is.
func (t *Tagset) IsOutside(label int32) bool { return t.labels[label].role == outside }
