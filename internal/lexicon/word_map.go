package lexicon

import (
	"bytes"
	"hash/maphash"
	"iter"
	"math/bits"
)

// A word map is a List whose entries are a word, a tab and the word's value. No other List contains a tab.
var tab = []byte{'\t'}

// IsMap reports whether the list is a non-empty word map.
func (l *List) IsMap() bool {
	firstEntry, _, _ := bytes.Cut(l.entries, []byte{'\n'})
	return bytes.Contains(firstEntry, tab)
}

// Values yields the value of each word of a word map.
func (l *List) Values() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(l.entries) {
			_, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte{'\n'}), tab)
			if !yield(value) {
				return
			}
		}
	}
}

// FindValue returns the value of word in a word map, or nil if it has none.
func (l *List) FindValue(word []byte) []byte {
	var fromEntry []byte // the entries from that of word on
	if table := l.valueIndex.getTable(l.entries, newValueTable); table != nil {
		fromEntry = table.findEntry(l.entries, word)
	} else if !bytes.Contains(word, tab) {
		c := cursor{candidates: l.entries}
		c.filterCandidates(word)
		c.filterCandidates(tab)
		fromEntry = c.candidates
	}
	if len(fromEntry) == 0 {
		return nil
	}
	value, _, _ := bytes.Cut(fromEntry[len(word)+1:], []byte{'\n'})
	return value
}

// A valueTable is an open-addressing hash table from a word to its entry.
type valueTable struct {
	seed  maphash.Seed
	slots []uint32 // the entry's byte offset plus one, or 0 in a free slot; the length is a power of 2
}

func newValueTable(entries []byte) *valueTable {
	entryCount := bytes.Count(entries, []byte{'\n'}) + 1
	t := &valueTable{maphash.MakeSeed(), make([]uint32, 2<<bits.Len(uint(entryCount)))}
	offset := 0
	for line := range bytes.Lines(entries) {
		if word, _, hasValue := bytes.Cut(line, tab); hasValue {
			*t.findSlot(entries, word) = uint32(offset + 1)
		}
		offset += len(line)
	}
	return t
}

// findSlot returns the slot of word, or the free slot where it would be inserted.
func (t *valueTable) findSlot(entries, word []byte) *uint32 {
	for i := maphash.Bytes(t.seed, word); ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if key, _, _ := bytes.Cut(entries[*slot-1:], tab); bytes.Equal(key, word) {
			return slot
		}
	}
}

func (t *valueTable) findEntry(entries, word []byte) []byte {
	if slot := *t.findSlot(entries, word); slot != 0 {
		return entries[slot-1:]
	}
	return nil
}
