package eval

import (
	"bytes"

	"example.com/crfkit/internal/corpus"
)

// AcceptPartialLabels makes Add read a gold cell "_" as unknown, and "A|B" as either label, unless it
// is a label of the model. Unknown tokens are not scored. Spans cannot be counted where labels are
// missing, so after any such cell the report has none.
func (s *Scorer) AcceptPartialLabels() { s.acceptsPartialLabels = true }

// appendPartialLabels is appendColumn for the last column. A token that may have its predicted label gets that as gold.
func (s *Scorer) appendPartialLabels(dst []int32, b *corpus.Batch) []int32 {
	for token, predicted := range s.predicted {
		cell := b.Label(token)
		gold, isPartial := s.resolvePartialLabel(cell, predicted)
		if !isPartial {
			gold = s.InternLabel(cell)
		} else {
			s.partialTokenCount++
		}
		s.isUnknown = append(s.isUnknown, isPartial && string(cell) == "_")
		dst = append(dst, gold)
	}
	return dst
}

func (s *Scorer) resolvePartialLabel(cell []byte, predicted int32) (gold int32, isPartial bool) {
	if string(cell) != "_" && bytes.IndexByte(cell, '|') < 0 {
		return 0, false
	}
	if _, isLabel := s.tags.Lookup(cell); isLabel {
		return 0, false
	}
	for name := range bytes.SplitSeq(cell, []byte("|")) {
		if string(name) == "_" || string(name) == s.tags.Names[predicted] {
			return predicted, true
		}
	}
	first, _, _ := bytes.Cut(cell, []byte("|"))
	return s.InternLabel(first), true
}

// selectKnownTokens returns the gold and predicted labels of the tokens [start, end) of the last batch that are not unknown.
func (s *Scorer) selectKnownTokens(start, end int) (gold, predicted []int32) {
	if s.partialTokenCount == 0 {
		return s.gold[start:end], s.predicted[start:end]
	}
	for token := start; token < end; token++ {
		if !s.isUnknown[token] {
			gold = append(gold, s.gold[token])
			predicted = append(predicted, s.predicted[token])
		}
	}
	return gold, predicted
}
