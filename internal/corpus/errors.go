package corpus

import (
	"fmt"
	"sort"

	"example.com/crfkit/internal/option"
)

// An Error is an error at a line of a file.
type Error struct {
	File string
	Line int
	Err  error

	// IsRecordNumber says that Line counts the records of a JSON array, and not lines.
	IsRecordNumber bool
}

func (e *Error) Error() string {
	if e.IsRecordNumber {
		return fmt.Sprintf("%s: record %d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// A TokenError is an error at a token of a batch that was filled from memory. Its indexes start at 0.
type TokenError struct {
	Sentence, Token int
	Err             error
}

func (e *TokenError) Error() string {
	return fmt.Sprintf("sentence %d, token %d: %v", e.Sentence+1, e.Token+1, e.Err)
}

func (e *TokenError) Unwrap() error { return e.Err }

// Errorf returns an error prefixed with a token's file and line, or with its sentence and index.
func (b *Batch) Errorf(token int, format string, args ...any) error {
	cause := option.Errorf(format, args...)
	s := sort.Search(b.Len(), func(s int) bool { return int(b.Sentences[s+1]) > token })
	switch {
	case b.source == nil:
		return &TokenError{b.FirstSentence + s, token - int(b.Sentences[s]), cause}
	case b.format == JSONL: // an unescaped token lies after the input
		return b.newErrorAt(int(b.Lines[s].Start), cause)
	}
	return b.newErrorAt(int(b.TokenSpan(token).Start), cause)
}

func (b *Batch) newErrorAt(offset int, cause error) error {
	return b.source.newError(b.firstLineNumber+countLines(b.Text[:offset]), cause)
}
