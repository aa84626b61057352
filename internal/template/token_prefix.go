package template

// FindTokenPrefix returns the lowest prefix such that the unigram features that start
// with it are exactly the prefix followed by a cell of column 0, as for U01:%x[0,0].
func (s *Set) FindTokenPrefix() (prefix string, found bool) {
	for _, group := range GroupByPrefix(s.Unigram) {
		t := s.Unigram[group[0]]
		if len(group) > 1 || len(t.macros) != 1 || t.macros[0].after.text != "" {
			continue
		}
		if v := s.views[t.macros[0].view]; v.column == 0 && v.isIdentity() && (!found || t.prefix.text < prefix) {
			prefix, found = t.prefix.text, true
		}
	}
	return prefix, found
}
