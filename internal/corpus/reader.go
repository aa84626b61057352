package corpus

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/transform"

	"example.com/crfkit/internal/option"
)

// A source is the state that all batches of one file share.
type source struct {
	Options
	properties    formatProperties // of Options.Format
	name          string
	rules         textRules
	hasWordTokens atomic.Bool // some token was not a single character

	decodesBatches  bool        // batches are read as bytes, and decoded by Parse
	hasVariantCodes atomic.Bool // some batch had a variantCode

	hasSplitRecords    bool // the text comes from a recordSplitter
	skippedRecordCount atomic.Int64
	unalignedMutex     sync.Mutex // guards the two fields below
	unalignedSpanCount int
	firstUnalignedLine int
}

func (s *source) newError(lineNumber int, cause error) error {
	return &Error{File: s.name, Line: lineNumber, Err: cause, IsRecordNumber: s.hasSplitRecords}
}

// A Reader splits a file into batches of complete sentences.
type Reader struct {
	source          source
	file            io.Reader
	text            io.Reader // nil until the first Next
	isRegularFile   bool      // reads never block on a writer
	pending         []byte    // the incomplete sentence or document after the last batch
	lineNumber      int       // the number of the first line of pending
	layout          rowLayout // of the file's rows, if they are columns
	validator       charsetValidator
	hasReadSentence bool  // a sentence has been read
	isInDocument    bool  // a document marker has been read
	err             error // the error to return once pending is consumed
}

// NewReader returns a reader of r, which is called name in errors. It reads
// nothing before the first call of Next.
func NewReader(r io.Reader, name string, o Options) (*Reader, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.BatchBytes = min(cmp.Or(o.BatchBytes, defaultBatchBytes), MaxLineBytes)
	reader := &Reader{source: source{Options: o, properties: o.Format.getProperties(), name: name}, file: r, lineNumber: 1}
	if f, ok := r.(fs.File); ok {
		info, err := f.Stat()
		reader.isRegularFile = err == nil && info.Mode().IsRegular()
	}
	return reader, nil
}

// HasCharacterTokens reports whether every token of the labelled batches parsed so far
// was a single character. It is the value of [Options.Characters] for a model
// trained on them.
func (r *Reader) HasCharacterTokens() bool {
	return r.source.Labelled && !r.source.hasWordTokens.Load()
}

// Next fills b with the text of the next sentences, for [Batch.Parse]. It
// never blocks on input while it has a complete sentence, and returns io.EOF
// after the last one.
func (r *Reader) Next(b *Batch) error {
	b.Reset()
	if r.text == nil && r.err == nil {
		r.openStream()
	}
	b.continuesDocument = r.isInDocument
	text, end := append(b.Text, r.pending...), 0
	var lineErr error
	switch {
	case r.source.IsolatesSentences:
		text, end, lineErr = r.readOneSentence(text)
	case r.source.KeepsDocuments:
		text, end = r.readDocuments(text)
	default:
		text, end = r.readSentences(text, 0)
	}
	if end == 0 {
		b.Text = text[:0]
		r.pending = nil
		return r.err
	}
	r.pending = append(r.pending[:0], text[end:]...)
	b.Text = text[:end]
	b.source = &r.source
	b.firstLineNumber = r.lineNumber
	b.needsParsing = true
	r.lineNumber += countLines(b.Text)
	if !r.hasReadSentence {
		content := bytes.TrimLeft(b.Text, " \t\r\n")
		b.hasFirstSentence = len(content) > 0
		r.hasReadSentence = b.hasFirstSentence
		if r.source.properties.columnCount == inferredColumnCount {
			r.layout = inferFileLayout(b.Text[findLineStart(b.Text, end-len(content)):], r.source.getMinWidth())
		}
	}
	b.format = r.source.Format
	b.unit = r.source.Unit
	b.layout = r.layout
	r.validateCharset(b)
	b.readErr = cmp.Or(lineErr, b.readErr)
	return nil
}

// validateCharset classifies the file while its charset is unknown, and records the result in b.
// It runs in Next and not in Parse, because it depends on the order of batches.
func (r *Reader) validateCharset(b *Batch) {
	rules := r.source.rules
	if !rules.isRaw && !r.source.decodesBatches {
		b.readErrOffset, b.readErr = r.validator.validate(b.Text, rules.requiresUTF8 || rules.decodedFrom != "", r.source.ExpectedCharset)
	}
	b.isUnicode = !rules.isRaw && r.validator.charset != LegacyCharset
}

// Charset returns the charset of the text read so far, after decoding. It is the
// [Options.ExpectedCharset] for files that a model trained on this one will tag.
func (r *Reader) Charset() Charset {
	if r.source.decodesBatches {
		return UTF8Charset
	}
	return r.validator.charset
}

// HasVariantCodes reports whether encoding the batches parsed so far would not restore the file's bytes.
func (r *Reader) HasVariantCodes() bool { return r.source.hasVariantCodes.Load() }

func (r *Reader) openStream() {
	s, err := openStream(r.file, r.source.Encoding)
	if err != nil {
		r.err = newReadError(r.source.name, err)
	}
	s.rules.requiresUTF8 = s.rules.requiresUTF8 || r.source.RequireUTF8 || !r.source.properties.allowsLegacyBytes
	s.rules.allowsCRInGap = r.source.properties.allowsCRInGap
	r.text = s.reader
	if r.source.Format == JSONL && err == nil {
		if s.needsDecoding { // a trail byte may equal a bracket or a backslash
			r.text = transform.NewReader(r.text, r.source.Encoding.codec.NewDecoder())
			s.needsDecoding = false
		}
		in := bufio.NewReader(r.text)
		r.text = in
		r.source.hasSplitRecords = needsRecordSplitter(in, !r.source.IsolatesSentences) // a lone brace may be one invalid request
		if r.source.hasSplitRecords {
			r.text = newRecordSplitter(in)
		}
	}
	r.source.rules = s.rules
	r.source.decodesBatches = s.needsDecoding
}

// readSentences extends text until text[start:], which contains no complete sentence, does.
// It returns the end of the last complete one, or 0 if the input ends first.
func (r *Reader) readSentences(text []byte, start int) (_ []byte, end int) {
	lineCount, lineOffset := countLines(text[start:]), findLineStart(text, len(text))
	for r.err == nil {
		previousLength := len(text)
		text = r.appendInput(text)
		added := text[previousLength:]
		if previousLength+len(getFirstLine(added))-lineOffset > MaxLineBytes {
			r.setLimitError(text, lineOffset, fmt.Errorf("the line is longer than the limit of %d MiB", MaxLineBytes>>20))
			return text, 0
		}
		if end := r.findLastSentenceEnd(text, previousLength); end > 0 {
			return text, end
		}
		if n := countLines(added); n > 0 {
			lineCount += n
			lineOffset = findLineStart(text, len(text))
		}
		if lineCount > MaxSentenceRows || len(text)-start > MaxSentenceBytes {
			r.setLimitError(text, start, option.Errorf("the sentence is longer than the limit of %d rows or %d MiB; a blank line ends a sentence, and %s reads one sentence a line",
				MaxSentenceRows, MaxSentenceBytes>>20, option.InputFormat))
		}
	}
	if r.err != io.EOF || len(text) == start {
		return text, 0
	}
	text = r.source.properties.delimiter.appendTerminator(text)
	return text, len(text)
}

// appendInput appends up to BatchBytes to text. Unless the input is a regular file, it makes only one Read call.
func (r *Reader) appendInput(text []byte) []byte {
	size := r.source.BatchBytes
	if cap(text)-len(text) < size {
		text = slices.Grow(text, max(size+size/8, len(text)))
	}
	for limit := len(text) + size; len(text) < limit && r.err == nil; {
		n, err := r.text.Read(text[len(text):limit])
		text = text[:len(text)+n]
		r.err = err
		if err != nil && err != io.EOF {
			r.err = newReadError(r.source.name, err)
		}
		if !r.isRegularFile {
			break
		}
	}
	return text
}

// setLimitError sets r.err to cause, located at offset in text. An invalid byte in
// the text takes precedence, because it is the more likely reason for the excess.
func (r *Reader) setLimitError(text []byte, offset int, cause error) {
	prefix := text[:findLineStart(text, offset)+MaxLineBytes/2]
	rules := r.source.rules
	rules.requiresUTF8 = false // prefix may end inside a character
	rules.decodedFrom = ""     // prefix may not be decoded yet
	if invalidOffset, validationErr := rules.findInvalidByte(prefix); validationErr != nil {
		offset, cause = invalidOffset, validationErr
	}
	r.err = r.source.newError(r.lineNumber+countLines(text[:offset]), cause)
}

// findLastSentenceEnd returns the offset just past the last line feed in
// text[from:] that ends a sentence, or 0.
func (r *Reader) findLastSentenceEnd(text []byte, from int) int {
	for end := len(text); ; {
		i := findLineStart(text[from:], end-from) - 1
		if i < 0 {
			return 0
		}
		end = from + i
		if r.source.properties.delimiter.endsSentence(text[:end]) {
			return end + 1
		}
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

// getFirstLine returns text up to its first line feed.
func getFirstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return line
}
