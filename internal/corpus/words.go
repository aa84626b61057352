package corpus

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// A Unit is the kind of token into which raw text is split.
type Unit uint8

// The units. Neither yields a token for a space.
const (
	CharacterUnit Unit = iota // grapheme clusters
	WordUnit                  // the words of UAX #29; each punctuation mark and Han character is one
)

// ParseUnit returns the unit called "character" or "word", in any letter case.
func ParseUnit(name string) (Unit, error) {
	index := slices.Index([]string{"character", "word"}, strings.TrimSuffix(strings.ToLower(name), "s"))
	if index < 0 {
		return 0, fmt.Errorf("unknown unit %q: choose character or word", name)
	}
	return Unit(index), nil
}

// appendTokens appends the tokens of text[offset:], which is valid UTF-8.
func (u Unit) appendTokens(dst []Span, text []byte, offset int) []Span {
	if u == WordUnit {
		return appendWords(dst, text, offset)
	}
	return appendCharacters(dst, text, offset)
}

// A byteClass is the part that a byte has in the word boundary rules.
type byteClass uint8

const (
	nonASCIIByte byteClass = iota
	wordByte               // a letter, a digit or an underscore; no boundary lies between two of them
	infixByte              // may join two letters or two digits
	symbolByte
	spaceByte
)

var byteClasses = func() (classes [256]byteClass) {
	for c := range rune(utf8.RuneSelf) {
		switch {
		case unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_':
			classes[c] = wordByte
		case c == '.' || c == ',' || c == ':' || c == ';' || c == '\'':
			classes[c] = infixByte
		case unicode.IsSpace(c):
			classes[c] = spaceByte
		default:
			classes[c] = symbolByte
		}
	}
	return classes
}()

func getByteClass(text []byte, offset int) byteClass {
	if offset < len(text) {
		return byteClasses[text[offset]]
	}
	return spaceByte
}

// appendWords is appendTokens for WordUnit. It consults the Unicode tables only
// where ASCII classes, or two Han characters, do not decide a boundary.
func appendWords(dst []Span, text []byte, offset int) []Span {
	for offset < len(text) {
		end, isBoundary := offset+1, false
		switch byteClasses[text[offset]] {
		case spaceByte:
			offset++
			continue
		case wordByte:
			end = skipLetters(text, end)
			if end < len(text) && text[end] == ' ' {
				dst = append(dst, newSpan(offset, end))
				offset = end + 1
				continue
			}
			for end < len(text) && byteClasses[text[end]] == wordByte {
				end++
			}
			next := getByteClass(text, end)
			isBoundary = next > infixByte || next == infixByte && getByteClass(text, end+1) >= infixByte
		case nonASCIIByte:
			r, size := utf8.DecodeRune(text[offset:])
			if unicode.IsSpace(r) {
				offset += size
				continue
			}
			end = offset + size
			isBoundary = isHanLeadByte(text[offset]) && end < len(text) && isHanLeadByte(text[end])
		default:
			isBoundary = getByteClass(text, end) != nonASCIIByte
		}
		if !isBoundary {
			size, _, _ := words.SplitFunc(text[offset:], true)
			end = offset + size
		}
		dst = append(dst, newSpan(offset, end))
		offset = end
	}
	return dst
}
