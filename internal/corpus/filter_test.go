package corpus

import (
	"strings"
	"testing"
)

func TestKeepSentencesKeepsValuesAndWeights(t *testing.T) {
	reader, _ := NewReader(strings.NewReader("A\ta:2\n\n@weight:3\nB\tb\tc:4\nC\n\n@weight:5\nD\td\n\nE\te:6\n\n"), "in", Options{Format: CRFsuite})
	var b Batch
	if reader.Next(&b) != nil || b.Parse() != nil {
		t.Fatal("the input is invalid")
	}
	b.KeepSentences(func(sentence int) bool { return sentence%2 == 1 })
	if actual, source := formatBatch(&b), string(b.AppendSource(nil, 1)); actual != "3*b,c=4,B C|e=6,E|" || source != "E\te:6\n\n" {
		t.Errorf("sentences = %q, source = %q", actual, source)
	}
}
