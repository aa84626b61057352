package template

import (
	"fmt"
	"slices"

	"example.com/crfkit/internal/alloc"
)

// A selector is a template function that replaces a token by another token of its document. It finds an anchor, such as
// the word's first occurrence, and then a row that is relative to the anchor or absolute in the anchor's range.
type selector struct {
	anchor anchorKind
	row    cell
	column int
}

// An anchorKind is an index in anchorNames.
type anchorKind int

const (
	commonestAnchor anchorKind = iota
	longestAnchor
	firstAnchor
	previousAnchor
	nextAnchor
	documentAnchor
	anchorKindCount
)

var anchorNames = [anchorKindCount]string{"commonest", "longest", "first", "previous", "next", "document"}

// noToken is the selection of a token that has no anchor, or whose row is out of range. noTokenText is its expansion.
const (
	noToken     = -1
	noTokenText = "_NONE"
)

// parseSelector parses the row of the selector with this name, and returns its index in the set's selectors.
// found is false if there is no such selector.
func (p *parser) parseSelector(name string, start, column int) (index int, found bool) {
	anchor := slices.Index(anchorNames[:], name)
	if anchor < 0 {
		return 0, false
	}
	s := selector{anchor: anchorKind(anchor), row: p.parseRow(start), column: column}
	s.row.offset = 0
	if !slices.Contains(p.set.selectors, s) {
		p.set.selectors = append(p.set.selectors, s)
	}
	return slices.Index(p.set.selectors, s), true
}

func (s selector) formatKey() string {
	return fmt.Sprint(anchorNames[s.anchor], " ", s.row.absolute, " ", s.row.row)
}

// ReadsDocuments reports whether a feature depends on other sentences of its document.
// A batch for such a set must hold whole documents.
func (s *Set) ReadsDocuments() bool { return len(s.selectors) > 0 }

// applySelectors fills f.selections, and the digests of the views with a selector.
func (f *Frame) applySelectors() {
	for _, src := range f.sources {
		if len(src.selectors) > 0 {
			src.cache.occurrences.build(f.batch, src)
		}
		for _, i := range src.selectors {
			f.selections[i] = alloc.Resize(f.selections[i], f.batch.TokenCount())
			src.cache.occurrences.selectTokens(f.selections[i], f.set.selectors[i])
		}
	}
	for i, v := range f.set.views {
		if v.hasSelector && !f.isUnused[i] {
			f.views[i].digests = gatherSelected(f.views[i].digests, f.views[v.input].digests, f.selections[v.selector], newDigest([]byte(noTokenText)))
		}
	}
}

// gatherSelected returns dst with dst[token] = src[selection[token]], or missing where that is noToken.
// It may overwrite the spare capacity of src.
func gatherSelected[T any](dst, src []T, selection []int32, missing T) []T {
	dst = alloc.Resize(dst, len(selection))
	missingIndex := uint32(len(src))
	src = append(src, missing) // a branch on noToken would be unpredictable
	for token, selected := range selection {
		dst[token] = src[min(uint32(selected), missingIndex)]
	}
	return dst
}
