package corpus

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readDocumentLengths returns the number of sentences in each document.
func readDocumentLengths(t *testing.T, r io.Reader, o Options) (lengths []int) {
	o.KeepsDocuments = true
	reader, _ := NewReader(r, "in", o)
	var b Batch
	for reader.Next(&b) == nil {
		if err := b.Parse(); err != nil {
			t.Fatal(err)
		}
		for first, end := range b.Documents() {
			lengths = append(lengths, end-first)
		}
	}
	return lengths
}

func TestDocuments(t *testing.T) {
	const start, sentence = "-DOCSTART- O\n\n", "a O\nb O\n\n"
	for _, c := range []struct {
		input    string
		format   Format
		expected []int
	}{
		{sentence + sentence, Columns, []int{1, 1}},
		{sentence + sentence + start + sentence + sentence + start + start + "a O", Columns, []int{1, 1, 3, 1, 2}},
		{"\n\n-DOCSTART- O\r\na O\r\n\r\nx-DOCSTART- O\r\n\r\n\r\n\ufeff" + start, Columns, []int{2, 1}},
		{"-DOCSTART-\na b\nc\n", Tokens, []int{1, 1, 1}},
	} {
		for _, r := range []io.Reader{strings.NewReader(c.input), iotest.OneByteReader(strings.NewReader(c.input)), iotest.DataErrReader(strings.NewReader(c.input))} {
			if actual := readDocumentLengths(t, r, Options{Format: c.format}); !slices.Equal(actual, c.expected) {
				t.Errorf("%q: document lengths = %v, expected %v", c.input, actual, c.expected)
			}
		}
	}
}

func TestLongDocumentSplitIsIndependentOfBatchSize(t *testing.T) {
	const start = "-DOCSTART- O\n\n"
	sentence := strings.Repeat("a", MaxDocumentBytes/4-4) + " O\n\n"
	input := start + "a O\n\n" + start + strings.Repeat(sentence, 9) + strings.Repeat("a", MaxDocumentBytes) + sentence + sentence + start
	for _, batchBytes := range []int{1000, 1 << 16, MaxLineBytes} {
		if actual, expected := readDocumentLengths(t, strings.NewReader(input), Options{BatchBytes: batchBytes}), []int{2, 4, 4, 2, 1, 1, 1}; !slices.Equal(actual, expected) {
			t.Errorf("BatchBytes %d: document lengths = %v, expected %v", batchBytes, actual, expected)
		}
	}
}
