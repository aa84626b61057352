package eval

import (
	"cmp"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/scheme"
)

// maxSampleTokens bounds the lookups that a columnSample adds to scoring.
const maxSampleTokens = 4096

// A columnSample counts the model's labels in the penultimate column of the first rows.
type columnSample struct {
	labels                 *scheme.Tagset
	tokenCount, labelCount int
	minWidth               int
}

func (c *columnSample) add(b *corpus.Batch) {
	for token := range min(b.TokenCount(), maxSampleTokens-c.tokenCount) {
		width := b.Width(token)
		c.tokenCount++
		c.minWidth = min(cmp.Or(c.minWidth, width), width)
		if width <= 2 || c.labels == nil {
			continue
		}
		if _, isLabel := c.labels.Lookup(b.Cell(token, width-2)); isLabel {
			c.labelCount++
		}
	}
}

// HasTwoLabelColumns reports whether the rows passed to Add look like a tagger's output: their penultimate
// column is not among the featureColumns that the model reads, and over 95% of its cells are
// the model's labels. The remainder allows for gold labels that the training data lacked.
func (s *Scorer) HasTwoLabelColumns(featureColumns int) bool {
	c := &s.penultimateColumn
	return c.minWidth >= featureColumns+2 && 100*c.labelCount > 95*c.tokenCount
}
