package model

import (
	"fmt"
	"slices"
	"strings"
)

// MaxLabelParts limits the number of distinct parts in a model's labels.
const MaxLabelParts = 1 << 12

// LabelParts says which parts each label has: NOUN|Case=Ine|Number=Sing has three. A label's score is its
// own weight plus those of its parts, so labels that share a part share evidence.
//
// A sparse row addresses both through columns: column i is label i, and column LabelCount()+p is part p.
type LabelParts struct {
	partsOfLabel [][]uint32 // [label] ascending
	labelsOfPart [][]uint32 // [part] ascending
}

// NewLabelParts returns the parts whose indexes, below partCount and ascending, are listed for each label.
func NewLabelParts(partsOfLabel [][]uint32, partCount int) *LabelParts {
	p := &LabelParts{partsOfLabel: partsOfLabel, labelsOfPart: make([][]uint32, partCount)}
	for label, parts := range partsOfLabel {
		for _, part := range parts {
			p.labelsOfPart[part] = append(p.labelsOfPart[part], uint32(label))
		}
	}
	return p
}

// SplitLabels splits each label at separator. A first field is a different part from an equal later one, as in B-B.
// A field that only one label has is no part, since it would repeat that label's own weight.
// An empty separator gives no parts.
func SplitLabels(labels []string, separator string) (*LabelParts, error) {
	type field struct {
		isFirst bool
		text    string
	}
	var fields []field // in order of first appearance
	labelsOfField := map[field][]uint32{}
	for i := 0; i < len(labels) && separator != ""; i++ {
		for position, text := range strings.Split(labels[i], separator) {
			f := field{position == 0, text}
			if labelsOfField[f] == nil {
				fields = append(fields, f)
			}
			labelsOfField[f] = slices.Compact(append(labelsOfField[f], uint32(i)))
		}
	}
	fields = slices.DeleteFunc(fields, func(f field) bool { return len(labelsOfField[f]) == 1 })
	if len(fields) > MaxLabelParts {
		return nil, fmt.Errorf("splitting the labels at %q gives %d shared parts, more than the limit of %d", separator, len(fields), MaxLabelParts)
	}
	partsOfLabel := make([][]uint32, len(labels))
	for part, f := range fields {
		for _, label := range labelsOfField[f] {
			partsOfLabel[label] = append(partsOfLabel[label], uint32(part))
		}
	}
	return NewLabelParts(partsOfLabel, len(fields)), nil
}

// WithOwnParts returns a copy of p in which each listed label also has a new part, which no other label has.
func (p *LabelParts) WithOwnParts(labels []int) *LabelParts {
	partsOfLabel := slices.Clone(p.partsOfLabel)
	for i, label := range labels {
		partsOfLabel[label] = append(slices.Clip(partsOfLabel[label]), uint32(p.PartCount()+i))
	}
	return NewLabelParts(partsOfLabel, p.PartCount()+len(labels))
}

// LabelCount returns the number of labels.
func (p *LabelParts) LabelCount() int { return len(p.partsOfLabel) }

// PartCount returns the number of distinct parts.
func (p *LabelParts) PartCount() int { return len(p.labelsOfPart) }

// ColumnCount returns the number of labels and parts.
func (p *LabelParts) ColumnCount() int { return p.LabelCount() + p.PartCount() }

// ListParts returns the parts of each label, which the caller must not change.
func (p *LabelParts) ListParts() [][]uint32 { return p.partsOfLabel }

// Equal reports whether each label has the same parts in p and in other, which may be nil.
func (p *LabelParts) Equal(other *LabelParts) bool {
	return other != nil && p.PartCount() == other.PartCount() && slices.EqualFunc(p.partsOfLabel, other.partsOfLabel, slices.Equal)
}

// AddWeight adds the weight of a column to the score of each label that the column applies to.
func (p *LabelParts) AddWeight(scores []float32, column uint32, weight float32) {
	if int(column) < p.LabelCount() {
		scores[column] += weight
		return
	}
	for _, label := range p.labelsOfPart[int(column)-p.LabelCount()] {
		scores[label] += weight
	}
}
