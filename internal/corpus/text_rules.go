package corpus

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"example.com/crfkit/internal/option"
)

// textRules are the constraints on the bytes of a stream.
type textRules struct {
	decodedFrom   string // the encoding whose decoder replaces invalid bytes by U+FFFD, if any
	requiresUTF8  bool   // the text must be valid UTF-8
	isRaw         bool   // neither NUL bytes nor the encoding are checked
	allowsCRInGap bool   // a CR may precede a space or tab, as after paste(1) on CRLF files
}

// findInvalidByte returns the offset and the cause of the first byte that violates
// the rules, or len(text) and nil.
func (t textRules) findInvalidByte(text []byte) (int, error) {
	var cause error
	if i := bytes.IndexByte(text, 0); i >= 0 && !t.isRaw {
		text, cause = text[:i], option.Errorf("NUL byte: this is a binary file, UTF-32, or UTF-16 that needs %s or utf-16be", option.Encoding.With("utf-16le"))
	}
	if t.decodedFrom != "" {
		if i := bytes.Index(text, []byte(string(utf8.RuneError))); i >= 0 {
			text, cause = text[:i], option.Errorf("the line has a code that the %s decoder cannot map: it is invalid, or a user-defined or recent character; check %s", t.decodedFrom, option.Encoding)
		}
	} else if t.requiresUTF8 && !t.isRaw && !utf8.Valid(text) {
		text, cause = text[:findInvalidUTF8(text)], ErrNotUTF8
	}
	if i := findLoneCR(text, t.allowsCRInGap); i >= 0 {
		return i, errLoneCR
	}
	return len(text), cause
}

var errLoneCR = errors.New("carriage return (CR) inside the line; lines must end in LF or CRLF, not in CR alone")

// findLoneCR returns the offset of the first run of CRs that does not end a line, or -1.
// With allowsGap, a run that a space or tab follows is valid too.
func findLoneCR(text []byte, allowsGap bool) int {
	for offset := 0; ; {
		i := bytes.IndexByte(text[offset:], '\r')
		if i < 0 {
			return -1
		}
		runStart := offset + i
		for offset = runStart; offset < len(text) && isBlank(text[offset]); offset++ {
		}
		if offset < len(text) && text[offset] != '\n' && (!allowsGap || text[offset-1] == '\r') {
			return runStart
		}
	}
}

// findInvalidUTF8 returns the offset of the first byte that is not valid UTF-8, or len(text).
func findInvalidUTF8(text []byte) int {
	for offset := 0; ; {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}
