package lexicon

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/crfkit/internal/corpus"
)

// ReadMap reads a word map. Each line is a word and its value or, in the paths file of Brown clustering, a bit string
// and its word. A tab separates them, or a space if there is nothing else on the line. Later columns are ignored.
func ReadMap(r io.Reader, name string, encoding corpus.Encoding) (*List, error) {
	text, err := corpus.ReadText(r, name, encoding, MaxFileBytes)
	if err != nil {
		return nil, err
	}
	if err := checkFormat(text, name, quotedTableFormat); err != nil {
		return nil, err
	}
	isPathsFile := hasLeadingBitStrings(text)
	entries, err := parseLines(text, name, encoding, func(line []byte) ([]byte, error) { return parseMapEntry(line, isPathsFile) })
	if err != nil {
		return nil, err
	}
	list := New(entries)
	var previousWord, previousValue []byte
	for entry := range bytes.Lines(list.entries) {
		word, value, _ := bytes.Cut(bytes.TrimSuffix(entry, []byte{'\n'}), tab)
		if bytes.Equal(word, previousWord) {
			return nil, fmt.Errorf("%s: the word %.40q has two values, %.40q and %.40q", name, word, previousValue, value)
		}
		previousWord, previousValue = word, value
	}
	return list, nil
}

// IsBitString reports whether text is one or more of the digits 0 and 1, as the path of a Brown cluster is.
func IsBitString(text []byte) bool { return len(text) > 0 && len(bytes.Trim(text, "01")) == 0 }

// hasLeadingBitStrings reports whether the first field is a bit string in most non-empty lines.
func hasLeadingBitStrings(text []byte) bool {
	balance := 0
	for line := range bytes.Lines(text) {
		for field := range bytes.FieldsSeq(line) {
			if IsBitString(field) {
				balance++
			} else {
				balance--
			}
			break
		}
	}
	return balance > 0
}

// parseMapEntry returns the entry of a line, or nil if the line has no word.
func parseMapEntry(line []byte, isPathsFile bool) ([]byte, error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil, nil
	}
	fields := bytes.SplitN(line, tab, 3)
	if len(fields) == 1 {
		fields = bytes.Fields(line)
		if len(fields) != 2 && !(isPathsFile && len(fields) == 3) {
			return nil, fmt.Errorf("expected a word, a tab and a value, got %.40q", bytes.TrimSpace(line))
		}
	}
	word, value := bytes.TrimSpace(fields[0]), bytes.TrimSpace(fields[1])
	if isPathsFile {
		word, value = value, word
		if !IsBitString(value) {
			return nil, fmt.Errorf("expected a bit string first, as in the other lines, got %.40q", value)
		}
	}
	if len(word) == 0 {
		return nil, nil
	}
	return FormatMapEntry(word, value)
}

// FormatMapEntry returns the entry that gives a word its value, for New.
func FormatMapEntry(word, value []byte) ([]byte, error) {
	switch {
	case len(value) == 0:
		return nil, fmt.Errorf("the word %.40q has no value", word)
	case len(word)+len(value) > MaxEntryBytes:
		return nil, fmt.Errorf("the word and its value are longer than the limit of %d bytes", MaxEntryBytes)
	case bytes.ContainsAny(word, "\t\n") || bytes.ContainsAny(value, "\t\n"):
		return nil, errors.New("a word or value contains a tab or a line feed")
	}
	return slices.Concat(word, tab, value), nil
}
