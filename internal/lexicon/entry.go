package lexicon

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"example.com/crfkit/internal/corpus"
)

// The limits on a word list.
const (
	MaxFileBytes  = 1 << 30
	MaxEntryBytes = 1000
)

// parseEntry returns the entry of a trimmed line, with one space between its words. It overwrites line.
//
// The entry is the text before the first tab. Trailing ASCII fields, such as the count and tag of a jieba or HanLP
// dictionary, are removed if byCharacter is set, or if the line has no tab and its first word contains Han or kana.
// The result never depends on other lines.
func parseEntry(line []byte, byCharacter bool) ([]byte, error) {
	column, _, hasTab := bytes.Cut(line, []byte{'\t'})
	entry := collapseSpaces(column)
	firstWord, _, hasSpace := bytes.Cut(entry, space)
	if hasSpace && (byCharacter || !hasTab && bytes.ContainsFunc(firstWord, isHanOrKana)) {
		entry = trimASCIIFields(entry)
	}
	switch {
	case len(entry) > MaxEntryBytes:
		return nil, fmt.Errorf("the entry is longer than the limit of %d bytes; a word list has one entry per line", MaxEntryBytes)
	case byCharacter && utf8.Valid(entry) && len(entry) > len(firstWord) && !isSpacedCharacters(entry):
		return nil, fmt.Errorf("entry %.40q contains a space, but the list is matched against characters: remove the space, or use a tab before other columns", entry)
	}
	return entry, nil
}

// isSpacedCharacters reports whether each word of entry is one character, as in "中 国", which character tokens can match.
func isSpacedCharacters(entry []byte) bool {
	for word := range bytes.SplitSeq(entry, space) {
		if !corpus.IsCharacter(word) {
			return false
		}
	}
	return true
}

// collapseSpaces replaces each run of Unicode whitespace between words by one space, in place.
func collapseSpaces(text []byte) []byte {
	result := text[:0]
	for word := range bytes.FieldsSeq(text) {
		if len(result) > 0 {
			result = append(result, ' ')
		}
		result = append(result, word...)
	}
	return result
}

// trimASCIIFields removes the trailing fields that are all ASCII. It keeps the first field.
func trimASCIIFields(entry []byte) []byte {
	lastNonASCII := max(bytes.LastIndexFunc(entry, func(r rune) bool { return r >= utf8.RuneSelf }), 0)
	if i := bytes.IndexByte(entry[lastNonASCII:], ' '); i >= 0 {
		return entry[:lastNonASCII+i]
	}
	return entry
}

func isHanOrKana(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }
