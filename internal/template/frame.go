package template

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
)

// A Frame is the workspace for expanding a Set's templates over one batch after another.
// Keep one for each worker: it caches the results of the templates' functions across batches.
// Between Loads, its other methods are safe for concurrent use.
type Frame struct {
	set             *Set
	columns         int // the minimum width of a row
	sources         []*source
	isUnused        []bool     // [view] the frame does not compute it
	boundaryDigests [][]digest // [view][maxRowOffset+distance]

	batch   *corpus.Batch
	views   []viewState
	numbers [][]float32 // [column][token], for the columns of real values
	scratch []byte

	firstResult   []byte // scratch for internCell
	seesCellsOnce bool   // no later batch repeats a cell, so the view caches are emptied for each

	storedMarkViews []int // the views whose marks are the bytes of each row's last cell; see NewWordFrames

	selections [][]int32 // [selector][token] the selected token, or noToken
}

// A viewState holds a view's value at each token of the batch.
type viewState struct {
	digests []digest
	ids     []uint32           // set by CellTable.Intern
	token   func(i int) []byte // returns the view's text, if a marker reads it
	marks   []uint8            // if the view has a marker
	source  *source            // if the view reads a column
}

// A source is a column that macros read as text.
type source struct {
	column           int
	plainView        int      // the view without functions, or -1
	derivedViews     []int    // the views with functions and no marker
	selectors        []int    // the used ones that read this column, as indexes in Set.selectors
	markerInputCount int      // of derivedViews
	digests          []digest // [token]
	ids              []uint32 // [token] set by CellTable.Intern
	cache            viewCache
	cachedCells      []uint32 // [token] its cell's id in cache, if the source has one
}

func (src *source) hasCache() bool { return len(src.derivedViews) > 0 || len(src.selectors) > 0 }

// newSources groups by their column the used views that read one, and the used selectors.
func (s *Set) newSources(isUnused []bool) (sources []*source) {
	byColumn := map[int]*source{}
	for i, v := range s.views {
		if v.marker != nil || isUnused[i] {
			continue
		}
		src := byColumn[v.column]
		if src == nil {
			src = &source{column: v.column, plainView: -1}
			byColumn[v.column] = src
			sources = append(sources, src)
		}
		switch {
		case v.hasSelector:
			if !slices.Contains(src.selectors, v.selector) {
				src.selectors = append(src.selectors, v.selector)
			}
		case v.isIdentity():
			src.plainView = i
		default:
			src.derivedViews = append(src.derivedViews, i)
			if v.isMarkerInput {
				src.markerInputCount++
			}
		}
	}
	return sources
}

// NewFrame returns an empty frame for the templates of s, which must pass CheckLists.
func NewFrame(s *Set) *Frame { return newFrame(s, make([]bool, len(s.views))) }

func newFrame(s *Set, isUnused []bool) *Frame {
	f := &Frame{
		set: s, columns: s.Columns(), sources: s.newSources(isUnused), isUnused: isUnused, boundaryDigests: s.buildBoundaryDigests(),
		views: make([]viewState, len(s.views)), selections: make([][]int32, len(s.selectors)),
	}
	if len(s.valueColumns) > 0 {
		f.numbers = make([][]float32, f.columns)
	}
	for _, src := range f.sources {
		if src.plainView >= 0 {
			f.views[src.plainView].token = func(token int) []byte { return f.batch.Cell(token, src.column) }
			f.views[src.plainView].source = src
		}
		textCount := 0
		for _, v := range src.derivedViews {
			f.views[v].source = src
			if textIndex := textCount; s.views[v].isMarkerInput {
				f.views[v].token = func(token int) []byte {
					return src.cache.texts.at(int(src.cachedCells[token])*src.markerInputCount + textIndex)
				}
				textCount++
			}
		}
	}
	return f
}

// Load prepares the frame for a parsed batch, which must not change while the frame is in use.
// If a row is invalid for the templates, Load truncates the batch to the sentences before the first such row,
// prepares the frame for those, and returns the error.
func (f *Frame) Load(b *corpus.Batch) error {
	f.batch = b
	var firstErr error
	for {
		token, err := f.computeViews()
		if err == nil {
			return firstErr
		}
		firstErr = err
		sentence := f.findSentence(token)
		b.Rows, b.Sentences = b.Rows[:b.Sentences[sentence]+1], b.Sentences[:sentence+1]
	}
}

// computeViews fills f.views and f.numbers. On an error, badToken is an invalid token, but not always the first.
func (f *Frame) computeViews() (badToken int, err error) {
	b := f.batch
	for token := range b.TokenCount() {
		if b.Width(token) < f.columns {
			return token, b.Errorf(token, "the templates need %d columns, but the row has %d", f.columns, b.Width(token))
		}
	}
	for _, src := range f.sources {
		src.digests = alloc.Resize(src.digests, b.TokenCount())
		if src.plainView >= 0 {
			f.views[src.plainView].digests = src.digests
		}
		if !src.hasCache() {
			f.hashCells(src)
		} else if token, err := f.deriveViews(src); err != nil {
			return token, err
		}
	}
	for i, v := range f.set.views {
		if v.marker != nil && !f.isUnused[i] {
			f.applyMarker(i)
		}
	}
	f.applySelectors()
	return f.parseNumbers()
}

func (f *Frame) hashCells(src *source) {
	b := f.batch
	digests, text := src.digests, b.Text
	for token, firstCell := range b.Rows[:len(digests)] {
		span := b.Cells[int(firstCell)+src.column]
		digests[token] = newDigest(text[span.Start:span.End])
	}
}

func (f *Frame) applyMarker(view int) {
	b, v, state := f.batch, f.set.views[view], &f.views[view]
	if v.marksView != view {
		state.marks = f.views[v.marksView].marks
	} else if i := slices.Index(f.storedMarkViews, view); i >= 0 {
		state.marks = alloc.Resize(state.marks, b.TokenCount())
		for token := range state.marks {
			state.marks[token] = b.Cell(token, b.Width(token)-1)[i]
		}
	} else {
		state.marks = alloc.Resize(state.marks, b.TokenCount())
		clear(state.marks)
		src := f.views[v.input].source
		input := markerInput{f.views[v.input].token, f.views[v.input].digests, src.cachedCells, src.cache.getListFlags(view)}
		for s := range b.Len() {
			v.marker.mark(state.marks, input, int(b.Sentences[s]), int(b.Sentences[s+1]))
		}
	}
	state.digests = alloc.Resize(state.digests, b.TokenCount())
	for token, mark := range state.marks {
		state.digests[token] = v.results[mark].digest
	}
}

func (f *Frame) parseNumbers() (badToken int, err error) {
	if len(f.set.valueColumns) == 0 {
		return 0, nil
	}
	b := f.batch
	for _, column := range f.set.valueColumns {
		f.numbers[column] = alloc.Resize(f.numbers[column], b.TokenCount())
	}
	for token := range b.TokenCount() {
		for _, column := range f.set.valueColumns {
			text := b.Cell(token, column)
			x, isValid := parseNumber(text)
			if !isValid {
				return token, b.Errorf(token, "column %d is %.40q, but %%v needs a finite number", column, text)
			}
			f.numbers[column][token] = x
		}
	}
	return 0, nil
}

// findSentence returns the index of the sentence that contains token. It is never an empty sentence.
func (f *Frame) findSentence(token int) int {
	next, _ := slices.BinarySearch(f.batch.Sentences, uint32(token)+1)
	return next - 1
}
