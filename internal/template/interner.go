package template

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// An Interner numbers distinct byte strings from 0, in the order of their first appearance.
// It compares the strings when their hashes match, so it is exact. The zero value is empty.
type Interner struct {
	slots []internerSlot // open addressing with linear probing; the length is 0 or a power of 2
	texts textList       // [id]
}

type internerSlot struct {
	tag       uint32 // the high bits of the mixed hash
	idPlusOne uint32 // 0 in a free slot
}

// Len returns the number of distinct strings.
func (in *Interner) Len() int { return len(in.texts.ends) }

// At returns the string with the given id. The caller must not modify it.
func (in *Interner) At(id uint32) []byte { return in.texts.at(int(id)) }

// Find returns the id of text, if it has one.
func (in *Interner) Find(text []byte) (id uint32, found bool) {
	if len(in.slots) == 0 {
		return 0, false
	}
	slot := in.findSlot(text, computeTag(hashText(text)))
	return slot.idPlusOne - 1, slot.idPlusOne != 0
}

// Intern returns the id of text, which is the previous Len() if text is new.
func (in *Interner) Intern(text []byte) uint32 { return in.internHashed(text, hashText(text)) }

var textSeed = maphash.MakeSeed()

// hashText is faster than Hash, which it uses only under the bases with which SetHashBase forces collisions.
func hashText(text []byte) uint64 {
	if tables.base < 2 {
		return Hash(text)
	}
	return maphash.Bytes(textSeed, text)
}

// internCell is Intern for an interner that is also filled by internHashed.
func (in *Interner) internCell(text []byte) uint32 { return in.internHashed(text, Hash(text)) }

// internHashed is Intern for a caller that has a hash of text. All strings of one interner must have the same hash function.
func (in *Interner) internHashed(text []byte, hash uint64) uint32 {
	if 2*in.Len() >= len(in.slots) {
		in.grow()
	}
	tag := computeTag(hash)
	slot := in.findSlot(text, tag)
	if slot.idPlusOne == 0 {
		in.texts.add(text)
		*slot = internerSlot{tag, uint32(in.Len())}
	}
	return slot.idPlusOne - 1
}

// MemoryBytes returns the size of the interner's arrays.
func (in *Interner) MemoryBytes() int64 {
	return 8*int64(len(in.slots)+cap(in.texts.ends)) + int64(cap(in.texts.bytes))
}

// reset removes all strings and keeps the memory.
func (in *Interner) reset() {
	clear(in.slots)
	in.texts.reset()
}

func computeTag(hash uint64) uint32 { return uint32(Mix(hash) >> 32) }

func (in *Interner) firstProbeIndex(tag uint32) int {
	index, _ := bits.Mul64(uint64(tag)<<32, uint64(len(in.slots)))
	return int(index)
}

// findSlot returns the slot of text, or the free slot where it would be inserted.
func (in *Interner) findSlot(text []byte, tag uint32) *internerSlot {
	for i := in.firstProbeIndex(tag); ; i = (i + 1) & (len(in.slots) - 1) {
		slot := &in.slots[i]
		if slot.idPlusOne == 0 || slot.tag == tag && bytes.Equal(in.At(slot.idPlusOne-1), text) {
			return slot
		}
	}
}

func (in *Interner) grow() {
	oldSlots := in.slots
	in.slots = make([]internerSlot, max(64, 2*len(oldSlots)))
	for _, slot := range oldSlots {
		if slot.idPlusOne == 0 {
			continue
		}
		i := in.firstProbeIndex(slot.tag)
		for in.slots[i].idPlusOne != 0 {
			i = (i + 1) & (len(in.slots) - 1)
		}
		in.slots[i] = slot
	}
}

// A textList is a list of byte strings in two flat arrays. The zero value is empty.
type textList struct {
	bytes []byte
	ends  []int // [string] its end offset in bytes
}

func (t *textList) reset() { t.bytes, t.ends = t.bytes[:0], t.ends[:0] }

func (t *textList) add(text []byte) {
	t.bytes = append(t.bytes, text...)
	t.ends = append(t.ends, len(t.bytes))
}

func (t *textList) at(i int) []byte {
	start := 0
	if i > 0 {
		start = t.ends[i-1]
	}
	return t.bytes[start:t.ends[i]]
}
