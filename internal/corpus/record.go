package corpus

import (
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// A Record describes the JSON object that a sentence was read from, so that it can be written back with other spans.
type Record struct {
	Object Span // from its opening brace to its closing one
	Text   Span // the unescaped text; empty for TokenLabels

	// Key is the member that holds the spans or labels, and Value is its value, or empty if the object lacks it.
	Key   string
	Value Span
	// Relations is the value of doccano's member "relations", or empty.
	Relations Span

	Dialect    Dialect
	OffsetUnit OffsetUnit
	// HasTokens says that the sentence's tokens are those of the record's token objects. See [Batch.TokenIDs].
	HasTokens bool
	// FromName and ToName are the names of Label Studio's tags, if an annotation has them.
	FromName, ToName Span
}

// A Dialect is a way to write spans in JSON.
type Dialect uint8

// The dialects.
const (
	SpanObjects       Dialect = iota // {"start", "end", "label"}: Prodigy and spaCy
	SpanTriples                      // [start, end, label]: doccano
	OffsetObjects                    // {"id", "label", "start_offset", "end_offset"}: doccano with relations
	LabelStudioValues                // {"start", "end", "text", "labels"}: Label Studio's JSON-MIN
	LabelStudioTasks                 // such values in the results of annotations and predictions
	TokenLabels                      // one string for each token: Hugging Face
)

// An OffsetUnit is what the offsets of spans count.
type OffsetUnit uint8

// The offset units. They differ after a character beyond U+FFFF, such as an emoji.
const (
	CodePoints       OffsetUnit = iota // as Python indexes a string
	UTF16Units                         // as JavaScript does
	GraphemeClusters                   // as doccano does on request
)

// An OffsetCounter converts between byte offsets in a batch's text and offsets in a part of it.
// It is fastest if the offsets ascend.
type OffsetCounter struct {
	text    []byte // a prefix of the batch's text
	start   int
	unit    OffsetUnit
	isASCII bool // each unit is one byte

	byteOffset, unitOffset int // of one position
}

// NewOffsetCounter returns a counter for a span of valid UTF-8.
func (b *Batch) NewOffsetCounter(s Span, unit OffsetUnit) OffsetCounter {
	text, start := b.Text[:s.End], int(s.Start)
	return OffsetCounter{text: text, start: start, unit: unit, isASCII: unit != GraphemeClusters && skipASCII(text, start) == len(text), byteOffset: start}
}

func (c *OffsetCounter) rewind() {
	c.byteOffset = c.start
	c.unitOffset = 0
}

func (c *OffsetCounter) advanceCharacter() {
	_, size := utf8.DecodeRune(c.text[c.byteOffset:])
	if c.unit == GraphemeClusters {
		size, _, _ = graphemes.SplitFunc(c.text[c.byteOffset:], true)
	}
	c.byteOffset += size
	c.unitOffset++
	if size == utf8.UTFMax && c.unit == UTF16Units {
		c.unitOffset++
	}
}

// CountUnits returns the number of units between the start of the span and byteOffset.
func (c *OffsetCounter) CountUnits(byteOffset uint32) int {
	if c.isASCII {
		return int(byteOffset) - c.start
	}
	if int(byteOffset) < c.byteOffset {
		c.rewind()
	}
	for c.byteOffset < int(byteOffset) {
		c.advanceCharacter()
	}
	return c.unitOffset
}

// findSpan converts a range of units. It fails if that exceeds the text or splits a surrogate pair.
func (c *OffsetCounter) findSpan(start, end int) (s Span, isValid bool) {
	if c.isASCII {
		return newSpan(c.start+start, c.start+end), start <= end && c.start+end <= len(c.text)
	}
	if start < c.unitOffset {
		c.rewind()
	}
	var byteOffsets [2]int
	for i, target := range [2]int{start, end} {
		for c.unitOffset < target && c.byteOffset < len(c.text) {
			c.advanceCharacter()
		}
		if c.unitOffset != target {
			return Span{}, false
		}
		byteOffsets[i] = c.byteOffset
	}
	return newSpan(byteOffsets[0], byteOffsets[1]), true
}
