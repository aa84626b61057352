package dataset

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/template"
)

// A templateSource numbers the expansions of some templates in one dictionary. Each template has one slot at every token.
//
// It serves the templates of one group, or those of a template.ShiftGroup. Then it expands only
// the first, and the others take its ids at a shift: an id stands for the text after the prefix.
type templateSource struct {
	dictionary featureDictionary
	expanded   []*template.Template
	lookahead  int // as in template.ShiftGroup; 0 if there are several expanded templates
	groups     []*group
	keyBuffer  []byte
}

// A patternOffset says where a template finds its ids: those of an expanded template, some positions later.
type patternOffset struct{ expandedIndex, shift int }

// newTemplateSources returns the sources of the groups that partition templates.
// members holds the indexes of each group's templates. Without mayShift, each group has its own source.
func newTemplateSources(cells *template.CellTable, templates []*template.Template, groups []*group, members [][]int, mayShift bool) (sources []*templateSource) {
	shiftedSources, shifts := make([]*templateSource, len(templates)), make([]int, len(templates)) // [template]
	for _, shiftGroup := range template.ShiftGroups(templates) {
		if len(shiftGroup) == 1 || !mayShift {
			continue
		}
		source := &templateSource{expanded: []*template.Template{templates[shiftGroup[0].Index]}, lookahead: shiftGroup.Lookahead()}
		for _, member := range shiftGroup {
			shiftedSources[member.Index], shifts[member.Index] = source, member.Shift
		}
	}
	for i, g := range groups {
		source, isShifted := shiftedSources[members[i][0]], true
		if source == nil {
			source, isShifted = &templateSource{expanded: g.templates}, false
		}
		for k, index := range members[i] {
			offset := patternOffset{expandedIndex: k}
			if isShifted {
				offset = patternOffset{shift: shifts[index]}
			}
			g.offsets = append(g.offsets, offset)
		}
		if source.groups == nil {
			source.dictionary.codec = cells.NewTupleCodec(source.expanded)
			sources = append(sources, source)
		}
		g.source, g.dictionary = source, &source.dictionary
		source.groups = append(source.groups, g)
	}
	return sources
}

func (s *templateSource) numberFeatures(b *parsedBatch, scratch *workerScratch) {
	s.numberPatterns(b, scratch)
	for _, g := range s.groups {
		s.countFeatures(g, b, scratch)
	}
}

// numberPatterns fills scratch.patternIDs, as [expanded template][position].
func (s *templateSource) numberPatterns(b *parsedBatch, scratch *workerScratch) {
	n, width := b.batch.TokenCount()+s.lookahead*b.batch.Len(), len(s.expanded)
	scratch.hashes = alloc.Resize(scratch.hashes, n*width)
	scratch.tuples = alloc.Resize(scratch.tuples, n*width)
	scratch.patternIDs = alloc.Resize(scratch.patternIDs, n*width)
	hashes, tuples, ids := scratch.hashes, scratch.tuples, scratch.patternIDs
	for k, t := range s.expanded {
		b.frame.ComputeHashesWithLookahead(t, s.lookahead, hashes[k*n:][:n])
		s.dictionary.codec.Encode(b.frame, k, s.lookahead, tuples[k*n:][:n])
	}
	table, starts, prefetchedCount := &s.dictionary.table, b.batch.Sentences, 0
	for sentence := range b.batch.Len() {
		start, end, padding := int(starts[sentence]), int(starts[sentence+1]), sentence*s.lookahead
		for position := start + padding; start < end && position < end+padding+s.lookahead; position++ {
			if position >= prefetchedCount {
				prefetchedCount = min(position+prefetchCount, n)
				table.reserve(prefetchCount * width)
				for k := range width {
					table.prefetchEntries(hashes[k*n+position : k*n+prefetchedCount])
				}
			}
			for i := position; i < len(hashes); i += n {
				tag := computeTag(hashes[i])
				e := table.findEntry(tag, tuples[i])
				if e.witness != tuples[i] || e.id == 0 {
					if tuples[i] == template.NoTuple {
						token := min(position-padding, end-1)
						s.keyBuffer = b.frame.AppendShiftedKey(s.keyBuffer[:0], s.expanded[i/n], token, position-padding-token)
					}
					e = s.dictionary.intern(tag, tuples[i], s.keyBuffer)
				}
				ids[i] = e.id
			}
		}
	}
}

// countFeatures counts a group's features, and stores their ids in the page. The bigram features of a sentence's first token get the id 0.
func (s *templateSource) countFeatures(g *group, b *parsedBatch, scratch *workerScratch) {
	n, starts := b.batch.TokenCount(), b.batch.Sentences
	positionCount := len(scratch.patternIDs) / len(s.expanded)
	scratch.ids = alloc.Resize(scratch.ids, n*len(g.templates))
	ids := scratch.ids // [template][token]
	for k, offset := range g.offsets {
		for sentence := range b.batch.Len() {
			dst := ids[k*n:][starts[sentence]:starts[sentence+1]]
			copy(dst, scratch.patternIDs[offset.expandedIndex*positionCount+int(starts[sentence])+sentence*s.lookahead+offset.shift:])
			if g.isBigram && len(dst) > 0 {
				dst[0] = 0
			}
		}
		b.page.ids[g.firstSlot+k] = packNumbers(ids[k*n:][:n], s.dictionary.table.size)
		if t := g.templates[k]; t.HasValue() {
			b.page.values[g.firstSlot+k] = make([]float32, n)
			b.frame.ComputeValues(t, b.page.values[g.firstSlot+k])
		}
	}
	g.growCounts()
	for token := range n {
		for i := token; i < len(ids); i += n {
			if g.countOccurrence(ids[i]) {
				s.keyBuffer = b.frame.AppendKey(s.keyBuffer[:0], g.templates[i/n], token)
				g.keepFeature(ids[i], s.keyBuffer)
			}
		}
	}
}

func (*templateSource) fillNodeSlots(nodes *SlotTable, p *page, g *groupLayout) {
	tokenCount, step, rowsByID := p.tokenCount(), nodes.Count, g.rowsByID
	for slot := g.group.firstSlot; slot < g.group.firstSlot+len(g.group.templates); slot++ {
		ids, rows := p.ids[slot], nodes.IDs[p.firstToken*step+slot:]
		for token := range tokenCount {
			rows[token*step] = rowsByID[ids.get(token)]
		}
		for token := 0; token < tokenCount && nodes.Values != nil; token++ {
			value := float32(1)
			if p.values[slot] != nil {
				value = p.values[slot][token]
			}
			nodes.Values[(p.firstToken+token)*step+slot] = value
		}
	}
}
