package corpus

import (
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// appendCharacters appends the grapheme clusters of text[offset:], which is valid
// UTF-8, and omits its spaces.
func appendCharacters(dst []Span, text []byte, offset int) []Span {
	for offset < len(text) {
		// Fast path: a Han character followed by another is a cluster. Only lead bytes are tested.
		for offset+3 < len(text) && isHanLeadByte(text[offset]) && isHanLeadByte(text[offset+3]) {
			dst = append(dst, newSpan(offset, offset+3))
			offset += 3
		}
		r, size := utf8.DecodeRune(text[offset:])
		if !isSpaceLeadByte[text[offset]] || !unicode.IsSpace(r) {
			if next, _ := utf8.DecodeRune(text[offset+size:]); !isStandaloneRune(r) || !isStandaloneRune(next) {
				size = measureCluster(text[offset:])
			}
			dst = append(dst, newSpan(offset, offset+size))
		}
		offset += size
	}
	return dst
}

// isHanLeadByte reports whether c starts a character in U+4000 to U+9FFF.
func isHanLeadByte(c byte) bool { return c-0xe4 <= 0xe9-0xe4 }

// isStandaloneRune reports whether r is in a set of common runes of which no two form
// a cluster. Most text thus needs no lookup in the grapheme break tables.
func isStandaloneRune(r rune) bool {
	return 0x3400 <= r && r <= 0x9fff || // Han
		' ' <= r && r < 0x300 || // Latin
		0xff01 <= r && r <= 0xff9d || // full-width and half-width forms
		0x3000 <= r && r <= 0x3029 || // CJK punctuation
		0x2010 <= r && r <= 0x2027 || // dashes and quotation marks
		0x3041 <= r && r <= 0x3096 || 0x30a0 <= r && r <= 0x30ff || // kana
		0xac00 <= r && r <= 0xd7a3 // Hangul syllables
}

// measureCluster returns the size of the grapheme cluster that text starts with.
// Prepend characters, such as U+0600, join any following character, but a space
// must remain a word boundary.
func measureCluster(text []byte) int {
	size, cluster, _ := graphemes.SplitFunc(text, true)
	for i, r := range string(cluster) {
		if i > 0 && unicode.IsSpace(r) {
			return i
		}
	}
	return size
}

// IsCharacter reports whether a cell is UTF-8 for at most one grapheme cluster.
func IsCharacter(cell []byte) bool {
	if len(cell) == 3 && isHanLeadByte(cell[0]) {
		return true
	}
	r, size := utf8.DecodeRune(cell)
	if size == len(cell) {
		return true
	}
	next, _ := utf8.DecodeRune(cell[size:])
	return !(isStandaloneRune(r) && isStandaloneRune(next)) && measureCluster(cell) == len(cell)
}

// recordTokenKinds records whether a batch of training data has a token that is not
// a single character.
func (s *source) recordTokenKinds(b *Batch) {
	if !s.Labelled || s.Format.HasCharacterTokens() || s.hasWordTokens.Load() {
		return
	}
	for token := range b.TokenCount() {
		if s.Format == CRFsuite || !IsCharacter(b.Cell(token, 0)) {
			s.hasWordTokens.Store(true)
			return
		}
	}
}
