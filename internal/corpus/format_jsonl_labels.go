package corpus

import (
	"bytes"
	"cmp"

	"example.com/crfkit/internal/scheme"
)

// bioTags encodes the labels of spans unless Options.SpanTags does.
var bioTags = scheme.Scheme{Kind: scheme.BIO, RolePosition: scheme.Prefix}.NewTagset([]string{"O", "B-X", "I-X"})

// anyLabel is the constraint that allows every label.
const anyLabel = "_"

// addOutsideRows adds a row with p.outsideLabel for each token.
func (p *recordParser) addOutsideRows(tokens []Span) {
	b := p.batch
	cells, rows := b.Cells, b.Rows
	for _, token := range tokens {
		cells = append(cells, token, p.outsideLabel)
		rows = append(rows, uint32(len(cells)))
	}
	b.Cells = cells
	b.Rows = rows
}

// addLabelledRows adds a row for each of p.tokens, and appends the labels of p.spans to the batch's text.
func (p *recordParser) addLabelledRows() {
	b, tags := p.batch, cmp.Or(p.batch.source.SpanTags, bioTags)
	firstCell := len(b.Cells)
	p.addOutsideRows(p.tokens)
	hasType := func(index int, name []byte) bool { return bytes.Equal(b.Bytes(p.spans[index].label), name) }
	previousEnd := -1
	for i, span := range p.spans {
		first, end := p.findTokens(span.bytes)
		name := b.Bytes(span.label)
		position := scheme.SpanPosition{
			Length:           end - first,
			FollowsSameType:  first == previousEnd && hasType(i-1, name),
			PrecedesSameType: i+1 < len(p.spans) && end < len(p.tokens) && p.spans[i+1].bytes.Start == p.tokens[end].Start && hasType(i+1, name),
		}
		for position.Index = range position.Length {
			start := len(b.Text)
			b.Text = tags.AppendLabelName(b.Text, string(name), position)
			b.Cells[firstCell+2*(first+position.Index)+1] = newSpan(start, len(b.Text))
		}
		previousEnd = end
	}
	if b.source.ForcesSpans && b.source.SpanTags != nil {
		p.constrainNeighbors(b.Cells[firstCell:], tags)
	}
}

// constrainNeighbors restricts each token beside a span to the labels that do not extend that span.
// cells is the sentence's rows, each a token and its label.
func (p *recordParser) constrainNeighbors(cells []Span, tags *scheme.Tagset) {
	b := p.batch
	previous, hasPrevious := int32(0), false
	for i := 1; i < len(cells); i += 2 {
		if cells[i] != p.outsideLabel {
			previous, hasPrevious = tags.Lookup(b.Bytes(cells[i]))
			continue
		}
		next, hasNext := int32(0), false
		if i+2 < len(cells) && cells[i+2] != p.outsideLabel {
			next, hasNext = tags.Lookup(b.Bytes(cells[i+2]))
		}
		if hasPrevious || hasNext {
			start := len(b.Text)
			for label, name := range tags.Names {
				if !(hasPrevious && tags.Joins(previous, int32(label))) && !(hasNext && tags.Joins(int32(label), next)) {
					b.Text = append(append(b.Text, '|'), name...)
				}
			}
			cells[i] = newSpan(min(start+1, len(b.Text)), len(b.Text))
		}
		hasPrevious = false
	}
}
