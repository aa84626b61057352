package codec

import (
	"bytes"
	"math"
	"strconv"
)

// ErrMissingLineEnd is the error for a text model that may end within its last weight.
var ErrMissingLineEnd = NewCorruptError("the last weight has no line end, so it may be truncated")

// A LineReader iterates over the lines of a text model.
type LineReader struct {
	Rest       []byte // the unread text
	lineNumber int    // of the line last read
	// padding is the blanks and CRs that end the first line, and so were added to every line. Any others are part
	// of their line, as in the features of a CRF++ model whose template file had them.
	padding           []byte
	LacksFinalLineEnd bool // the last line has no line end
}

// NewLineReader reads all of src.
func NewLineReader(src Source) (*LineReader, error) {
	text, err := src.ReadIfUnmodified(0, src.Size)
	text = bytes.TrimPrefix(text, []byte(ByteOrderMark))
	first, _, _ := bytes.Cut(text, []byte("\n"))
	padding := first[len(bytes.TrimRight(first, " \t\r")):]
	return &LineReader{Rest: text, padding: padding, LacksFinalLineEnd: !bytes.HasSuffix(text, []byte("\n"))}, err
}

// ReadLine returns the next line, which is empty at the end of the file.
func (l *LineReader) ReadLine() []byte {
	line := l.Rest
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line, l.Rest = line[:end], line[end+1:]
	} else {
		l.Rest = nil
	}
	l.lineNumber++
	for i := len(l.padding) - 1; i >= 0; i-- {
		line = bytes.TrimSuffix(line, l.padding[i:i+1])
	}
	return line
}

// AddLineNumber wraps err with the number of the line last read.
func (l *LineReader) AddLineNumber(err error) error { return lineError{l.lineNumber, err} }

// NewSyntaxError returns the error for the line last read, which is found and not what was expected.
func (l *LineReader) NewSyntaxError(expected string, found []byte) error {
	if len(found) == 0 && len(l.Rest) == 0 {
		return l.AddLineNumber(ErrTruncated)
	}
	return l.AddLineNumber(NewCorruptError("expected %s, found %.60q", expected, found))
}

// CheckEnd checks that only blank lines are left.
func (l *LineReader) CheckEnd() error {
	for len(l.Rest) > 0 {
		if line := bytes.TrimSpace(l.ReadLine()); len(line) > 0 {
			return l.NewSyntaxError("the end of the file", line)
		}
	}
	return nil
}

// ParseCount returns the non-negative integer in text, or -1.
func ParseCount(text []byte) int64 {
	n, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	if err != nil || n < 0 {
		return -1
	}
	return n
}

// ParseWeight rounds twice, to a double and then to a float, as CRF++ does.
func ParseWeight(text []byte) (float32, bool) {
	w, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return float32(w), err == nil && math.Abs(w) <= math.MaxFloat32
}

// ByteOrderMark may precede a text model.
const ByteOrderMark = "\ufeff"

// MatchTextPrefix returns the Codec.Matches of a text format whose files start with tag.
func MatchTextPrefix(tag string) func(prefix []byte) bool {
	return func(prefix []byte) bool {
		return bytes.HasPrefix(bytes.TrimPrefix(prefix, []byte(ByteOrderMark)), []byte(tag))
	}
}
