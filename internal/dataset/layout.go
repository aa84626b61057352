package dataset

import (
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A Layout says which rows of the weight table belong to which features.
//
// Features that occur at exactly the same tokens have equal weights at the optimum. So k such
// copies share one row, which holds their sum and has 1/k of the L2 penalty, and only the first
// keeps its slots. A slot with no feature names a blank row, which has 0 copies and stays zero.
type Layout struct {
	Shape     vec.Shape
	Labels    []string
	Templates *template.Set
	Columns   int // the number that tagging needs

	Unigrams, Bigrams Features
	Groups            []GroupRows // of unigram templates, then of bigram ones
	Segments          []Segment   // partition the weight table
	Copies            []float32   // [row]
	Scales            []float32   // [row] see normalizeValues; nil if all are 1

	// Pairs holds the ascending offsets, in the weight table, of the weights that exist.
	// The others are fixed at zero. It is nil if every feature has a weight for every label.
	Pairs []int
}

// Features are feature strings, with the first row of each.
type Features struct {
	Keys model.Keys
	Rows []uint32
}

// Filter returns the features for which isKept is true.
func (f *Features) Filter(isKept func(key []byte, row uint32) bool) (kept Features) {
	for i, row := range f.Rows {
		if isKept(f.Keys.At(i), row) {
			kept.Rows = append(kept.Rows, row)
			kept.Keys.Append(f.Keys.At(i))
		}
	}
	return kept
}

// GroupRows are the rows [From, To) of a group of templates, or of all attributes if it has none. The first is the group's blank.
type GroupRows struct {
	Templates    []*template.Template
	IsBigram     bool
	From, To     int
	FeatureCount int
}

// A Segment is consecutive rows with the same number of copies and the same scale, few enough to be one task.
type Segment struct {
	From, To      int // offsets in the weight table
	Copies, Scale float32
}

// Slice returns the segment's part of an array that is laid out like the weight table.
func (s Segment) Slice(table []float32) []float32 { return table[s.From:s.To] }

// PriorVariance returns the factor by which the L2 penalty of the segment's rows is divided.
func (s Segment) PriorVariance() float64 {
	return float64(max(s.Copies, 1)) * float64(s.Scale) * float64(s.Scale)
}

// FeatureCount returns the number of feature strings.
func (l *Layout) FeatureCount() int { return len(l.Unigrams.Rows) + len(l.Bigrams.Rows) }

// WeightCount returns the number of weights in the model, which CRF++ calls features.
func (l *Layout) WeightCount() int64 {
	if l.Pairs != nil {
		var count int64
		for _, offset := range l.Pairs {
			count += int64(l.Copies[offset/l.Shape.Stride])
		}
		return count
	}
	labelCount := int64(len(l.Labels))
	return int64(len(l.Unigrams.Rows))*labelCount + int64(len(l.Bigrams.Rows))*labelCount*labelCount
}

// TableSize returns the length of the weight table, padding included.
func (l *Layout) TableSize() int { return len(l.Copies) * l.Shape.Stride }

// FirstBigramRow returns the row at which the unigram features end.
func (l *Layout) FirstBigramRow() int {
	for _, group := range l.Groups {
		if group.IsBigram {
			return group.From
		}
	}
	return len(l.Copies)
}

// GetScale returns the factor by which a row exceeds the sum of its features' weights.
func (l *Layout) GetScale(row int) float32 {
	if l.Scales == nil {
		return 1
	}
	return l.Scales[row]
}

// appendSegments covers the rows [from, to).
func (l *Layout) appendSegments(from, to int, copies float32) {
	const segmentSize = 1 << 14
	stride := l.Shape.Stride
	for rowCount := max(segmentSize/stride, 1); from < to; from += rowCount {
		l.Segments = append(l.Segments, Segment{from * stride, min(from+rowCount, to) * stride, copies, 1})
	}
}
