package corpus

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A Span is the bytes Text[Start:End] of a batch.
type Span struct{ Start, End uint32 }

func (s Span) isEmpty() bool { return s.Start == s.End }

// A Batch stores zero or more complete sentences in flat, reusable arrays. With
// labels, the label is the last cell of each row and all rows have one width.
// Attribute lists are the exception: their rows have any width, and always end with a label cell.
//
// Fill it with [Reader.Next] and then [Batch.Parse], or from memory with
// [Batch.Reset], [Batch.AddRow] and [Batch.EndSentence].
type Batch struct {
	Text      []byte
	Cells     []Span   // row by row
	Rows      []uint32 // [tokens+1] the first cell of each token
	Sentences []uint32 // [sentences+1] the first token of each sentence; an empty line is an empty sentence

	// Lines has each sentence's line without its line end, if the format is line-delimited. In CoNLL-U it
	// has all the input from the previous sentence to the end of this one's blank line.
	Lines []Span
	// Trailer is the input after the last sentence that output in the same format must keep.
	Trailer Span

	Records []Record // [sentences] in JSONL
	// TokenIDs has the index of each token among its record's tokens, some of which may be spaces.
	// It is valid in unlabelled input and under Options.ForcesSpans, for the sentences whose record HasTokens.
	TokenIDs       []uint32
	UnalignedSpans []UnalignedSpan // in labelled JSONL, unless Options.SplitsTokensAtSpans

	Values  []float32 // [cells] the value of each attribute, and 1 for a label; empty if all are 1
	Weights []float32 // [sentences] empty if all are 1

	// DocumentStarts holds the ascending indexes of the sentences that start a document.
	// A reader fills it only under [Options.KeepsDocuments]. See [Batch.Documents].
	DocumentStarts []uint32

	// FirstSentence is, in a batch that is filled from memory, the index of its first sentence among all of the caller's.
	FirstSentence int

	format            Format
	unit              Unit
	source            *source   // nil when filled from memory
	firstLineNumber   int       // the number of Text's first line in the file
	layout            rowLayout // of the file's rows, if they are columns
	hasFirstSentence  bool      // the batch contains the file's first sentence
	parseErr          error
	needsParsing      bool
	continuesDocument bool // the first sentence belongs to a document, even without a marker
	isUnicode         bool // Text is not known to be raw or legacy bytes

	readErr       error // what the reader found: an unexpected charset, or a discarded line
	readErrOffset int   // the offset in Text of the evidence for readErr

	input        []byte        // the decoded input, if the parser replaced Text
	undecoded    []byte        // the input's bytes, if Parse decoded them
	variantCodes []variantCode // in ascending order

	characters   []Span // scratch for one line
	scratch      []byte
	masks        []uint64    // [block] scratch for attribute lists
	cellValues   []cellValue // likewise
	recordParser *recordParser
}

// Len returns the number of sentences.
func (b *Batch) Len() int { return max(len(b.Sentences)-1, 0) }

// TokenCount returns the number of tokens.
func (b *Batch) TokenCount() int { return max(len(b.Rows)-1, 0) }

// Width returns the number of cells in a token's row.
func (b *Batch) Width(token int) int { return int(b.Rows[token+1] - b.Rows[token]) }

// Cell returns one cell of a token's row.
func (b *Batch) Cell(token, column int) []byte { return b.Bytes(b.Cells[int(b.Rows[token])+column]) }

// Label returns the last cell of a token's row.
func (b *Batch) Label(token int) []byte { return b.Bytes(b.Cells[b.Rows[token+1]-1]) }

// TokenSpan returns the span of the first cell of a token's row.
func (b *Batch) TokenSpan(token int) Span { return b.Cells[b.Rows[token]] }

// TokenText returns the text that stands for a token: its first cell, or the label field of an attribute list.
func (b *Batch) TokenText(token int) Span {
	if b.format == CRFsuite {
		return b.Cells[b.Rows[token+1]-1]
	}
	return b.TokenSpan(token)
}

// Bytes returns the text of a span.
func (b *Batch) Bytes(s Span) []byte { return b.Text[s.Start:s.End] }

// Format returns the format that the batch was read from.
func (b *Batch) Format() Format { return b.format }

// HasRawCharacters reports whether the tokens are the characters of raw text, in which a space separates words.
func (b *Batch) HasRawCharacters() bool {
	return (b.format == Text || b.format == JSONL) && b.unit == CharacterUnit
}

// FollowsSpace reports whether the input has any bytes between a token and
// the previous one. In raw text that is a space, and so a word boundary.
func (b *Batch) FollowsSpace(token int) bool {
	return token == 0 || b.TokenSpan(token).Start != b.TokenSpan(token-1).End
}

// Reset empties the batch and retains its allocations.
func (b *Batch) Reset() {
	*b = Batch{
		Text:           b.Text[:0],
		Cells:          b.Cells[:0],
		Rows:           append(b.Rows[:0], 0),
		Sentences:      append(b.Sentences[:0], 0),
		Lines:          b.Lines[:0],
		Values:         b.Values[:0],
		Weights:        b.Weights[:0],
		Records:        b.Records[:0],
		TokenIDs:       b.TokenIDs[:0],
		UnalignedSpans: b.UnalignedSpans[:0],

		DocumentStarts: b.DocumentStarts[:0],

		input:        b.input[:0],
		undecoded:    b.undecoded[:0],
		characters:   b.characters,
		scratch:      b.scratch,
		masks:        b.masks,
		cellValues:   b.cellValues,
		recordParser: b.recordParser,
	}
}

// AddRow adds a token with the given cells to the open sentence.
func (b *Batch) AddRow(cells ...string) {
	for _, cell := range cells {
		b.Cells = append(b.Cells, b.appendText(cell))
	}
	b.endRow()
}

func (b *Batch) appendText(text string) Span {
	b.Text = append(b.Text, text...)
	return newSpan(len(b.Text)-len(text), len(b.Text))
}

// EndSentence ends the sentence that consists of the rows added since the previous call.
func (b *Batch) EndSentence() {
	b.Sentences = append(b.Sentences, uint32(b.TokenCount()))
	b.Weights = resizeSparseValues(b.Weights, b.Len())
}

// endNonEmptySentence ends the open sentence if it has a row, and reports whether it had.
func (b *Batch) endNonEmptySentence() bool {
	hasRow := b.TokenCount() > int(b.Sentences[b.Len()])
	if hasRow {
		b.EndSentence()
	}
	return hasRow
}

// isBlankLine reports whether line has only blanks, after any byte order mark.
func (b *Batch) isBlankLine(line []byte) bool {
	if b.isUnicode {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	}
	return !slices.ContainsFunc(line, func(c byte) bool { return !isBlank(c) })
}

// SetText makes the batch one sentence of raw text, in which line ends are
// spaces like any other. Spans of the batch are offsets into text.
func (b *Batch) SetText(text string, unit Unit) error {
	b.Reset()
	b.unit = unit
	if len(text) > MaxLineBytes {
		return fmt.Errorf("the text is longer than the limit of %d MiB", MaxLineBytes>>20)
	}
	line := b.appendText(text)
	if !utf8.Valid(b.Text) {
		return fmt.Errorf("the text is not valid UTF-8 at byte %d", findInvalidUTF8(b.Text))
	}
	b.format = Text
	b.Lines = append(b.Lines, line)
	b.addTextRows(line)
	b.EndSentence()
	return nil
}

func (b *Batch) endRow() { b.Rows = append(b.Rows, uint32(len(b.Cells))) }

// TruncateAtLongSentence drops the first sentence that has more than maxTokens tokens, and
// all later ones. If there is one, it returns an error that ends with reason.
func (b *Batch) TruncateAtLongSentence(maxTokens int, reason string) error {
	if b.TokenCount() <= maxTokens {
		return nil
	}
	for s := range b.Len() {
		if first, end := int(b.Sentences[s]), int(b.Sentences[s+1]); end-first > maxTokens {
			err := b.Errorf(first, "the sentence has %d tokens, which is past the limit of %d %s", end-first, maxTokens, reason)
			b.truncate(s)
			b.Trailer = Span{}
			return err
		}
	}
	return nil
}

// truncate drops all rows after the first sentenceCount sentences.
func (b *Batch) truncate(sentenceCount int) {
	b.UnalignedSpans = slices.DeleteFunc(b.UnalignedSpans, func(s UnalignedSpan) bool { return s.Sentence >= sentenceCount })
	b.Sentences = b.Sentences[:sentenceCount+1]
	b.Rows = b.Rows[:b.Sentences[sentenceCount]+1]
	b.Cells = b.Cells[:b.Rows[len(b.Rows)-1]]
	b.Values = resizeSparseValues(b.Values, len(b.Cells))
	b.Weights = resizeSparseValues(b.Weights, sentenceCount)
	documentCount, _ := slices.BinarySearch(b.DocumentStarts, uint32(sentenceCount))
	b.DocumentStarts = b.DocumentStarts[:documentCount]
}

func newSpan(start, end int) Span { return Span{uint32(start), uint32(end)} }
