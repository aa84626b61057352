package option

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestDescribeFormatsNestedReferences(t *testing.T) {
	advice := Errorf("use %s", Algorithm.With("SGD"))
	err := fmt.Errorf("encoding.txt:3: %w", Errorf("%w in %q; check %s, or %v", io.EOF, "encoding", Encoding, advice))
	if actual, expected := err.Error(), `encoding.txt:3: EOF in "encoding"; check encoding, or use algorithm=SGD`; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	translated := Translate(errors.Join(err, Errorf("lower %s", MinFreq)), func(s Setting) string { return "<" + s.String() + ">" })
	expected := "encoding.txt:3: EOF in \"encoding\"; check <encoding>, or use <algorithm=SGD>\nlower <min_freq>"
	if translated.Error() != expected || !errors.Is(translated, io.EOF) {
		t.Errorf("got %q, expected %q wrapping io.EOF", translated, expected)
	}
}
