package corpus

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/bits"
)

// A recordSplitter rewrites a JSON array, or a sequence of indented objects, with one record a line. It changes
// only blanks, so the first line of an array keeps its opening bracket and each line its comma or closing bracket.
// It validates nothing, since it runs on one core and the lines are parsed on all.
type recordSplitter struct {
	in      io.Reader
	input   []byte
	output  []byte
	pending []byte // the end of output that has not been read
	err     error  // of in

	depth           int
	isInArray       bool   // the open top-level value is an array
	isInIndentation bool   // the input so far ends with blanks that are dropped
	stringParity    int    // 1 inside a string
	escapedMask     uint64 // 1 if a backslash precedes the next block
}

// needsRecordSplitter reports whether in starts with an array of objects or, if
// allowsIndentedObjects, with an object whose first line is only its brace.
func needsRecordSplitter(in *bufio.Reader, allowsIndentedObjects bool) bool {
	var opening byte
	for size := 1; ; size++ {
		head, err := in.Peek(size)
		if err != nil {
			return false
		}
		switch c := head[size-1]; {
		case isBlank(c) || c == '\n' && opening != '{':
		case opening == '{':
			return c == '\n'
		case opening == '[':
			return c == '{' || c == ']'
		case c == '[' || c == '{' && allowsIndentedObjects:
			opening = c
		default:
			return false
		}
	}
}

func newRecordSplitter(in io.Reader) *recordSplitter {
	return &recordSplitter{in: in, input: make([]byte, defaultBatchBytes), isInIndentation: true}
}

func (s *recordSplitter) Read(dst []byte) (size int, err error) {
	for len(s.pending) == 0 && s.err == nil {
		size, s.err = s.in.Read(s.input)
		s.output = s.appendLines(s.output[:0], s.input[:size])
		s.pending = s.output
	}
	size = copy(dst, s.pending)
	s.pending = s.pending[size:]
	switch {
	case size > 0:
		return size, nil
	case s.err == io.EOF && s.depth > 0:
		return 0, errors.New("the JSON is truncated: a bracket is not closed")
	}
	return 0, s.err
}

var (
	quoteBytes     = newByteSet(0, '"', '"')
	openingBytes   = newByteSet(0, '[', '{')
	closingBytes   = newByteSet(0, ']', '}')
	escapeBytes    = newByteSet('\r', '\\', '\\') // with tab and line feed
	separatorBytes = newByteSet('\r', '\\', ',')  // the same, and the comma
)

// appendLines appends the rewritten form of the next bytes of the input.
func (s *recordSplitter) appendLines(dst, input []byte) []byte {
	copied := 0 // the offset in input up to which dst is complete
	if s.isInIndentation {
		copied = s.skipIndentation(input, 0)
	}
	var padded [blockBytes]byte
	for base := 0; base < len(input); base += blockBytes {
		block, blockSize := getBlock(input[base:], &padded), min(blockBytes, len(input)-base)
		quotes := computeMask(block, quoteBytes) &^ s.escapedMask
		closings, others := computeMask(block, closingBytes), separatorBytes
		if s.depth-bits.OnesCount64(closings) > 1 { // the block cannot leave the record, so no comma ends a line
			others = escapeBytes
		}
		delimiters := (computeMask(block, openingBytes) | closings | computeMask(block, others)) &^ s.escapedMask
		s.escapedMask = 0
		for ; delimiters != 0; delimiters &= delimiters - 1 {
			index := bits.TrailingZeros64(delimiters)
			c, offset := block[index%blockBytes], base+index
			isInString := (s.stringParity+bits.OnesCount64(quotes&(1<<index-1)))&1 != 0
			switch {
			case c == '\\' && index == blockSize-1:
				s.escapedMask = 1
			case c == '\\':
				quotes &^= 2 << index
				delimiters &^= 2 << index
			case offset < copied || isInString && c != '\n':
			case c == '\n' || c == '\r' || c == '\t':
				if isInString { // invalid; a line feed would split the record, and a space would hide the error
					dst = append(append(dst, input[copied:offset]...), '\v')
					copied = offset + 1
					continue
				}
				dst = append(append(dst, input[copied:offset]...), ' ')
				copied = s.skipIndentation(input, offset)
			case s.updateDepth(c):
				dst = append(append(dst, input[copied:offset+1]...), '\n')
				copied = s.skipIndentation(input, offset+1)
			}
		}
		s.stringParity = (s.stringParity + bits.OnesCount64(quotes)) & 1
	}
	return append(dst, input[copied:]...)
}

func (s *recordSplitter) skipIndentation(input []byte, offset int) int {
	for offset < len(input) && (isBlank(input[offset]) || input[offset] == '\n') {
		offset++
	}
	s.isInIndentation = offset == len(input)
	return offset
}

// updateDepth takes a delimiter outside strings, and reports whether it ends a line.
func (s *recordSplitter) updateDepth(c byte) (endsLine bool) {
	switch c {
	case '[', '{':
		if s.depth == 0 {
			s.isInArray = c == '['
		}
		s.depth++
	case ']', '}':
		s.depth--
		return s.depth == 0
	case ',':
		return s.depth == 1 && s.isInArray
	}
	return false
}

// FindArrayPunctuation returns the bracket before, and the comma or bracket after, the only record of a batch
// that was read under [Options.IsolatesSentences]. The record may be invalid. Both are empty outside a JSON array.
func (b *Batch) FindArrayPunctuation() (prefix, suffix []byte) {
	line := getFirstLine(b.Text)
	if !b.source.hasSplitRecords || len(line) == 0 {
		return nil, nil
	}
	if b.hasFirstSentence && line[0] == '[' {
		prefix = line[:1]
	}
	if bytes.ContainsAny(line[len(line)-1:], ",]") {
		suffix = line[len(line)-1:]
	}
	return prefix, suffix
}
