package corpus

import (
	"bytes"
	"errors"
)

// readOneSentence is readSentences for [Options.IsolatesSentences]. It returns the end of the first sentence. A line
// that is too long, and that is a whole sentence, is discarded: it becomes an empty line, with its error in lineErr.
func (r *Reader) readOneSentence(text []byte) (_ []byte, end int, lineErr error) {
	if end = r.findFirstSentenceEnd(text, 0); end > 0 {
		return text, end, nil
	}
	if text, end = r.readSentences(text, 0); end > 0 {
		return text, r.findFirstSentenceEnd(text, 0), nil
	}
	limitErr, isLimitErr := errors.AsType[*Error](r.err)
	if !isLimitErr || r.source.properties.delimiter != lineEndDelimiter || r.source.hasSplitRecords {
		return text, 0, nil
	}
	r.err = nil
	for r.err == nil && bytes.IndexByte(text, '\n') < 0 {
		text = r.appendInput(text[:0])
	}
	_, rest, _ := bytes.Cut(text, []byte{'\n'})
	return append([]byte{'\n'}, rest...), 1, limitErr.Err
}

// findFirstSentenceEnd returns the offset just past the first line feed in text[from:] that ends a sentence, or 0.
func (r *Reader) findFirstSentenceEnd(text []byte, from int) int {
	for end := from; ; end++ {
		end += len(getFirstLine(text[end:]))
		if end == len(text) {
			return 0
		}
		if r.source.properties.delimiter.endsSentence(text[:end]) {
			return end + 1
		}
	}
}
