package template

// attributeLines are the templates of every Set in the Attributes dialect.
var attributeLines = []string{"B"}

// NewAttributeSet returns a Set in the Attributes dialect. It has no unigram template, and the constant bigram template "B".
func NewAttributeSet() *Set {
	set, err := ParseStored("attributes", attributeLines, Attributes)
	if err != nil {
		panic(err) // attributeLines is constant and valid
	}
	return set
}

// ReadsAttributes reports whether the unigram features are the cells of each row instead of the expansions of templates.
func (s *Set) ReadsAttributes() bool { return s.Dialect == Attributes }
