package lattice

import (
	"math/bits"
	"slices"
)

// A ClassTable numbers the distinct lists of bigram features, in the order of their first appearance.
// Tokens with equal lists form a class, and share one transition matrix.
type ClassTable struct {
	// Rows holds each class's list, as [class][feature]. It is read-only, and valid until the next Reset.
	Rows []uint32

	width      int
	classCount int
	slots      []uint32 // open addressing; Start marks a free slot
}

// Reset leaves only the class Start, with the given list. All later lists must have its length.
func (c *ClassTable) Reset(startRows []uint32) {
	c.Rows = append(c.Rows[:0], startRows...)
	c.width = len(startRows)
	c.classCount = 1
	c.resize(16)
}

// Len returns the number of classes, Start included.
func (c *ClassTable) Len() int { return c.classCount }

// Intern returns the class of a list, which is never Start, and adds the class if it is new.
func (c *ClassTable) Intern(rows []uint32) uint32 {
	slot := c.findSlot(rows)
	if *slot != Start {
		return *slot
	}
	class := uint32(c.classCount)
	*slot = class
	c.Rows = append(c.Rows, rows...)
	c.classCount++
	if 2*c.classCount > len(c.slots) {
		c.resize(4 * len(c.slots))
	}
	return class
}

func (c *ClassTable) getRows(class uint32) []uint32 { return c.Rows[int(class)*c.width:][:c.width] }

func (c *ClassTable) findSlot(rows []uint32) *uint32 {
	var hash uint64
	for _, row := range rows {
		hash = (hash ^ hash>>32 ^ uint64(row)) * 0x9e3779b97f4a7c15
	}
	mask := uint64(len(c.slots) - 1)
	for i := hash >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if class := c.slots[i]; class == Start || slices.Equal(c.getRows(class), rows) {
			return &c.slots[i]
		}
	}
}

// resize rebuilds the table with slotCount slots, which is a power of two.
func (c *ClassTable) resize(slotCount int) {
	c.slots = slices.Grow(c.slots[:0], slotCount)[:slotCount]
	clear(c.slots)
	for class := uint32(1); int(class) < c.classCount; class++ {
		*c.findSlot(c.getRows(class)) = class
	}
}
