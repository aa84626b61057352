package dataset

import (
	"bytes"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/template"
)

// An attributeSource takes each cell before the label as a feature, so tokens have any number of slots.
//
// All attributes share one dictionary, which one thread fills in the order of the corpus. To keep that short, each
// worker numbers the names in its own batches, and passes on only the occurrences that may still have to be counted.
type attributeSource struct {
	group      *group
	dictionary featureDictionary
	workers    []attributeNames
}

// attributeNames are the attributes that one worker has seen.
type attributeNames struct {
	names  template.Interner
	counts []uint32 // [name] of its occurrences, up to group.maxCount
	ids    []uint32 // [name] its id in the dictionary, or 0 until that has been asked
}

// An attributeBatch holds the attributes of a batch, as numbered by a worker.
type attributeBatch struct {
	ids       []uint32
	values    []float32
	uncounted []uint32 // the ids that had not reached group.maxCount

	numbers []uint32 // scratch
}

// An attributePage is a packed attributeBatch.
type attributePage struct {
	names     *attributeNames // of the worker that numbered it
	firstSlot int
	counts    packedArray // [token] of its attributes
	ids       packedArray
	isNonzero packedArray // [attribute] its value, if all values are 0 or 1
	values    []float32   // [attribute] nil if all are 0 or 1
	slotCount int
}

func (a *attributePage) getValue(attribute int) float32 {
	if a.values != nil {
		return a.values[attribute]
	}
	return float32(a.isNonzero.get(attribute))
}

// getRow returns the row of an attribute's feature.
func (a *attributePage) getRow(attribute int, g *groupLayout) uint32 {
	return g.rowsByID[a.names.ids[a.ids.get(attribute)]]
}

func newAttributeSource(g *group, workerCount int) *attributeSource {
	s := &attributeSource{group: g, workers: make([]attributeNames, workerCount)}
	g.source, g.dictionary = s, &s.dictionary
	return s
}

// internNames fills b.attributes. Calls with different workers may run concurrently.
func (s *attributeSource) internNames(b *parsedBatch, worker int) {
	a, batch, names, page := &b.attributes, &b.batch, &s.workers[worker], &b.page.attributes
	a.ids, a.values, a.uncounted = a.ids[:0], a.values[:0], a.uncounted[:0]
	previousWidth := 0
	for token := range batch.TokenCount() {
		width := batch.Width(token) - 1
		for i := range width {
			// An attribute often has the name of the one above it, as those from the keys of a dictionary do.
			cell, id := int(batch.Rows[token])+i, uint32(0)
			if name := batch.Bytes(batch.Cells[cell]); i < previousWidth && bytes.Equal(name, batch.Bytes(batch.Cells[cell-previousWidth-1])) {
				id = a.ids[len(a.ids)-previousWidth]
			} else if id = names.names.Intern(name); int(id) == len(names.counts) {
				names.counts = append(names.counts, 0)
			}
			if names.counts[id] < s.group.maxCount {
				names.counts[id]++
				a.uncounted = append(a.uncounted, id)
			}
			a.ids, a.values = append(a.ids, id), append(a.values, batch.Value(cell))
		}
		previousWidth = width
	}
	page.names, page.ids = names, packNumbers(a.ids, uint32(len(names.counts)))
	a.numbers = alloc.Resize(a.numbers, max(batch.TokenCount(), len(a.ids)))
	numbers := a.numbers
	for token := range batch.TokenCount() {
		numbers[token] = uint32(batch.Width(token) - 1)
		nonzeroCount := 0
		for _, value := range a.values[int(batch.Rows[token])-token:][:numbers[token]] {
			if value != 0 {
				nonzeroCount++
			}
		}
		page.slotCount += max(nonzeroCount, 1)
	}
	page.counts = packNumbers(numbers[:batch.TokenCount()], uint32(len(a.ids)))
	if slices.ContainsFunc(a.values, func(value float32) bool { return value != 0 && value != 1 }) {
		page.values = slices.Clone(a.values)
		return
	}
	for i, value := range a.values {
		numbers[i] = uint32(value)
	}
	page.isNonzero = packNumbers(numbers[:len(a.values)], 1)
}

func (s *attributeSource) numberFeatures(b *parsedBatch, _ *workerScratch) {
	names, g := b.page.attributes.names, s.group
	names.ids = append(names.ids, make([]uint32, names.names.Len()-len(names.ids))...)
	for _, name := range b.attributes.uncounted {
		if names.ids[name] == 0 {
			key := names.names.At(name)
			s.dictionary.table.reserve(1)
			names.ids[name] = s.dictionary.intern(computeTag(template.Hash(key)), template.NoTuple, key).id
			g.growCounts()
		}
		if id := names.ids[name]; g.countOccurrence(id) {
			g.keepFeature(id, names.names.At(name))
		}
	}
}

func (s *attributeSource) memoryBytes() (total int64) {
	for i := range s.workers {
		total += s.workers[i].names.MemoryBytes() + 4*int64(cap(s.workers[i].ids)+cap(s.workers[i].counts))
	}
	return total
}

// allocateSlots returns the table for the pages' attributes whose value is not 0. A token without any gets one blank slot.
// The table has no values if all are 1.
func (s *attributeSource) allocateSlots(pages []*page, tokenCount int) SlotTable {
	for i := range s.workers {
		s.workers[i] = attributeNames{ids: s.workers[i].ids}
	}
	slotCount, hasValues := 0, false
	for _, p := range pages {
		p.attributes.firstSlot = slotCount
		slotCount += p.attributes.slotCount
		hasValues = hasValues || p.attributes.values != nil
	}
	table := SlotTable{IDs: alloc.Make[uint32](slotCount), Starts: alloc.Make[uint32](tokenCount + 1)}
	if hasValues {
		table.Values = alloc.MakeFloats(slotCount)
	}
	return table
}

// markZeroValuedPairs adds to pairs those of the attributes whose value is 0. They count as observed, but get no slots.
func (d *Dataset) markZeroValuedPairs(pairs pairSet, p *page, g *groupLayout) {
	a, attribute := &p.attributes, 0
	for token, label := range d.Gold[p.firstToken:][:p.tokenCount()] {
		for end := attribute + int(a.counts.get(token)); attribute < end; attribute++ {
			if label >= 0 && a.getValue(attribute) == 0 {
				pairs.add(int(a.getRow(attribute, g))*d.Layout.Shape.Stride + int(label))
			}
		}
	}
}

func (*attributeSource) fillNodeSlots(nodes *SlotTable, p *page, g *groupLayout) {
	a := &p.attributes
	slot, attribute := a.firstSlot, 0
	for token := range p.tokenCount() {
		firstSlot := slot
		nodes.IDs[slot] = g.rows[0]
		for end := attribute + int(a.counts.get(token)); attribute < end; attribute++ {
			value := a.getValue(attribute)
			if value == 0 {
				continue
			}
			nodes.IDs[slot] = a.getRow(attribute, g)
			if nodes.Values != nil {
				nodes.Values[slot] = value
			}
			slot++
		}
		slot = max(slot, firstSlot+1)
		nodes.Starts[p.firstToken+token+1] = uint32(slot)
	}
}

// compactAttributeSlots removes the blank slots, but leaves each token one. It removes
// the values too if all are then 1, and sets Nodes.Count.
func (d *Dataset) compactAttributeSlots() {
	nodes := &d.Nodes
	if nodes.Starts == nil {
		return
	}
	const blank = 0 // the attributes are the first group
	slotCount, from, hasValues := uint32(0), uint32(0), false
	appendSlot := func(row uint32, value float32) {
		nodes.IDs[slotCount] = row
		if nodes.Values != nil {
			nodes.Values[slotCount] = value
			hasValues = hasValues || value != 1
		}
		slotCount++
	}
	for token, to := range nodes.Starts[1:] {
		for slot := from; slot < to; slot++ {
			if row := nodes.IDs[slot]; row != blank && nodes.Values != nil {
				appendSlot(row, nodes.Values[slot])
			} else if row != blank {
				appendSlot(row, 1)
			}
		}
		if slotCount == nodes.Starts[token] {
			appendSlot(blank, 1)
		}
		nodes.Starts[token+1], from = slotCount, to
	}
	alloc.Release(nodes.IDs[slotCount:])
	nodes.IDs = nodes.IDs[:slotCount]
	if hasValues {
		alloc.Release(nodes.Values[slotCount:])
		nodes.Values = nodes.Values[:slotCount]
	} else {
		alloc.Release(nodes.Values)
		nodes.Values = nil
	}
	total := []uint64{uint64(slotCount)}
	d.Cluster.AllReduceUint64(total)
	nodes.Count = (int(total[0]) + d.TokenCount - 1) / d.TokenCount
	nodes.GroupStarts = []int{0, nodes.Count}
}
