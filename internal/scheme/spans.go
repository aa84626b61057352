package scheme

import "cmp"

// A Span is the tokens [Start, End), of the type Tagset.Types[Type].
type Span struct{ Start, End, Type int32 }

// Joins reports whether two adjacent tokens with these labels are in one span.
// Like conlleval it accepts ill-formed sequences: a label that cannot continue
// the previous span starts a new one.
func (t *Tagset) Joins(previous, current int32) bool {
	p, c := t.labels[previous], t.labels[current]
	return p.typeIndex == c.typeIndex && p.role.canPrecede() && c.role.canContinue()
}

// AppendSpans appends the spans that the labels of one sentence mark.
func (t *Tagset) AppendSpans(dst []Span, path []int32) []Span {
	for i, current := range path {
		if i > 0 && t.Joins(path[i-1], current) {
			dst[len(dst)-1].End++
		} else if l := t.labels[current]; l.role != outside {
			dst = append(dst, Span{int32(i), int32(i + 1), l.typeIndex})
		}
	}
	return dst
}

// AppendPath is the inverse of AppendSpans: it appends the labels of a sentence of
// tokenCount tokens that has the given spans, which are sorted and disjoint. It
// interns the labels that the tagset lacks. AppendSpans of one tagset followed by
// AppendPath of another, with types mapped by InternType, converts between schemes.
func (t *Tagset) AppendPath(dst []int32, spans []Span, tokenCount int) []int32 {
	firstToken := len(dst)
	name := make([]byte, 0, 64)
	fillOutside := func(end int) {
		for len(dst)-firstToken < end {
			dst = append(dst, t.Intern([]byte(cmp.Or(t.roleNames[outside], "O"))))
		}
	}
	for i, span := range spans {
		fillOutside(int(span.Start))
		position := SpanPosition{
			Length:           int(span.End - span.Start),
			FollowsSameType:  i > 0 && areAdjacent(spans[i-1], span),
			PrecedesSameType: i+1 < len(spans) && areAdjacent(span, spans[i+1]),
		}
		for position.Index = range position.Length {
			name = t.AppendLabelName(name[:0], t.Types[span.Type], position)
			dst = append(dst, t.Intern(name))
		}
	}
	fillOutside(tokenCount)
	return dst
}

func areAdjacent(a, b Span) bool { return a.End == b.Start && a.Type == b.Type }

// A SpanPosition locates a token in a span.
type SpanPosition struct {
	Index, Length int
	// Whether a span of the same type is adjacent. Only IOB1 and IOE1 depend on these.
	FollowsSameType, PrecedesSameType bool
}

// AppendLabelName appends the name of the label of a token in a span of type typeName,
// spelt like the tagset's labels. The tagset need not contain that label.
func (t *Tagset) AppendLabelName(dst []byte, typeName string, position SpanPosition) []byte {
	r := t.selectRole(position)
	defaultNames := [roleCount]string{begin: "B", inside: "I", end: "E"}
	if typeName == "" && t.scheme.Kind == BIOES {
		defaultNames[inside] = "M"
	}
	parts := labelParts{cmp.Or(t.roleNames[r], defaultNames[r]), cmp.Or(t.separator, "-"), typeName}
	return parts.appendName(dst, t.scheme.RolePosition)
}

// selectRole returns the most specific role for a position that the tagset has.
func (t *Tagset) selectRole(p SpanPosition) role {
	kind, isFirst, isLast := t.scheme.Kind, p.Index == 0, p.Index == p.Length-1
	switch {
	case kind == IOB1 && isFirst && p.FollowsSameType:
		return begin
	case kind == IOE1 && isLast && p.PrecedesSameType:
		return end
	case kind == IOB1 || kind == IOE1:
		return inside
	case isFirst && isLast && t.hasRole(single):
		return single
	case isFirst && t.hasRole(begin):
		return begin
	case isLast && t.hasRole(end):
		return end
	case p.Index <= int(fourth-begin) && t.hasRole(begin+role(p.Index)):
		return begin + role(p.Index)
	}
	return inside
}

// FindWordLabel returns the label of the token at index in a word with no type, or -1 if the tagset lacks it.
func (t *Tagset) FindWordLabel(index int, isLast bool) int32 {
	position := SpanPosition{Index: index, Length: index + 2}
	if isLast {
		position.Length = index + 1
	}
	if label, found := t.Lookup(t.AppendLabelName(nil, "", position)); found {
		return label
	}
	return -1
}
