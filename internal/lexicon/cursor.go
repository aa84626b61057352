package lexicon

import (
	"bytes"
	"sort"
)

// A cursor represents a prefix of entries: by its hash if the index is built, and otherwise by the range of sorted entries
// that start with it.
type cursor struct {
	index *index
	hash  hash

	candidates   []byte
	prefixLength int // in bytes
}

// newCursor returns a cursor at the empty prefix.
func (l *List) newCursor() cursor {
	return cursor{index: l.index.getTable(l.entries, newIndex), hash: emptyHash, candidates: l.entries}
}

// appendText extends the prefix by text.
func (c *cursor) appendText(text []byte) {
	if c.index != nil {
		c.hash = c.hash.appendBytes(text)
	} else {
		c.filterCandidates(text)
	}
}

// getFlags returns the flags of the prefix. Without the index, only isEntry is exact, and isPhraseContinuation is never set.
func (c *cursor) getFlags() flags {
	switch {
	case c.index != nil:
		return c.index.getFlags(c.hash)
	case len(c.candidates) == 0:
		return 0
	case bytes.IndexByte(c.candidates, '\n') == c.prefixLength:
		return isEntry | isWordPrefix | isPhrasePrefix
	}
	return isWordPrefix | isPhrasePrefix
}

// filterCandidates keeps the candidates in which text follows the prefix, by binary search over byte offsets.
func (c *cursor) filterCandidates(text []byte) {
	compareAt := func(offset int) int {
		entry := c.candidates[bytes.LastIndexByte(c.candidates[:offset], '\n')+1:]
		entry, _, _ = bytes.Cut(entry, []byte{'\n'})
		return bytes.Compare(entry[min(c.prefixLength, len(entry)):min(c.prefixLength+len(text), len(entry))], text)
	}
	c.candidates = c.candidates[sort.Search(len(c.candidates), func(i int) bool { return compareAt(i) >= 0 }):]
	c.candidates = c.candidates[:sort.Search(len(c.candidates), func(i int) bool { return compareAt(i) > 0 })]
	c.prefixLength += len(text)
}
