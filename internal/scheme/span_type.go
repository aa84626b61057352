package scheme

// HasType reports whether a label is part of a span of the type Types[typeIndex].
func (t *Tagset) HasType(label, typeIndex int32) bool { return t.labels[label].typeIndex == typeIndex }
