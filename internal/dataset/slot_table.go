package dataset

import (
	"iter"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// A SlotTable holds the slots of many items, Count for each unless it has Starts. Slots of different
// groups never name the same row, so groups can be written to in parallel.
type SlotTable struct {
	IDs    []uint32
	Values []float32 // parallel to IDs; nil if all are 1
	Count  int
	// Starts, if not nil, holds the index in IDs of each item's first slot, and then len(IDs). Every item
	// has a slot, Count is their mean number, rounded up, and all slots are in one group.
	Starts      []uint32
	GroupStarts []int // [groups+1] the first slot of each
}

// A SlotRange is the slots [From, To) of each item.
type SlotRange struct{ From, To int }

func (s *SlotTable) getStart(item int) int {
	if s.Starts != nil {
		return int(s.Starts[item])
	}
	return item * s.Count
}

// GetIDs returns the IDs of the items [from, to).
func (s *SlotTable) GetIDs(from, to int) []uint32 { return s.IDs[s.getStart(from):s.getStart(to)] }

// appendItems appends the items [from, to) of another table with the same groups.
func (s *SlotTable) appendItems(source *SlotTable, from, to int) {
	for item := from; item < to && source.Starts != nil; item++ {
		s.Starts = append(s.Starts, uint32(len(s.IDs)+source.getStart(item+1)-source.getStart(from)))
	}
	s.IDs = append(s.IDs, source.GetIDs(from, to)...)
	if source.Values != nil {
		s.Values = append(s.Values, source.Values[source.getStart(from):source.getStart(to)]...)
	}
}

// appendToLastItem adds a slot with the value 1 to the last item.
func (s *SlotTable) appendToLastItem(row uint32) {
	s.IDs = append(s.IDs, row)
	if s.Values != nil {
		s.Values = append(s.Values, 1)
	}
	if s.Starts != nil {
		s.Starts[len(s.Starts)-1]++
	}
}

// newEmpty returns a table with the groups of s, no items, and capacity for so many slots.
func (s *SlotTable) newEmpty(capacity int) SlotTable {
	empty := SlotTable{IDs: alloc.Make[uint32](capacity)[:0], Count: s.Count, GroupStarts: slices.Clone(s.GroupStarts)}
	if s.Starts != nil {
		empty.Starts = []uint32{0}
	}
	return empty
}

// GetSlots returns all slots of the items from firstItem on.
func (s *SlotTable) GetSlots(firstItem int) vec.Slots {
	return s.GetSlotRange(firstItem, SlotRange{0, s.Count})
}

// GetSlotRange returns a range of the slots of the items from firstItem on.
func (s *SlotTable) GetSlotRange(firstItem int, r SlotRange) vec.Slots {
	offset := s.getStart(firstItem) + r.From
	slots := vec.Slots{IDs: s.IDs[offset:], Count: r.To - r.From, Step: s.Count}
	if s.Starts != nil {
		slots.Starts = s.Starts[firstItem:]
	}
	if s.Values != nil {
		slots.Values = s.Values[offset:]
	}
	return slots
}

// Partition cuts the slots, between groups, into at most partCount ranges of similar size.
func (s *SlotTable) Partition(partCount int) iter.Seq[SlotRange] {
	return func(yield func(SlotRange) bool) {
		for from, part := 0, 1; from < s.Count; part++ {
			group, _ := slices.BinarySearch(s.GroupStarts, part*s.Count/partCount)
			if to := s.GroupStarts[group]; to > from {
				if !yield(SlotRange{from, to}) {
					return
				}
				from = to
			}
		}
	}
}
