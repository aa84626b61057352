package bridge

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/crfkit/internal/corpus"
)

// A Batch is a view of a crfkit_batch. Each slice is nil, or has the length that the one before it implies.
type Batch struct {
	SentenceCount                           int
	SentenceStarts, TokenStarts, CellStarts []uint32
	Text                                    []byte
	Values, Weights                         []float32
	IsDocument                              bool
}

// startsDocument reports whether a sentence is the first of a document. The index may be SentenceCount.
func (b *Batch) startsDocument(sentence int) bool {
	return !b.IsDocument || sentence == 0 || sentence == b.SentenceCount
}

// TokenCount returns the number of tokens.
func (b *Batch) TokenCount() int { return max(len(b.TokenStarts)-1, 0) }

// validate checks that every range lies within its array.
func (b *Batch) validate() error {
	if b.SentenceCount == 0 {
		return nil
	}
	names := [...]string{"sentence_starts", "token_starts", "cell_starts"}
	for i, starts := range [...][]uint32{b.SentenceStarts, b.TokenStarts, b.CellStarts} {
		if !isOffsetArray(starts) {
			return fmt.Errorf("%s must begin with 0 and never decrease", names[i])
		}
	}
	if int(b.CellStarts[len(b.CellStarts)-1]) > len(b.Text) {
		return errors.New("text is NULL, but the cells are not empty")
	}
	return nil
}

func isOffsetArray(starts []uint32) bool {
	previous := uint32(0)
	for _, start := range starts {
		if start < previous {
			return false
		}
		previous = start
	}
	return len(starts) > 0 && starts[0] == 0
}

// A layout says what the cells of a token are.
type layout struct {
	hasAttributes bool
	hasLabel      bool // the last cell is a label
	minCellCount  int
}

func (l layout) resetBatch(dst *corpus.Batch) {
	if l.hasAttributes {
		dst.ResetAttributes()
	} else {
		dst.Reset()
	}
}

// appendSentence copies a sentence of src, which must be valid, to dst. After an error, dst must be reset.
func (l layout) appendSentence(dst *corpus.Batch, src *Batch, sentence int) error {
	newError := func(token int, format string, args ...any) error {
		return &corpus.TokenError{Sentence: dst.FirstSentence + dst.Len(), Token: token, Err: fmt.Errorf(format, args...)}
	}
	if src.startsDocument(sentence) {
		dst.StartDocument()
	}
	tokenStarts := src.TokenStarts[src.SentenceStarts[sentence] : src.SentenceStarts[sentence+1]+1]
	textStart, textEnd := src.CellStarts[tokenStarts[0]], src.CellStarts[tokenStarts[len(tokenStarts)-1]]
	shift, firstCell := uint32(len(dst.Text))-textStart, len(dst.Cells)
	dst.Text = append(dst.Text, src.Text[textStart:textEnd]...)
	for token, end := range tokenStarts[1:] {
		start := tokenStarts[token]
		if int(end-start) < l.minCellCount {
			return newError(token, "expected at least %d cells, found %d", l.minCellCount, end-start)
		}
		dst.Cells = appendSpans(dst.Cells, src.CellStarts[start:end+1], shift)
		if l.hasAttributes && !l.hasLabel {
			dst.Cells = append(dst.Cells, corpus.Span{})
		}
		dst.Rows = append(dst.Rows, uint32(len(dst.Cells)))
		if !l.hasAttributes {
			continue
		}
		attributeCount := dst.Width(dst.TokenCount()-1) - 1
		if src.Values == nil {
			dst.Values = appendOnes(dst.Values, attributeCount+1)
			continue
		}
		values := src.Values[start:][:attributeCount]
		if i := slices.IndexFunc(values, isNotFinite); i >= 0 {
			return newError(token, "the value of attribute %d must be finite, got %v", i, values[i])
		}
		dst.Values = append(append(dst.Values, values...), 1)
	}
	if l.hasAttributes && bytes.IndexByte(src.Text[textStart:textEnd], 0) >= 0 {
		truncateAtNUL(dst, firstCell)
	}
	if src.Weights != nil && l.hasLabel {
		weight := src.Weights[sentence]
		if weight < 0 || isNotFinite(weight) {
			return newError(0, "the sentence's weight must be finite and >= 0, got %v", weight)
		}
		dst.SetWeight(weight)
	}
	dst.EndSentence()
	return nil
}

// appendSpans appends the ranges between consecutive starts, each moved by shift modulo 2³².
func appendSpans(dst []corpus.Span, starts []uint32, shift uint32) []corpus.Span {
	for i, end := range starts[1:] {
		dst = append(dst, corpus.Span{Start: starts[i] + shift, End: end + shift})
	}
	return dst
}

func appendOnes(dst []float32, count int) []float32 {
	for range count {
		dst = append(dst, 1)
	}
	return dst
}

func isNotFinite(value float32) bool { return !(math.Abs(float64(value)) <= corpus.MaxValue) }

// truncateAtNUL ends each cell from firstCell on at its first NUL, as CRFsuite does, whose format cannot store one.
func truncateAtNUL(b *corpus.Batch, firstCell int) {
	for i := firstCell; i < len(b.Cells); i++ {
		if length := bytes.IndexByte(b.Bytes(b.Cells[i]), 0); length >= 0 {
			b.Cells[i].End = b.Cells[i].Start + uint32(length)
		}
	}
}
