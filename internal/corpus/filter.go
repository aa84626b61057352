package corpus

import "slices"

// KeepSentences removes from a parsed batch the sentences for which isKept returns false.
// It calls isKept once for each sentence, in order.
func (b *Batch) KeepSentences(isKept func(sentence int) bool) {
	old := *b
	old.Rows = slices.Clone(b.Rows)
	old.Sentences = slices.Clone(b.Sentences)
	b.Cells, b.Rows, b.Sentences = b.Cells[:0], b.Rows[:1], b.Sentences[:1]
	b.Values, b.Weights, b.Lines, b.Records = nil, nil, nil, nil
	b.TokenIDs, b.DocumentStarts, b.UnalignedSpans = nil, nil, nil
	for s := range old.Len() {
		if _, isStart := slices.BinarySearch(old.DocumentStarts, uint32(s)); isStart {
			b.StartDocument()
		}
		if !isKept(s) {
			continue
		}
		for token := old.Sentences[s]; token < old.Sentences[s+1]; token++ {
			b.Cells = appendRange(b.Cells, old.Cells, old.Rows[token], old.Rows[token+1])
			b.Values = appendRange(b.Values, old.Values, old.Rows[token], old.Rows[token+1])
			b.endRow()
		}
		for _, span := range old.UnalignedSpans {
			if span.Sentence == s {
				b.UnalignedSpans = append(b.UnalignedSpans, UnalignedSpan{b.Len(), span.Type})
			}
		}
		b.Lines = appendRange(b.Lines, old.Lines, s, s+1)
		b.Records = appendRange(b.Records, old.Records, s, s+1)
		b.SetWeight(old.Weight(s))
		b.EndSentence()
	}
	b.truncate(b.Len())
}

// appendRange appends src[start:end], unless src is empty.
func appendRange[T any, Index int | uint32](dst, src []T, start, end Index) []T {
	if len(src) == 0 {
		return dst
	}
	return append(dst, src[start:end]...)
}
