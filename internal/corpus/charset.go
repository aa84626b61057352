package corpus

import (
	"encoding/binary"
	"unicode/utf8"

	"example.com/crfkit/internal/option"
)

// A Charset says whether non-ASCII text is valid UTF-8. It does not identify
// a legacy encoding.
type Charset uint8

// The charsets.
const (
	UnknownCharset Charset = iota // all ASCII, or inconclusive; compatible with any text
	UTF8Charset
	LegacyCharset // undecoded bytes, such as GBK or Latin-1
)

// ErrNotUTF8 is the cause of an Error at a line that had to be UTF-8.
var ErrNotUTF8 = option.Errorf("the line is not valid UTF-8; name its encoding with %s (gbk, big5, shift_jis, euc-jp, latin1, ...)", option.Encoding)

// ErrUnexpectedUTF8 is the cause of an Error at UTF-8 text for a model of undecoded legacy bytes.
var ErrUnexpectedUTF8 = option.Errorf("the text is Unicode, but the model's features are bytes in another encoding; "+
	"use that encoding for the text, or decode the model with %s %s", option.Convert, option.Encoding.With("NAME"))

// Legacy text can be valid UTF-8 by chance: 18% of common GBK characters are a
// valid two-byte sequence. Eight in succession have a probability of 1e-6.
// Longer sequences are far less likely, and have more weight.
const (
	minUTF8Evidence      = 8
	longSequenceEvidence = 4
)

// A charsetValidator classifies a text by its first non-ASCII characters.
type charsetValidator struct {
	charset  Charset // UnknownCharset until the evidence is conclusive
	evidence int     // the total weight of the valid multi-byte sequences so far
}

// validate consumes the next whole lines of the text. If they show that its
// charset conflicts with getExpected(), it returns the offset and the cause.
// isUnicode says that the text is known to be UTF-8. getExpected may be nil.
func (v *charsetValidator) validate(text []byte, isUnicode bool, getExpected func() Charset) (int, error) {
	if v.charset != UnknownCharset {
		return 0, nil
	}
	offset := v.classify(text, isUnicode)
	if v.charset == UnknownCharset || getExpected == nil {
		return 0, nil
	}
	switch expected := getExpected(); {
	case expected == UTF8Charset && v.charset == LegacyCharset:
		return offset, ErrNotUTF8
	case expected == LegacyCharset && v.charset == UTF8Charset:
		return offset, ErrUnexpectedUTF8
	}
	return 0, nil
}

// classify sets v.charset if text is conclusive, and returns the offset of the deciding character.
func (v *charsetValidator) classify(text []byte, isUnicode bool) int {
	for offset := skipASCII(text, 0); offset < len(text); {
		_, size := utf8.DecodeRune(text[offset:])
		switch size {
		case 1:
			v.charset = LegacyCharset
			return offset
		case 2:
			v.evidence++
		default:
			v.evidence += longSequenceEvidence
		}
		if isUnicode || v.evidence >= minUTF8Evidence {
			v.charset = UTF8Charset
			return offset
		}
		offset = skipASCII(text, offset+size)
	}
	return 0
}

// skipASCII returns the offset of the first non-ASCII byte in text[offset:], or len(text).
func skipASCII(text []byte, offset int) int {
	for ; offset+32 <= len(text); offset += 32 {
		block, order := (*[32]byte)(text[offset:]), binary.LittleEndian
		if (order.Uint64(block[:])|order.Uint64(block[8:])|order.Uint64(block[16:])|order.Uint64(block[24:]))&highBits != 0 {
			break
		}
	}
	for offset < len(text) && text[offset] < utf8.RuneSelf {
		offset++
	}
	return offset
}

// CheckCharset applies [Options.ExpectedCharset] to a batch that was filled from memory.
// The error wraps ErrNotUTF8 or ErrUnexpectedUTF8.
func (b *Batch) CheckCharset(getExpected func() Charset) error {
	var validator charsetValidator
	for token := 0; token < b.TokenCount() && validator.charset == UnknownCharset; token++ {
		for _, cell := range b.Cells[b.Rows[token]:b.Rows[token+1]] {
			if _, err := validator.validate(b.Bytes(cell), b.format == Text, getExpected); err != nil {
				return b.Errorf(token, "%w", err)
			}
		}
	}
	return nil
}
