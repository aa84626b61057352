package pipeline

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/tag"
)

// A selection keeps the sentences with the lowest log probability of the best path per token. Without the division, it would
// keep the longest ones (Shen et al. 2018). It holds at most twice its count.
type selection struct {
	count         int
	candidates    []candidate // in the order of the input, after those that prune has sorted
	maxConfidence float64     // a later sentence must be below it
	isJSONArray   bool
}

type candidate struct {
	confidence float64
	text       []byte
}

func (c *selection) add(b *corpus.Batch, sentence int, confidence float64) {
	if confidence >= c.maxConfidence {
		return
	}
	c.isJSONArray = c.isJSONArray || b.IsArrayElement(sentence)
	c.candidates = append(c.candidates, candidate{confidence, b.AppendSource(nil, sentence)})
	if len(c.candidates)/2 >= c.count {
		c.prune()
	}
}

// prune sorts the candidates, and keeps the first count. A tie goes to the earlier sentence.
func (c *selection) prune() {
	slices.SortStableFunc(c.candidates, func(a, b candidate) int { return cmp.Compare(a.confidence, b.confidence) })
	if len(c.candidates) >= c.count {
		c.candidates = slices.Delete(c.candidates, c.count, len(c.candidates))
		c.maxConfidence = c.candidates[c.count-1].confidence
	}
}

// newPrinter returns a printer that scores a batch's sentences in parallel with other batches, and adds them in order.
func (c *selection) newPrinter() tag.Printer {
	var conditional lattice.Conditional
	var confidences []float64
	return func(out *tag.Output, t *tag.Tagger) error {
		confidences = confidences[:0]
		for i := range t.Len() {
			s := t.Sentence(i)
			confidences = append(confidences, s.LogProbability(&conditional)/float64(max(len(s.Path), 1)))
		}
		if err := out.WaitForPreviousBatch(); err != nil {
			return err
		}
		for i, confidence := range confidences {
			if s := t.Sentence(i); len(s.Path) > 0 {
				c.add(s.Batch, i, confidence)
			}
		}
		return nil
	}
}

// write writes the selected sentences, least confident first.
func (c *selection) write(w io.Writer, encoding corpus.Encoding) error {
	c.prune()
	var text []byte
	for _, sentence := range c.candidates {
		text = append(text, sentence.text...)
	}
	if c.isJSONArray {
		text = slices.Concat([]byte("["), bytes.ReplaceAll(text[:len(text)-1], []byte("\n"), []byte(",\n")), []byte("]\n"))
	}
	encoded, err := encoding.AppendEncoded(nil, text)
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}
