package corpus

import (
	"bytes"
	"encoding/binary"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"strconv"
)

// A jsonCursor reads the JSON of one line of a batch, and gives strings as spans of the batch's text.
// It reads punctuation, plain strings and small integers itself, which is several times faster than
// a jsontext.Decoder, and leaves all other values to that.
//
// After the first error, every method returns a zero value and every loop ends.
type jsonCursor struct {
	batch  *Batch
	text   []byte // a prefix of the batch's text that ends with the line
	offset int
	err    error

	decoder jsontext.Decoder
	buffer  bytes.Buffer // the decoder's input
}

// LenientJSON has the options under which the reader accepts a record.
var LenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (c *jsonCursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.offset = len(c.text)
}

func (c *jsonCursor) failExpecting(expected string) {
	if c.peek() == 0 {
		c.fail(fmt.Errorf("invalid JSON: expected %s, found the end of the line; a record must be on one line", expected))
	} else {
		c.fail(fmt.Errorf("invalid JSON: expected %s, found %.20q", expected, c.getExcerpt()))
	}
}

// getExcerpt returns the start of the unread text. Formatting all of it would copy the line for each error of tryRead.
func (c *jsonCursor) getExcerpt() []byte { return c.text[c.offset:min(c.offset+80, len(c.text))] }

// peek skips blanks, and returns the next byte, or 0 at the end.
func (c *jsonCursor) peek() byte {
	for ; c.offset < len(c.text); c.offset++ {
		if next := c.text[c.offset]; next > ' ' || !isBlank(next) {
			return next
		}
	}
	return 0
}

// accept consumes the next byte if it is expected.
func (c *jsonCursor) accept(expected byte) bool {
	if c.peek() != expected {
		return false
	}
	c.offset++
	return true
}

func (c *jsonCursor) expect(expected byte) {
	if !c.accept(expected) {
		c.failExpecting(strconv.QuoteRune(rune(expected)))
	}
}

// hasItem consumes the punctuation before the item at index of an array or object, or its closing bracket.
func (c *jsonCursor) hasItem(index int, opening, closing byte) bool {
	if index == 0 {
		c.expect(opening)
	} else if c.accept(',') {
		return true
	}
	if c.accept(closing) {
		return false
	}
	if index > 0 {
		c.failExpecting("a comma or a closing bracket")
	}
	return c.err == nil
}

// readElements yields the indexes of an array. The loop's body must read or skip each element.
func (c *jsonCursor) readElements() iter.Seq[int] {
	return func(yield func(int) bool) {
		for index := 0; c.hasItem(index, '[', ']') && yield(index); index++ {
		}
	}
}

// readMembers yields the keys of an object. The loop's body must read or skip each value.
func (c *jsonCursor) readMembers() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for index := 0; c.hasItem(index, '{', '}') && yield(c.readKey()); index++ {
		}
	}
}

func (c *jsonCursor) readKey() []byte {
	if c.peek() == '"' {
		text, start := c.text, c.offset+1
		if end := findStringDelimiter(text, start); end+1 < len(text) && text[end] == '"' && text[end+1] == ':' {
			c.offset = end + 2
			return text[start:end]
		}
	}
	key := c.readString()
	c.expect(':')
	return c.batch.Bytes(key)
}

// readString returns the content of a string. If it has escapes, that is appended to the batch's text.
func (c *jsonCursor) readString() Span {
	if next := c.peek(); next == 0 {
		c.failExpecting("a string")
		return Span{}
	} else if next != '"' { // the value may be valid JSON of another type
		c.fail(fmt.Errorf("expected a JSON string, found %.20q", c.getExcerpt()))
		return Span{}
	}
	start := c.offset + 1
	end := findStringDelimiter(c.text, start)
	if end < len(c.text) && c.text[end] == '"' {
		c.offset = end + 1
		return newSpan(start, end)
	}
	return c.unescapeString(end)
}

// unescapeString is readString for a string whose first backslash or control byte is at offset.
func (c *jsonCursor) unescapeString(offset int) Span {
	for offset+1 < len(c.text) && c.text[offset] == '\\' {
		offset = findStringDelimiter(c.text, offset+2)
	}
	b, start, end := c.batch, len(c.batch.Text), min(offset+1, len(c.text))
	var err error
	if b.Text, err = jsontext.AppendUnquote(b.Text, c.text[c.offset:end]); err == nil {
		c.offset = end
	} else {
		c.decodeValue() // accepts a lone surrogate, which has become U+FFFD, and describes any other error
	}
	return newSpan(start, len(b.Text))
}

// readStrings appends the elements of an array to dst. If one is not a string, it skips the array and returns false.
func (c *jsonCursor) readStrings(dst []Span) (_ []Span, areStrings bool) {
	start := c.offset
	for range c.readElements() {
		if c.peek() != '"' {
			c.rewind(start)
			c.skipValue()
			return dst, false
		}
		dst = append(dst, c.readString())
	}
	return dst, true
}

// readInteger returns a non-negative integer. It may be written as 3.0, as data frames export it.
func (c *jsonCursor) readInteger() int {
	if value, size := parseShortInteger(c.text, c.offset); size > 0 {
		c.offset += size
		return value
	}
	c.peek()
	value, digitCount := parseDigits(c.text[c.offset:])
	end := c.offset + digitCount
	if end+1 < len(c.text) && c.text[end] == '.' && c.text[end+1] == '0' {
		end += 2
	}
	if digitCount == 0 || digitCount > 1 && c.text[c.offset] == '0' || !c.endsValue(end) {
		c.fail(fmt.Errorf("expected an offset, which is an integer >= 0, found %.20q", c.getExcerpt()))
		return 0
	}
	c.offset = end
	return value
}

// parseShortInteger parses up to four digits at offset, if the value ends with them. Otherwise size is 0.
// It has no branch on the number of digits, which would be mispredicted.
func parseShortInteger(text []byte, offset int) (value, size int) {
	if offset+8 > len(text) {
		return 0, 0
	}
	word := binary.LittleEndian.Uint64(text[offset:])
	digits := word ^ lowBits*'0'
	size = bits.TrailingZeros64(^matchAtMost(digits, 9)&highBits|1<<39) / 8
	if next := byte(word >> (8 * size & 63)); !isValueEnd[next] || byte(digits) == 0 && size > 1 {
		return 0, 0
	}
	aligned := uint32(digits << ((32 - 8*size) & 63)) // one digit a byte, with leading zeros
	pairs := (aligned*10 + aligned>>8) & 0x00ff00ff
	return int(pairs&0xff*100 + pairs>>16), size
}

var isValueEnd = [256]bool{',': true, '}': true, ']': true, ' ': true, '\t': true, '\r': true}

func (c *jsonCursor) endsValue(offset int) bool {
	return offset == len(c.text) || isValueEnd[c.text[offset]]
}

// skipValue validates any value, and returns its span.
func (c *jsonCursor) skipValue() Span {
	first, start := c.peek(), c.offset
	if first == '"' {
		c.readString()
	} else if _, size := parseShortInteger(c.text, start); size > 0 {
		c.offset += size
	} else if (first == '[' || first == '{') && start+1 < len(c.text) && c.text[start+1] == first+2 { // [] or {}
		c.offset += 2
	} else if size := measureScalar(c.text[start:]); size > 0 && c.endsValue(start+size) {
		c.offset += size
	} else {
		c.decodeValue()
	}
	return newSpan(start, c.offset)
}

// measureScalar returns the size of the integer, true, false or null that text starts with, or 0.
func measureScalar(text []byte) (size int) {
	if len(text) > 1 && text[0] == '-' && text[1]-'1' < 9 {
		size++
	}
	for size < len(text) && text[size]-'0' <= 9 && (size == 0 || text[0] != '0') {
		size++
	}
	switch {
	case size > 0 || len(text) < len("false"):
		return size
	case string(text[:4]) == "true" || string(text[:4]) == "null":
		return 4
	case string(text[:5]) == "false":
		return 5
	}
	return 0
}

// readFlag skips any value, and reports whether it is true.
func (c *jsonCursor) readFlag() bool { return string(c.batch.Bytes(c.skipValue())) == "true" }

func (c *jsonCursor) decodeValue() jsontext.Value {
	c.buffer = *bytes.NewBuffer(c.text[c.offset:len(c.text):len(c.text)])
	c.decoder.Reset(&c.buffer, LenientJSON...)
	value, err := c.decoder.ReadValue()
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntaxErr.Err
	}
	switch err {
	case nil:
		c.offset += int(c.decoder.InputOffset())
	case io.EOF, io.ErrUnexpectedEOF:
		c.offset = len(c.text)
		c.failExpecting("more of a value")
	default:
		c.fail(fmt.Errorf("invalid JSON: %w", err))
	}
	return value
}

// rewind moves back to the offset of a value.
func (c *jsonCursor) rewind(offset int) {
	if c.err == nil {
		c.offset = offset
	}
}

// tryRead calls read for a value whose meaning is not known yet. If read fails, it skips
// the value and returns the error. The cursor then fails only if the value is invalid JSON.
func (c *jsonCursor) tryRead(read func()) error {
	if c.err != nil {
		return nil
	}
	start := c.offset
	read()
	err := c.err
	if err != nil {
		c.err = nil
		c.offset = start
		c.skipValue()
	}
	return err
}
