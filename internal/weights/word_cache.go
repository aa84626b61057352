package weights

import (
	"cmp"
	"slices"
	"unsafe"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A WordCache is one goroutine's shortcut to the unigram scores of a loaded Store. A word template reads one cell of
// column 0, such as the suffix of the previous word, and that token's marks, such as its position in a list's entry.
// For each distinct word with its marks, and each row, the cache holds the sum of
// those templates' weights, so a token costs one addition for each row instead of a lookup for each template.
//
// Rounded weights have exact sums in any order, so the scores equal those of a Finder.
type WordCache struct {
	// Frame must be loaded with each batch. It expands the bigram templates, and the unigram ones that read more than a word.
	Frame *template.Frame

	frames                    template.WordFrames
	wordFinder, contextFinder Finder
	rows                      []wordRow
	maxOffset                 int       // the largest |row|
	shape                     vec.Shape // of a row of scores

	// If expander is not nil, the scores are those of the label parts, and only the token's own word is cached.
	expander   *lattice.ColumnScorer
	partScores []float32 // [token][Stride]
	nodeStride int

	// Entries 0 to 2*maxOffset-1 are the boundary tokens before and after a sentence, and frames.Keys follow.
	scores []float32 // [entry][row][Stride]

	newWords corpus.Batch
	cells    []string  // one row of newWords, which ends with the marks
	wordIDs  []uint32  // [token] in frames.Keys
	entries  []uint32  // [position] of one sentence and its boundary tokens
	slots    []uint32  // [token][row] indexes of rows in scores
	sums     []float32 // [token][Stride]
}

// A wordRow is the slots [from, to) of wordFinder, whose templates read the row offset.
type wordRow struct{ offset, from, to int }

// The cache is used where it saves most lookups, and while it and its batches are small.
const (
	minTemplatesPerRow   = 3
	maxCachedStride      = 64
	maxCachedParts       = 512
	maxCachedOffset      = 8
	maxCachedFloats      = 1 << 23
	maxCachedWordBytes   = 1 << 23
	maxCachedBatchTokens = 1 << 15
)

// NewWordCache returns a cache for the unigram store of m, or nil if it would not be exact or not be faster.
// The store must be loaded.
func (s *Store) NewWordCache(m *model.Model) *WordCache {
	set := m.Templates
	if !hasExactSums(m) || m.CellEncoding.NeedsConversion() {
		return nil
	}
	c := &WordCache{shape: s.layout.shape, cells: slices.Repeat([]string{"0"}, max(set.Columns(), 1)+1)}
	maxOffset := maxCachedOffset
	if c.shape.Stride > maxCachedStride {
		rows := s.loaded.Load().rows.sparse
		if rows == nil || rows.hasLabelWeights || rows.layout[partColumns].width > maxCachedParts || s.sparse.LabelParts.PartCount() == 0 {
			return nil
		}
		c.expander, c.nodeStride, c.shape, maxOffset = s.newColumnScorer(), c.shape.Stride, vec.NewShape(rows.layout[partColumns].width), 0
	}
	var wordIndexes, contextIndexes []int
	offsets := make([]int, len(s.templates))
	for _, group := range s.shiftGroups {
		isCached := true
		for _, member := range group {
			offset, isWordTemplate := set.FindWordRow(s.templates[member.Index])
			offsets[member.Index] = offset
			isCached = isCached && isWordTemplate && max(offset, -offset) <= maxOffset
		}
		for _, member := range group {
			if isCached {
				wordIndexes = append(wordIndexes, member.Index)
			} else {
				contextIndexes = append(contextIndexes, member.Index)
			}
		}
	}
	slices.SortFunc(wordIndexes, func(a, b int) int { return cmp.Compare(offsets[a], offsets[b]) })
	for slot, i := range wordIndexes {
		if slot == 0 || offsets[i] != offsets[wordIndexes[slot-1]] {
			c.rows = append(c.rows, wordRow{offset: offsets[i], from: slot})
		}
		c.rows[len(c.rows)-1].to = slot + 1
		c.maxOffset = max(c.maxOffset, offsets[i], -offsets[i])
	}
	if len(wordIndexes) < minTemplatesPerRow*max(len(c.rows), 1) {
		return nil
	}
	c.wordFinder, c.contextFinder = s.newSubsetFinder(wordIndexes), s.newSubsetFinder(contextIndexes)
	c.wordFinder.sumsParts, c.contextFinder.sumsParts = c.expander != nil, c.expander != nil
	c.frames = template.NewWordFrames(set, slices.Concat(c.contextFinder.Templates, set.Bigram), c.wordFinder.Templates)
	c.Frame = c.frames.Context
	return c
}

// IsLoaded reports whether all weights have been loaded.
func (s *Store) IsLoaded() bool {
	table := s.loaded.Load()
	return table != nil && table.err == nil
}

// newSubsetFinder returns a finder whose slots are the templates with the given indexes, which are whole shift groups.
func (s *Store) newSubsetFinder(indexes []int) Finder {
	subset := &Store{sparse: s.sparse, layout: s.layout}
	subset.loaded.Store(s.loaded.Load())
	slotOfTemplate := map[int]int{}
	for slot, i := range indexes {
		subset.templates = append(subset.templates, s.templates[i])
		slotOfTemplate[i] = slot
	}
	for _, group := range s.shiftGroups {
		if _, isInSubset := slotOfTemplate[group[0].Index]; isInSubset {
			group = slices.Clone(group)
			for i := range group {
				group[i].Index = slotOfTemplate[group[i].Index]
			}
			subset.shiftGroups = append(subset.shiftGroups, group)
		}
	}
	return subset.NewFinder()
}

// Accepts reports whether the cache, which may be nil, can score b.
func (c *WordCache) Accepts(b *corpus.Batch) bool {
	return c != nil && b.TokenCount() <= maxCachedBatchTokens
}

// SumUnigrams is Finder.Find and Finder.SumUnigrams for b, which is loaded in c.Frame.
func (c *WordCache) SumUnigrams(nodes []float32, b *corpus.Batch) error {
	if c.expander == nil {
		return c.sumScores(nodes, b)
	}
	c.partScores = alloc.Resize(c.partScores, b.TokenCount()*c.shape.Stride)
	if err := c.sumScores(c.partScores, b); err != nil {
		return err
	}
	c.expander.ScoreParts(nodes, c.nodeStride, c.partScores)
	return nil
}

// sumScores sets each token's row of nodes, whose layout is c.shape.
func (c *WordCache) sumScores(nodes []float32, b *corpus.Batch) error {
	if len(c.scores) > maxCachedFloats || c.frames.Keys.MemoryBytes() > maxCachedWordBytes {
		c.frames.ResetKeys()
		c.scores = c.scores[:0]
	}
	oldWordCount := c.frames.Keys.Len()
	c.fillSlots(b)
	if err := c.addWords(oldWordCount); err != nil {
		return err
	}
	c.shape.Gather(nodes, c.scores, vec.Slots{IDs: c.slots, Count: len(c.rows), Step: len(c.rows)}, 1)
	if len(c.contextFinder.Templates) == 0 {
		return nil
	}
	if err := c.contextFinder.Find(c.Frame, b, b.TokenCount()); err != nil {
		return err
	}
	c.sums = alloc.Resize(c.sums, len(nodes))
	c.contextFinder.SumUnigrams(c.sums)
	vec.AddScaled(nodes, nodes, 1, c.sums)
	return nil
}

// fillSlots interns the words of b, and sets c.slots.
func (c *WordCache) fillSlots(b *corpus.Batch) {
	c.wordIDs = alloc.Resize(c.wordIDs, b.TokenCount())
	c.frames.InternWords(c.wordIDs)
	c.slots = alloc.Resize(c.slots, b.TokenCount()*len(c.rows))
	for s := range b.Len() {
		start, end := int(b.Sentences[s]), int(b.Sentences[s+1])
		c.entries = c.entries[:0]
		for entry := range c.maxOffset {
			c.entries = append(c.entries, uint32(entry))
		}
		for _, id := range c.wordIDs[start:end] {
			c.entries = append(c.entries, uint32(2*c.maxOffset)+id)
		}
		for entry := range c.maxOffset {
			c.entries = append(c.entries, uint32(c.maxOffset+entry))
		}
		slots, rowCount := c.slots[start*len(c.rows):], len(c.rows)
		for k, row := range c.rows {
			for i, entry := range c.entries[c.maxOffset+row.offset:][:end-start] {
				slots[i*rowCount+k] = entry*uint32(rowCount) + uint32(k)
			}
		}
	}
}

// addWords computes the scores of the words from index first on, and those of the boundary tokens. It scores one sentence
// of the words between maxOffset copies of the first and of the last, in which a row of some token reads each of them.
func (c *WordCache) addWords(first int) error {
	wordCount, stride := c.frames.Keys.Len()-first, c.shape.Stride
	if wordCount == 0 {
		return nil
	}
	c.newWords.Reset()
	for i := -c.maxOffset; i < wordCount+c.maxOffset; i++ {
		key := c.frames.Keys.At(uint32(first + min(max(i, 0), wordCount-1)))
		text := unsafe.String(unsafe.SliceData(key), len(key)) // AddRow copies it
		c.cells[len(c.cells)-1], c.cells[0] = text[:c.frames.MarkCount()], text[c.frames.MarkCount():]
		c.newWords.AddRow(c.cells...)
	}
	c.newWords.EndSentence()
	tokenCount, f := c.newWords.TokenCount(), &c.wordFinder
	if err := c.frames.Words.Load(&c.newWords); err != nil {
		return err
	}
	if err := f.Find(c.frames.Words, &c.newWords, tokenCount); err != nil {
		return err
	}
	c.growScores((2*c.maxOffset + c.frames.Keys.Len()) * len(c.rows) * stride)
	c.sums = alloc.Resize(c.sums, tokenCount*stride)
	allSlots := f.Slots
	for k, row := range c.rows {
		f.Slots.IDs, f.Slots.Count = allSlots.IDs[row.from:], row.to-row.from
		f.SumUnigrams(c.sums)
		for token := range tokenCount {
			if entry, found := c.findEntry(token+row.offset, first); found {
				copy(c.scores[(entry*len(c.rows)+k)*stride:][:stride], c.sums[token*stride:])
			}
		}
	}
	f.Slots = allSlots
	return nil
}

// growScores extends c.scores to n elements. Spare capacity takes no physical memory, so it is generous.
func (c *WordCache) growScores(n int) {
	if oldScores := c.scores; n > cap(oldScores) {
		c.scores = alloc.MakeFloats(max(n, min(64*n, maxCachedFloats*5/4)))
		copy(c.scores, oldScores)
		alloc.Release(oldScores)
	}
	c.scores = c.scores[:n]
}

// findEntry returns the entry at a position of newWords, which starts with the word first. A padding copy has none.
func (c *WordCache) findEntry(position, first int) (entry int, found bool) {
	tokenCount := c.newWords.TokenCount()
	switch {
	case position < 0:
		return c.maxOffset + position, true
	case position >= tokenCount:
		return c.maxOffset + position - tokenCount, true
	}
	return c.maxOffset + first + position, position >= c.maxOffset && position < tokenCount-c.maxOffset
}
