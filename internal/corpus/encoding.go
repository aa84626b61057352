package corpus

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// An Encoding is a character encoding. The zero Encoding passes bytes
// through, unless a byte order mark indicates UTF-8 or UTF-16.
type Encoding struct {
	name  string
	codec encoding.Encoding // nil when the bytes need no conversion
}

const (
	rawName  = "raw"
	utf8Name = "utf-8"
)

// ParseEncoding returns the encoding with the given WHATWG label, such as
// "gbk". The name "raw" selects bytes that are neither converted nor
// checked, and "" for the zero Encoding.
func ParseEncoding(name string) (Encoding, error) {
	if name = strings.ToLower(name); name == "" || name == rawName {
		return Encoding{name: name}, nil
	}
	codec, err := htmlindex.Get(name)
	if err == nil {
		if canonical, _ := htmlindex.Name(codec); canonical == utf8Name {
			return Encoding{name: utf8Name}, nil
		} else if codec != encoding.Replacement {
			return Encoding{canonical, codec}, nil
		}
	}
	return Encoding{}, fmt.Errorf("unknown encoding %q: try utf-8, gbk, gb18030, big5, shift_jis, euc-jp, euc-kr, latin1, utf-16le or raw", name)
}

func (e Encoding) String() string { return e.name }

// MarshalText returns the encoding's name.
func (e Encoding) MarshalText() ([]byte, error) { return []byte(e.name), nil }

// UnmarshalText sets the encoding by its name.
func (e *Encoding) UnmarshalText(name []byte) (err error) {
	*e, err = ParseEncoding(string(name))
	return err
}

// IsRaw reports whether bytes pass through unchecked.
func (e Encoding) IsRaw() bool { return e.name == rawName }

// NeedsConversion reports whether text in this encoding differs from its UTF-8 form.
func (e Encoding) NeedsConversion() bool { return e.codec != nil }

// IsUTF16 reports whether the encoding is UTF-16, in either byte order.
func (e Encoding) IsUTF16() bool { return strings.HasPrefix(e.name, "utf-16") }

// IsStateless reports whether the encoding converts text, has no shift states,
// and uses the bytes of ASCII blanks and line ends for nothing else.
func (e Encoding) IsStateless() bool {
	return e.NeedsConversion() && !e.IsUTF16() && e.name != "iso-2022-jp"
}

// AppendEncoded appends UTF-8 text to dst in this encoding. For a stateless encoding
// it restores the bytes that [Batch.AppendEcho] escaped, and copies other bytes
// that are not UTF-8. It is safe for concurrent use.
func (e Encoding) AppendEncoded(dst, text []byte) ([]byte, error) {
	if e.codec == nil {
		return append(dst, text...), nil
	}
	return e.appendEncodedWith(e.codec.NewEncoder(), dst, text)
}

func (e Encoding) appendEncodedWith(encoder *encoding.Encoder, dst, text []byte) ([]byte, error) {
	hasRawBytes := e.IsStateless() && !utf8.Valid(text)
	for len(text) > 0 {
		end := len(text)
		if hasRawBytes {
			end = findInvalidUTF8(text)
		}
		if end == 0 {
			c, size := decodeEscapedByte(text)
			dst = append(dst, c)
			text = text[size:]
			continue
		}
		encoded, consumed, err := transform.Append(encoder, dst, text[:end])
		if err != nil {
			r, _ := utf8.DecodeRune(text[consumed:])
			return encoded, fmt.Errorf("%q cannot be written in %s", r, e.name)
		}
		dst, text = encoded, text[end:]
	}
	return dst, nil
}

// appendEscapedByte appends c as the lone surrogate U+DC00+c, which valid UTF-8
// cannot contain. Python's surrogateescape (PEP 383) uses the same representation.
func appendEscapedByte(dst []byte, c byte) []byte { return append(dst, 0xed, 0xb0|c>>6, 0x80|c&0x3f) }

// decodeEscapedByte returns the escaped byte that text starts with, or else its first byte, and the size consumed.
func decodeEscapedByte(text []byte) (c byte, size int) {
	if len(text) >= 3 && text[0] == 0xed && text[1]&^3 == 0xb0 {
		return text[1]<<6 | text[2]&0x3f, 3
	}
	return text[0], 1
}

// AppendDecoded appends text in this encoding to dst as UTF-8. It is safe for
// concurrent use.
func (e Encoding) AppendDecoded(dst, text []byte) ([]byte, error) {
	if e.codec == nil {
		return append(dst, text...), nil
	}
	out, _, err := transform.Append(e.codec.NewDecoder(), dst, text)
	if err != nil || bytes.ContainsRune(out[len(dst):], utf8.RuneError) {
		return dst, fmt.Errorf("%.80q has a code that the %s decoder cannot map", text, e.name)
	}
	return out, nil
}
