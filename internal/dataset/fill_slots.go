package dataset

import (
	"runtime/debug"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/parallel"
)

// fillSlots copies the pages, which hold ids template by template, to d, which holds rows token by token.
func (r *reader) fillSlots(d *Dataset, groups []groupLayout) {
	unigramGroupCount := slices.IndexFunc(groups, func(g groupLayout) bool { return g.group.isBigram })
	if unigramGroupCount < 0 {
		unigramGroupCount = len(groups)
	}
	unigramGroups, bigramGroups := groups[:unigramGroupCount], groups[unigramGroupCount:]
	d.Nodes, d.Edges = newSlotTable(unigramGroups), newSlotTable(bigramGroups)
	if r.attributes != nil {
		d.Nodes = r.attributes.allocateSlots(r.pages, r.tokenCount)
	} else {
		d.Nodes.IDs = alloc.Make[uint32](r.tokenCount * d.Nodes.Count)
	}
	if r.hasValues {
		d.Nodes.Values = alloc.MakeFloats(len(d.Nodes.IDs))
	}
	d.copySentenceWeights(r.pages)
	d.Classes = alloc.Make[uint32](r.tokenCount)
	d.assignClasses(r.pages, bigramGroups)
	zeroValuedPairs := make([]pairSet, parallel.WorkerCount(r.options.Threads)) // [worker]
	// The slots take physical memory only as they are written, so in a few stages they can replace the pages.
	for pages := range slices.Chunk(r.pages, len(r.pages)/4+1) {
		r.freeGarbage()
		parallel.For(r.options.Threads, len(pages), func(worker, i int) {
			p := pages[i]
			if r.attributes != nil && d.pairFilter != (PairFilter{}) {
				if zeroValuedPairs[worker] == nil {
					zeroValuedPairs[worker] = d.newPairSet()
				}
				d.markZeroValuedPairs(zeroValuedPairs[worker], p, &groups[0])
			}
			for i := range unigramGroups {
				unigramGroups[i].group.source.fillNodeSlots(&d.Nodes, p, &unigramGroups[i])
			}
			*p = page{}
		})
	}
	clear(groups)
	r.groups, r.sources = nil, nil
	r.freeGarbage()
	d.countSentences()
	observedPairs := d.newPairSet()
	for _, pairs := range zeroValuedPairs {
		observedPairs.addAll(pairs)
	}
	d.selectPairs(observedPairs)
	d.compactAttributeSlots()
	d.normalizeValues()
}

func (d *Dataset) copySentenceWeights(pages []*page) {
	for _, p := range pages {
		if p.weights != nil && d.Weights == nil {
			d.Weights = slices.Repeat([]float32{1}, len(d.Gold))
		}
		if p.weights != nil {
			copy(d.Weights[p.firstToken:], p.weights)
		}
	}
}

// freeGarbage returns the garbage of a large corpus to the system. The next
// allocations are large arrays, which would not fit in the gaps that it leaves.
func (r *reader) freeGarbage() {
	if max(int64(r.tokenCount*r.slotCount), r.cellCount) > 1<<21 {
		debug.FreeOSMemory()
	}
}

// newSlotTable returns a table with no items, and a slot for each template of the groups.
func newSlotTable(groups []groupLayout) SlotTable {
	table := SlotTable{GroupStarts: []int{0}}
	for _, g := range groups {
		table.Count += len(g.group.templates)
		table.GroupStarts = append(table.GroupStarts, table.Count)
	}
	return table
}

// assignClasses sets Classes, ClassCount and the slots of Edges.
func (d *Dataset) assignClasses(pages []*page, groups []groupLayout) {
	var rows []uint32
	for _, g := range groups {
		rows = append(rows, slices.Repeat(g.rows[:1], len(g.group.templates))...)
	}
	var classes lattice.ClassTable
	classes.Reset(rows) // lattice.Start has only blanks
	class := uint32(lattice.Start)
	isConstant := !slices.ContainsFunc(groups, func(g groupLayout) bool { return !g.group.isConstant() })
	for _, p := range pages {
		for sentence, start := range p.sentenceStarts[:len(p.sentenceStarts)-1] {
			for token := int(start) + 1; token < int(p.sentenceStarts[sentence+1]); token++ {
				isFirst := class == lattice.Start
				if hasChanged := (isFirst || !isConstant) && p.updateRows(rows, token, groups); hasChanged || isFirst {
					class = classes.Intern(rows)
				}
				d.Classes[p.firstToken+token] = class
			}
		}
	}
	d.ClassCount, d.Edges.IDs = classes.Len(), classes.Rows
}

// updateRows sets rows to those that the groups' slots name at a token, and reports whether that changed them.
func (p *page) updateRows(rows []uint32, token int, groups []groupLayout) (hasChanged bool) {
	for i := range groups {
		g := &groups[i]
		for _, ids := range p.ids[g.group.firstSlot:][:len(g.group.templates)] {
			row := g.rowsByID[ids.get(token)]
			hasChanged = hasChanged || row != rows[0]
			rows[0] = row
			rows = rows[1:]
		}
	}
	return hasChanged
}
