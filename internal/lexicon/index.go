package lexicon

import (
	"bytes"
	"iter"
	"math/bits"
	"math/rand/v2"
	"unicode/utf8"
)

// An index is a trie stored as an open-addressing hash table. Each entry, and each prefix of one that can end at a token
// boundary, has a slot with 60 bits of its hash and four flags, as has each later word of a phrase. A search step costs one cache miss regardless of the
// list's size, and the search stops as soon as no entry can match.
type index struct{ slots []uint64 }

type flags uint64

const (
	isEntry              flags = 1 << iota
	isWordPrefix               // a proper prefix of some single-word entry
	isPhrasePrefix             // followed by a space in some phrase
	isPhraseContinuation       // a word of some phrase, after its first
	allFlags             = isEntry | isWordPrefix | isPhrasePrefix | isPhraseContinuation
)

// A hash identifies a prefix: h' = high(p) XOR low(p), where p is the 128-bit product (h XOR byte) × multiplier.
// The index stores no strings, so the initial state and the multiplier are random in each process. No input can then
// be chosen to collide with an entry, and a chance match has a probability of about 2^-60 for each entry.
type hash uint64

var (
	emptyHash  = hash(rand.Uint64())
	multiplier = rand.Uint64() | 1<<63 | 1
)

func (h hash) appendByte(c byte) hash {
	high, low := bits.Mul64(uint64(h)^uint64(c), multiplier)
	return hash(high ^ low)
}

func (h hash) appendBytes(text []byte) hash {
	for _, c := range text {
		h = h.appendByte(c)
	}
	return h
}

func newIndex(entries []byte) *index {
	prefixCount := 0
	for range iteratePrefixes(entries) {
		prefixCount++
	}
	x := &index{make([]uint64, prefixCount+prefixCount/2+1)}
	for h, f := range iteratePrefixes(entries) {
		slot, key := x.findSlot(h)
		*slot |= key | uint64(f)
	}
	return x
}

// iteratePrefixes yields the hash and flag of each entry and of its prefixes, except the prefixes that it shares with the
// previous entry of the same kind (word or phrase). It also yields the words that continue a phrase.
func iteratePrefixes(entries []byte) iter.Seq2[hash, flags] {
	return func(yield func(hash, flags) bool) {
		var previousWord, previousPhrase []byte
		for line := range bytes.Lines(entries) {
			entry := bytes.TrimSuffix(line, []byte{'\n'})
			previous, prefixFlag := &previousWord, isWordPrefix
			if bytes.IndexByte(entry, ' ') >= 0 {
				previous, prefixFlag = &previousPhrase, isPhrasePrefix
			}
			h, sharesPrefix := emptyHash, true
			for i, c := range entry {
				isTokenBoundary := c == ' ' || prefixFlag == isWordPrefix && i > 0 && utf8.RuneStart(c)
				sharesPrefix = sharesPrefix && i < len(*previous) && (c == (*previous)[i])
				if isTokenBoundary && !sharesPrefix && !yield(h, prefixFlag) {
					return
				}
				h = h.appendByte(c)
			}
			*previous = entry
			if !yield(h, isEntry) {
				return
			}
			if _, rest, isPhrase := bytes.Cut(entry, space); isPhrase {
				for word := range bytes.SplitSeq(rest, space) {
					if !yield(emptyHash.appendBytes(word), isPhraseContinuation) {
						return
					}
				}
			}
		}
	}
}

// findSlot returns the slot that holds h, or the empty slot where h would be inserted, and the key bits of h.
func (x *index) findSlot(h hash) (slot *uint64, key uint64) {
	key = uint64(h^h>>32) * 0x9e3779b97f4a7c15 &^ uint64(allFlags)
	i, _ := bits.Mul64(key, uint64(len(x.slots)))
	for x.slots[i] != 0 && x.slots[i]&^uint64(allFlags) != key {
		i++
		if i == uint64(len(x.slots)) {
			i = 0
		}
	}
	return &x.slots[i], key
}

func (x *index) getFlags(h hash) flags {
	slot, _ := x.findSlot(h)
	return flags(*slot) & allFlags
}
