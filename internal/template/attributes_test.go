package template

import "testing"

func TestAttributeSet(t *testing.T) {
	s := NewAttributeSet()
	if !s.ReadsAttributes() || s.Dialect != 2 || len(s.Unigram) != 0 || len(s.Bigram) != 1 || !s.Bigram[0].IsConstant() {
		t.Fatalf("got dialect %d and templates %q", s.Dialect, s.Lines())
	}
	if stored, err := ParseStored("model", s.Lines(), s.Dialect); err != nil || !stored.Equal(s) {
		t.Errorf("ParseStored did not rebuild the set: %v", err)
	}
	if native := mustParse(t, "B"); native.ReadsAttributes() || native.Equal(s) {
		t.Error("the native template B is treated as an attribute set")
	}
	_, err := ParseStored("model", []string{"U:%x[0,0]", "B"}, Attributes)
	assertErrorContains(t, err, "must have the templates")
	_, err = s.FormatForCRFPP()
	assertErrorContains(t, err, "no attribute lists")
}
