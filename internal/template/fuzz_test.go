package template

import (
	"testing"

	"example.com/crfkit/internal/lexicon"
)

// FuzzTemplates checks that whatever parses can be stored, expands with the right hashes, and is exported with its meaning.
func FuzzTemplates(f *testing.F) {
	f.Add("U0:%x[-2,0]/%x[ 1, 1]\r\n# comment\nB", "a/b c/d", false)
	f.Add(`U%x[@-1,0|lower|suffix 2]%%%x[0,0|match "\d+"|length]`, "É12 ?", false)
	f.Add("U%x[0,0|width|place w|prefix 1]%x[0,0|class|same -1]", "中 华 ａ", false)
	f.Add("U%v[1,0..1]", "1/2e3 -0.5/nan", false)
	f.Add(`*:%M[ 0,0,"^\u.?\a*$"]%t[@1,0,"\."]%X[-9,0]`, "Éa.\xff b", true)
	f.Fuzz(func(t *testing.T, text, sentence string, wapiti bool) {
		s, err := Parse("template", []byte(text))
		if wapiti {
			s, err = ParseStored("template", []string{text}, Wapiti)
		}
		if err != nil {
			return
		}
		if stored, err := ParseStored("template", s.Lines(), s.Dialect); err != nil || !stored.Equal(s) {
			t.Fatalf("stored, it is another set: %v", err)
		}
		if lines, err := s.FormatForCRFPP(); err == nil {
			if strict, err := ParseStored("template", lines, Native); err != nil || !strict.Equal(s) {
				t.Fatalf("%q is another set: %v", lines, err)
			}
		}
		for _, list := range s.lists {
			list.words = lexicon.Load([]byte(testEntries))
		}
		frame, batch := NewFrame(s), newTestBatch(sentence, "", sentence)
		if frame.Load(batch) != nil && batch.TokenCount() > 0 {
			t.Fatal("a sentence is both refused and kept")
		}
		for _, template := range s.listTemplates() {
			expandKeys(t, frame, template)
			if template.HasValue() {
				frame.ComputeValues(template, make([]float32, batch.TokenCount()))
			}
		}
	})
}
