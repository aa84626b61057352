package corpus

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
)

// An UnalignedSpan is a span of a record that starts or ends inside a token, and that no labels represent.
type UnalignedSpan struct {
	Sentence int
	Type     Span
}

// addTextRows adds the rows of a record that has a text.
func (p *recordParser) addTextRows(record *Record) error {
	b := p.batch
	p.spans = slices.DeleteFunc(p.spans, func(span annotation) bool { return span.isRejected })
	for i := range p.spans {
		p.spans[i].label = b.trimSpaces(p.spans[i].label)
	}
	slices.SortFunc(p.spans, func(a, b annotation) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	p.spans = slices.CompactFunc(p.spans, func(x, y annotation) bool {
		return x.start == y.start && x.end == y.end && bytes.Equal(b.Bytes(x.label), b.Bytes(y.label))
	})
	unalignedCount, err := p.locateSpans(record)
	if err != nil || unalignedCount > 0 {
		record.OffsetUnit = p.inferOffsetUnit(*record)
		if unalignedCount, err = p.locateSpans(record); err != nil {
			return err
		}
	}
	if !b.source.Labelled {
		b.Cells = append(b.Cells, p.tokens...)
		b.endSingleCellRows()
		return nil
	}
	switch {
	case unalignedCount == 0:
	case b.source.ForcesSpans && record.HasTokens:
		return errors.New(`a span starts or ends inside one of the record's "tokens", so it cannot be forced`)
	case b.source.ForcesSpans:
		p.splitTokens()
	default:
		b.source.recordUnalignedSpans(unalignedCount, b.firstLineNumber+countLines(b.Text[:record.Object.Start]))
		if b.source.SplitsTokensAtSpans {
			p.splitTokens()
		} else {
			p.removeUnalignedSpans()
		}
	}
	p.addLabelledRows()
	return nil
}

// alternativeUnits lists the units to try if a record's offsets do not fit that of its dialect. Tools keep the
// offsets of imported spans, whatever their unit, and doccano has an option that counts grapheme clusters.
var alternativeUnits = [...][]OffsetUnit{CodePoints: {UTF16Units}, UTF16Units: {CodePoints, GraphemeClusters}}

// inferOffsetUnit returns the first alternative unit in which all spans fall on token boundaries, or else the record's own.
func (p *recordParser) inferOffsetUnit(record Record) OffsetUnit {
	ownUnit := record.OffsetUnit
	for _, record.OffsetUnit = range alternativeUnits[ownUnit] {
		if unalignedCount, err := p.locateSpans(&record); err == nil && unalignedCount == 0 {
			return record.OffsetUnit
		}
	}
	return ownUnit
}

// locateSpans fills p.tokens, and the bytes of p.spans without any spaces around them.
// It returns the number of spans that do not start and end with a token.
func (p *recordParser) locateSpans(record *Record) (unalignedCount int, err error) {
	b := p.batch
	if err := p.locateTokens(record); err != nil || len(p.spans) == 0 {
		return 0, err
	}
	counter := b.NewOffsetCounter(record.Text, record.OffsetUnit)
	for i := range p.spans {
		span := &p.spans[i]
		if span.label.isEmpty() {
			return 0, fmt.Errorf(`the span [%d, %d) has no "label"`, span.start, span.end)
		}
		if err := validateLabel(b.Bytes(span.label)); err != nil {
			return 0, err
		}
		if err := p.locateAnnotation(span, "span", &counter); err != nil {
			return 0, err
		}
		if span.bytes.isEmpty() {
			return 0, fmt.Errorf("the span [%d, %d) is empty or has only spaces", span.start, span.end)
		}
		if previous := &p.spans[max(i-1, 0)]; i > 0 && span.bytes.Start < previous.bytes.End {
			return 0, fmt.Errorf("the spans [%d, %d) %.40q and [%d, %d) %.40q overlap, but each token can have only one label",
				previous.start, previous.end, b.Bytes(previous.label), span.start, span.end, b.Bytes(span.label))
		}
		first, end := p.findTokens(span.bytes)
		if first == end {
			return 0, fmt.Errorf("the span [%d, %d) covers none of the record's tokens", span.start, span.end)
		}
		if !p.isAligned(span.bytes, first, end) {
			unalignedCount++
		}
	}
	return unalignedCount, nil
}

// locateAnnotation sets a.bytes.
func (p *recordParser) locateAnnotation(a *annotation, kind string, counter *OffsetCounter) error {
	b := p.batch
	located, isValid := counter.findSpan(a.start, a.end)
	if !isValid {
		return fmt.Errorf("the %s [%d, %d) is not a range of the text, whose length is %d", kind, a.start, a.end, counter.CountUnits(uint32(len(counter.text))))
	}
	a.bytes = b.trimSpaces(located)
	if actual, expected := b.Bytes(located), b.Bytes(a.text); len(expected) > 0 && !bytes.Equal(actual, expected) && !equalIgnoringSpaces(actual, expected) {
		return fmt.Errorf("the %s [%d, %d) is %.40q in the text, but its own \"text\" is %.40q", kind, a.start, a.end, actual, expected)
	}
	return nil
}

// equalIgnoringSpaces compares two texts without their spaces. Label Studio writes a line feed in a span's text as `\n`.
func equalIgnoringSpaces(a, b []byte) bool {
	normalize := func(text []byte) []byte {
		return bytes.Join(bytes.Fields(bytes.ReplaceAll(text, []byte(`\n`), nil)), nil)
	}
	return bytes.Equal(normalize(a), normalize(b))
}

// locateTokens fills p.tokens with the record's tokens that are not spaces, or else with the tokeniser's.
func (p *recordParser) locateTokens(record *Record) error {
	b := p.batch
	p.tokens = p.tokens[:0]
	if !record.HasTokens {
		p.tokens = b.source.Unit.appendTokens(p.tokens, b.Text[:record.Text.End], int(record.Text.Start))
		return nil
	}
	b.TokenIDs = append(b.TokenIDs[:min(len(b.TokenIDs), b.TokenCount())], make([]uint32, max(b.TokenCount()-len(b.TokenIDs), 0))...)
	counter := b.NewOffsetCounter(record.Text, record.OffsetUnit)
	for i := range p.tokenObjects {
		token := &p.tokenObjects[i]
		if i > 0 && token.start < p.tokenObjects[i-1].end {
			return fmt.Errorf("the token [%d, %d) starts before the previous one ends", token.start, token.end)
		}
		if err := p.locateAnnotation(token, "token", &counter); err != nil {
			return err
		}
		if !token.bytes.isEmpty() {
			p.tokens = append(p.tokens, token.bytes)
			b.TokenIDs = append(b.TokenIDs, uint32(i))
		}
	}
	return nil
}

// findTokens returns the range of p.tokens that overlap s.
func (p *recordParser) findTokens(s Span) (first, end int) {
	first = sort.Search(len(p.tokens), func(i int) bool { return p.tokens[i].End > s.Start })
	for end = first; end < len(p.tokens) && p.tokens[end].Start < s.End; end++ {
	}
	return first, end
}

// isAligned reports whether s starts and ends with the tokens [first, end).
func (p *recordParser) isAligned(s Span, first, end int) bool {
	return p.tokens[first].Start == s.Start && p.tokens[end-1].End == s.End
}

// splitTokens splits each token in which a span starts or ends.
func (p *recordParser) splitTokens() {
	getBoundary := func(index int) uint32 {
		if index%2 == 0 {
			return p.spans[index/2].bytes.Start
		}
		return p.spans[index/2].bytes.End
	}
	pieces, next := p.pieces[:0], 0
	for _, token := range p.tokens {
		for ; next < 2*len(p.spans) && getBoundary(next) < token.End; next++ {
			if boundary := getBoundary(next); boundary > token.Start {
				pieces = append(pieces, Span{token.Start, boundary})
				token.Start = boundary
			}
		}
		pieces = append(pieces, token)
	}
	p.tokens, p.pieces = pieces, p.tokens
}

func (p *recordParser) removeUnalignedSpans() {
	b := p.batch
	p.spans = slices.DeleteFunc(p.spans, func(span annotation) bool {
		if first, end := p.findTokens(span.bytes); p.isAligned(span.bytes, first, end) {
			return false
		}
		b.UnalignedSpans = append(b.UnalignedSpans, UnalignedSpan{b.Len(), span.label})
		return true
	})
}
