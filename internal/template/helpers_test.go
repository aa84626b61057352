package template

import (
	"strings"

	"example.com/crfkit/internal/corpus"
)

type fatalReporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustParse(t fatalReporter, text string) *Set {
	t.Helper()
	s, err := Parse("template", []byte(text))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

// newTestBatch builds a batch from sentences whose rows are separated by spaces, and cells by slashes.
func newTestBatch(sentences ...string) *corpus.Batch {
	b := &corpus.Batch{}
	b.Reset()
	for _, sentence := range sentences {
		for row := range strings.FieldsSeq(sentence) {
			b.AddRow(strings.Split(row, "/")...)
		}
		b.EndSentence()
	}
	return b
}

// expandKeys returns a template's string at each token, after checking that ComputeHashes agrees with them.
func expandKeys(t fatalReporter, f *Frame, template *Template) []string {
	t.Helper()
	hashes := make([]uint64, f.batch.TokenCount())
	f.ComputeHashes(template, hashes)
	keys := make([]string, len(hashes))
	for token, hash := range hashes {
		key := f.AppendKey([]byte("kept"), template, token)[len("kept"):]
		if Hash(key) != hash {
			t.Fatalf("%v at token %d: the hash is not that of %q", template, token, key)
		}
		keys[token] = string(key)
	}
	return keys
}

func loadFrame(t fatalReporter, s *Set, sentences ...string) *Frame {
	t.Helper()
	f := NewFrame(s)
	if err := f.Load(newTestBatch(sentences...)); err != nil {
		t.Fatalf("%v", err)
	}
	return f
}

// expandFirstTemplate joins the first template's strings with spaces.
func expandFirstTemplate(t fatalReporter, s *Set, sentences ...string) string {
	t.Helper()
	return strings.Join(expandKeys(t, loadFrame(t, s, sentences...), s.listTemplates()[0]), " ")
}

func assertErrorContains(t fatalReporter, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, expected an error containing %q", err, text)
	}
}
