// Package lexicon reads word lists and word maps, and finds their entries in sentences.
package lexicon

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
	"unsafe"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/memory"
)

// A List is a set of entries: words, and phrases whose words have one space
// between them. A word map is a List too. It is safe for concurrent use.
type List struct {
	entries []byte // sorted and distinct, each terminated by a line feed

	index      lazyIndex[index]
	valueIndex lazyIndex[valueTable] // of a word map
}

// Read reads a file with one entry per line; parseEntry defines the format.
// byCharacter says that the list will be matched against tokens that are single characters, so it has no phrases.
func Read(r io.Reader, name string, encoding corpus.Encoding, byCharacter bool) (*List, error) {
	text, err := corpus.ReadText(r, name, encoding, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	if err := checkFormat(text, name, tabularFormats...); err != nil {
		return nil, err
	}
	entries, err := parseLines(text, name, encoding, func(line []byte) ([]byte, error) { return parseEntry(bytes.TrimSpace(line), byCharacter) })
	if err != nil {
		return nil, err
	}
	return New(entries), nil
}

// parseLines returns the non-empty results of parse for the lines of a file. There must be at least one.
func parseLines(text []byte, name string, encoding corpus.Encoding, parse func(line []byte) ([]byte, error)) ([][]byte, error) {
	lineCount := bytes.Count(text, []byte{'\n'}) + 1
	if err := memory.Check(int64(len(text)) + int64(lineCount)*int64(unsafe.Sizeof(text))); err != nil {
		return nil, fmt.Errorf("%s: the word list %w", name, err)
	}
	entries := make([][]byte, 0, lineCount+1) // New appends one element
	lineNumber := 0
	for line := range bytes.Lines(text) {
		lineNumber++
		entry, err := parse(line)
		if err == nil && !encoding.IsRaw() && !utf8.Valid(entry) {
			err = corpus.ErrNotUTF8
		}
		if err != nil {
			return nil, &corpus.Error{File: name, Line: lineNumber, Err: err}
		}
		if len(entry) > 0 {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s: the word list is empty", name)
	}
	return entries, nil
}

// New returns a list of entries, which must be non-empty and contain no line feed. It sorts the slice in place.
func New(entries [][]byte) *List {
	slices.SortFunc(entries, bytes.Compare)
	return Load(bytes.Join(append(slices.CompactFunc(entries, bytes.Equal), nil), []byte{'\n'}))
}

// Load returns the list that Bytes serialized as entries, in constant time. It retains the slice.
func Load(entries []byte) *List { return &List{entries: entries} }

// Bytes returns the serialized list: its sorted entries, one per line.
func (l *List) Bytes() []byte { return l.entries }

// Len returns the number of entries.
func (l *List) Len() int { return bytes.Count(l.entries, []byte{'\n'}) }
