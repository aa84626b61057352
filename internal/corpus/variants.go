package corpus

import (
	"bytes"
	"sort"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// A variantCode is a character that the input represents by other bytes than
// the encoder would. Big5 and Shift-JIS have two codes for many characters.
type variantCode struct {
	decoded Span   // in Batch.Text
	code    []byte // in Batch.undecoded
}

// decode converts b.Text from a stateless encoding to UTF-8, and records its variant codes.
// Invalid bytes become U+FFFD.
func (b *Batch) decode(e Encoding) {
	b.undecoded, b.Text = b.Text, b.undecoded[:0]
	b.Text, _, _ = transform.Append(e.codec.NewDecoder(), b.Text, b.undecoded) // decoders do not fail
	encoder := e.codec.NewEncoder()
	b.scratch, _, _ = transform.Append(encoder, b.scratch[:0], b.Text) // a failure leaves a prefix, which differs
	if !bytes.Equal(b.scratch, b.undecoded) {
		b.findVariantCodes(e.codec.NewDecoder(), encoder)
		b.source.hasVariantCodes.Store(true)
	}
}

// findVariantCodes decodes and re-encodes one character at a time.
func (b *Batch) findVariantCodes(decoder *encoding.Decoder, encoder *encoding.Encoder) {
	var decoded, encoded [4 * utf8.UTFMax]byte
	for offset, rest := 0, b.undecoded; len(rest) > 0; {
		if rest[0] < utf8.RuneSelf {
			offset++
			rest = rest[1:]
			continue
		}
		// The smallest destination that makes progress holds exactly one code's text.
		_, capacity := utf8.DecodeRune(b.Text[offset:])
		textSize, codeSize := 0, 0
		for ; codeSize == 0; capacity++ {
			textSize, codeSize, _ = decoder.Transform(decoded[:capacity], rest, true)
		}
		encodedSize, _, _ := encoder.Transform(encoded[:], decoded[:textSize], true)
		if code := rest[:codeSize]; !bytes.Equal(encoded[:encodedSize], code) {
			b.variantCodes = append(b.variantCodes, variantCode{newSpan(offset, offset+textSize), code})
		}
		offset += textSize
		rest = rest[codeSize:]
	}
}

// HasVariantCodes reports whether [Batch.AppendEcho] may differ from the text of a span.
func (b *Batch) HasVariantCodes() bool { return b.variantCodes != nil }

// AppendEcho appends the text of a span to output that [Encoding.AppendEncoded]
// will convert to the input's encoding. The result is then the input's own bytes.
func (b *Batch) AppendEcho(dst []byte, s Span) []byte {
	if b.variantCodes != nil {
		return b.appendEscaped(dst, s)
	}
	return append(dst, b.Text[s.Start:s.End]...)
}

// appendEscaped appends the text of a span, with escaped bytes for its variant codes.
func (b *Batch) appendEscaped(dst []byte, s Span) []byte {
	first := sort.Search(len(b.variantCodes), func(i int) bool { return b.variantCodes[i].decoded.Start >= s.Start })
	for _, variant := range b.variantCodes[first:] {
		if variant.decoded.End > s.End {
			break
		}
		dst = append(dst, b.Text[s.Start:variant.decoded.Start]...)
		for _, c := range variant.code {
			dst = appendEscapedByte(dst, c)
		}
		s.Start = variant.decoded.End
	}
	return append(dst, b.Bytes(s)...)
}

// EncodeCells fills dst with the rows of b in a stateless encoding, for a model
// whose templates operate on those bytes. Text that was read in that encoding keeps
// its bytes, and a character that the encoding lacks becomes its substitute byte.
func (b *Batch) EncodeCells(dst *Batch, e Encoding) {
	dst.Reset()
	dst.Rows = append(dst.Rows[:0], b.Rows...)
	dst.Sentences = append(dst.Sentences[:0], b.Sentences...)
	appendCell := b.AppendEcho
	if b.source == nil || b.source.Encoding.name != e.name {
		appendCell = func(text []byte, s Span) []byte { return append(text, b.Bytes(s)...) }
	}
	encoder := encoding.ReplaceUnsupported(e.codec.NewEncoder())
	for _, cell := range b.Cells {
		start := len(dst.Text)
		dst.scratch = appendCell(dst.scratch[:0], cell)
		dst.Text, _ = e.appendEncodedWith(encoder, dst.Text, dst.scratch) // this encoder does not fail
		dst.Cells = append(dst.Cells, newSpan(start, len(dst.Text)))
	}
}
