package template

import (
	"bytes"
	"slices"
)

// FindWordRow returns the row of a template whose expansion depends on nothing but one relative row:
// its cell of column 0, and its marks.
func (s *Set) FindWordRow(t *Template) (row int, found bool) {
	if t.IsConstant() || t.HasValue() {
		return 0, false
	}
	for _, m := range t.macros {
		if v := s.views[m.view]; m.absolute || m.row != t.macros[0].row || v.hasSelector || v.marker == nil && m.column != 0 {
			return 0, false
		}
	}
	return t.macros[0].row, true
}

// WordFrames expand the templates that FindWordRow accepts once for each distinct word and marks, not for each token.
type WordFrames struct {
	// Context expands the other templates, and computes the marks. It rejects the same batches as NewFrame does.
	Context *Frame
	// Words expands the word templates. The last cell of each of its rows must be the marks of a key.
	Words *Frame
	// Keys holds each distinct word of the batches so far, preceded by its MarkCount marks.
	Keys Interner

	marks []byte // [key][mark], which is more compact than Keys
	key   []byte // scratch
}

// NewWordFrames returns the frames for two lists of templates of s. They compute nothing for other templates.
func NewWordFrames(s *Set, contextTemplates, wordTemplates []*Template) WordFrames {
	var markViews []int
	for _, t := range wordTemplates {
		for _, m := range t.macros {
			if v := s.views[m.view]; v.marker != nil && !slices.Contains(markViews, v.marksView) {
				markViews = append(markViews, v.marksView)
			}
		}
	}
	frames := WordFrames{Context: newPartialFrame(s, contextTemplates, markViews), Words: newPartialFrame(s, wordTemplates, nil)}
	frames.Words.storedMarkViews, frames.Words.seesCellsOnce = markViews, true
	return frames
}

// MarkCount returns the number of marks that the word templates read at a token.
func (f *WordFrames) MarkCount() int { return len(f.Words.storedMarkViews) }

// ResetKeys empties f.Keys.
func (f *WordFrames) ResetKeys() {
	f.Keys, f.marks = Interner{}, nil
	for _, src := range f.Context.sources {
		clear(src.cache.wordIDs)
	}
}

// InternWords sets ids[token] to the index in f.Keys of each token of the batch in f.Context.
func (f *WordFrames) InternWords(ids []uint32) {
	// Most cells have the same marks as at their previous occurrence, and then need no lookup.
	var cells, latestIDs []uint32
	for _, src := range f.Context.sources {
		if cache := &src.cache; src.column == 0 && src.hasCache() {
			cache.wordIDs = append(cache.wordIDs, make([]uint32, cache.cells.Len()-len(cache.wordIDs))...)
			cells, latestIDs = src.cachedCells, cache.wordIDs
		}
	}
	markCount := f.MarkCount()
	for token := range ids {
		f.key = f.key[:0]
		for _, view := range f.Words.storedMarkViews {
			f.key = append(f.key, f.Context.views[view].marks[token])
		}
		if cells != nil && latestIDs[cells[token]] != 0 {
			ids[token] = latestIDs[cells[token]] - 1
			if bytes.Equal(f.key, f.marks[int(ids[token])*markCount:][:markCount]) {
				continue
			}
		}
		f.key = append(f.key, f.Context.batch.Cell(token, 0)...)
		ids[token] = f.Keys.Intern(f.key)
		if len(f.marks) < f.Keys.Len()*markCount {
			f.marks = append(f.marks, f.key[:markCount]...)
		}
		if cells != nil {
			latestIDs[cells[token]] = ids[token] + 1
		}
	}
}

// newPartialFrame returns a frame that computes only the views of templates, and extraViews.
func newPartialFrame(s *Set, templates []*Template, extraViews []int) *Frame {
	isUnused := make([]bool, len(s.views))
	hasFunctions := map[int]bool{} // by column
	for i, v := range s.views {
		// Each column keeps one view with functions, for which its cells must be UTF-8.
		isDerived := v.readsColumn() && !v.isIdentity()
		isUnused[i] = !isDerived || hasFunctions[v.column]
		hasFunctions[v.column] = hasFunctions[v.column] || isDerived
	}
	var markUsed func(index int)
	markUsed = func(index int) {
		isUnused[index] = false
		switch v := s.views[index]; {
		case v.hasSelector:
			markUsed(v.input)
		case v.marker != nil:
			isUnused[v.marksView] = false
			markUsed(v.input)
		}
	}
	for _, t := range templates {
		for _, m := range t.macros {
			markUsed(m.view)
		}
	}
	for _, view := range extraViews {
		markUsed(view)
	}
	return newFrame(s, isUnused)
}
