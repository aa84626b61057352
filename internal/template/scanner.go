package template

import (
	"strconv"
	"strings"
)

// A scanner reads one line. It records only the first error, so the parsing functions need no error checks.
type scanner struct {
	Line
	position int
	err      error
}

func (s *scanner) failAt(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = s.errorAt(offset, format, args...)
	}
}

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.position == len(s.Text) {
		return 0
	}
	return s.Text[s.position]
}

func (s *scanner) nextByte() byte {
	c := s.peek()
	s.position = min(s.position+1, len(s.Text))
	return c
}

// consume advances past text if it is next, and reports whether it was.
func (s *scanner) consume(text string) bool {
	found := strings.HasPrefix(s.Text[s.position:], text)
	if found {
		s.position += len(text)
	}
	return found
}

func (s *scanner) skipBlanks() {
	for s.consume(" ") || s.consume("\t") {
	}
}

// consumeToken skips blanks and then calls consume.
func (s *scanner) consumeToken(text string) bool {
	s.skipBlanks()
	return s.consume(text)
}

func (s *scanner) expect(text string) {
	if !s.consumeToken(text) {
		s.failAt(s.position, "expected %q", text)
	}
}

// wordDelimiters are the characters that end a name or a number.
const wordDelimiters = " \t,.|[]()\"%"

// scanWord returns the next name or number and its byte offset.
func (s *scanner) scanWord() (string, int) {
	s.skipBlanks()
	start := s.position
	for s.position < len(s.Text) && !strings.ContainsRune(wordDelimiters, rune(s.peek())) {
		s.position++
	}
	return s.Text[start:s.position], start
}

func (s *scanner) scanInteger(description string, minimum, maximum int) int {
	return s.scanIntegerInBase(10, description, minimum, maximum)
}

func (s *scanner) scanIntegerInBase(base int, description string, minimum, maximum int) int {
	word, start := s.scanWord()
	n, err := strconv.ParseInt(word, base, 32)
	if err != nil || int(n) < minimum || int(n) > maximum {
		s.failAt(start, "expected %s: an integer from %d to %d", description, minimum, maximum)
		return minimum
	}
	return int(n)
}

// scanQuoted returns the text between double quotes, with escapes unprocessed, and its byte offset. \" does not end it.
func (s *scanner) scanQuoted() (string, int) {
	s.expect(`"`)
	start := s.position
	for s.position < len(s.Text) {
		switch s.nextByte() {
		case '"':
			return s.Text[start : s.position-1], start
		case '\\':
			s.nextByte()
		}
	}
	s.failAt(start-1, "the string has no closing quote")
	return "", start
}
