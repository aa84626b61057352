package lexicon

import (
	"iter"

	"example.com/crfkit/internal/corpus"
)

// Contains reports whether a word or phrase is an entry.
func (l *List) Contains(entry []byte) bool {
	c := l.newCursor()
	c.appendText(entry)
	return c.getFlags()&isEntry != 0
}

// FindLongestMatch returns the largest end <= limit such that the tokens [start, end) form an entry, or 0 if there is none.
func (l *List) FindLongestMatch(token func(i int) []byte, start, limit int) (end int) {
	l.extendMatch(token, l.findTokenFlags(token(start)), start, limit, func(_, to int) { end = max(end, to) })
	return end
}

// FindLeftmostLongest yields the non-overlapping leftmost-longest matches [start, end) among the tokens [start, limit).
func (l *List) FindLeftmostLongest(token func(i int) []byte, start, limit int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for position := start; position < limit; {
			longestEnd := l.FindLongestMatch(token, position, limit)
			if longestEnd > 0 && !yield(position, longestEnd) {
				return
			}
			position = max(position+1, longestEnd)
		}
	}
}

// FindMatches applies FindLeftmostLongest to column 0 of each sentence of b. Among the characters of raw text, no match spans a space.
func (l *List) FindMatches(b *corpus.Batch) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		token := func(i int) []byte { return b.Cell(i, 0) }
		for s := range b.Len() {
			start, limit := int(b.Sentences[s]), int(b.Sentences[s+1])
			for end := start + 1; end <= limit; end++ {
				if end < limit && (!b.HasRawCharacters() || !b.FollowsSpace(end)) {
					continue
				}
				for from, to := range l.FindLeftmostLongest(token, start, end) {
					if !yield(from, to) {
						return
					}
				}
				start = end
			}
		}
	}
}
