package crfpp

import (
	"encoding/binary"
	"math/bits"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// CRF++'s trie is a double array (Aoe, 1989) of units {base int32, check uint32}. Each node has a base of its own,
// and its child by a code is the unit at base+code if that unit's check is the base. The code of a byte is the byte
// plus one. Code 0 ends a key, and its unit holds ^id in place of a base. Unit 0 holds the root's base.
const (
	unitSize  = 8
	trieCodes = 257
)

var errMalformedTrie = codec.NewCorruptError("the feature trie is malformed")

func readUnit(units []byte, position int) (base int32, check uint32) {
	unit := binary.LittleEndian.Uint64(units[position*unitSize:])
	return int32(unit), uint32(unit >> 32)
}

func getCode(key []byte, depth int) int {
	if depth == len(key) {
		return 0
	}
	return int(key[depth]) + 1
}

// walkTrie visits the keys in order. One pass links each unit to its siblings, so no node has to try all codes.
func walkTrie(units []byte, visit func(key []byte, id int64) error) error {
	unitCount := len(units) / unitSize
	firstChild, sibling := make([]uint32, unitCount), make([]uint32, unitCount) // by base, and by position
	for position := unitCount - 1; position > 0; position-- {
		if _, parent := readUnit(units, position); parent != 0 && uint(position)-uint(parent) < trieCodes {
			sibling[position] = firstChild[parent]
			firstChild[parent] = uint32(position)
		}
	}
	root, _ := readUnit(units, 0)
	if root <= 0 || int(root) >= unitCount {
		return errMalformedTrie
	}
	type step struct{ position, depth uint32 }
	var key []byte
	remainingKeyBytes := model.MaxKeyBytes + 256*len(units) // bounds the total key length, which could otherwise be quadratic in the file's size
	stack := []step{{firstChild[root], 0}}
	firstChild[root] = 0
	for len(stack) > 0 && remainingKeyBytes >= 0 {
		s := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for s.position != 0 {
			if next := sibling[s.position]; next != 0 {
				stack = append(stack, step{next, s.depth})
			}
			base, parent := readUnit(units, int(s.position))
			key = key[:s.depth]
			if s.position == parent {
				remainingKeyBytes -= len(key)
				if err := visit(key, int64(^base)); err != nil {
					return err
				}
				break
			}
			if base <= 0 || int(base) >= unitCount || firstChild[base] == 0 {
				return errMalformedTrie
			}
			key = append(key, byte(s.position-parent-1))
			s = step{firstChild[base], s.depth + 1}
			firstChild[base] = 0 // marks the node as visited, to detect cycles
		}
	}
	if remainingKeyBytes < 0 {
		return errMalformedTrie
	}
	return nil
}

// A trieBuilder assigns each node the first base without conflicts, testing 64 bases per word.
// It searches only the last trieWindow positions, so its time is linear.
type trieBuilder struct {
	units           []byte
	occupied, bases bitset // positions that hold a unit; bases that a node has
	firstFree       int
	end             int // after the last occupied position
}

const trieWindow = 512

// buildTrie returns the units for sorted, distinct keys.
func buildTrie(keys *model.Keys, ids []int32) []byte {
	type node struct{ position, check, depth, first, end int } // over the keys from first to end
	b := trieBuilder{end: 1}
	b.ensureCapacity()
	b.occupied.set(0)
	var codes, starts []int
	for stack := []node{{end: keys.Len()}}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		codes, starts = codes[:0], starts[:0]
		for i := n.first; i < n.end; i++ {
			if code := getCode(keys.At(i), n.depth); i == n.first || code != codes[len(codes)-1] {
				codes = append(codes, code)
				starts = append(starts, i)
			}
		}
		base := b.allocateBase(codes)
		b.writeUnit(n.position, int32(base), n.check)
		for i, end := len(codes)-1, n.end; i >= 0; i, end = i-1, starts[i] {
			if codes[i] == 0 {
				b.writeUnit(base, ^ids[starts[i]], base)
			} else {
				stack = append(stack, node{base + codes[i], base, n.depth + 1, starts[i], end})
			}
		}
	}
	return b.units[:(b.end+trieCodes+1)*unitSize] // CRF++ reads without checking bounds
}

func (b *trieBuilder) writeUnit(position int, base int32, check int) {
	binary.LittleEndian.PutUint64(b.units[position*unitSize:], uint64(check)<<32|uint64(uint32(base)))
}

// allocateBase reserves and returns an unused base for which base+code is free for each of codes.
func (b *trieBuilder) allocateBase(codes []int) int {
	if len(codes) == 0 {
		return 1
	}
	b.firstFree = max(b.firstFree, b.end-trieWindow)
	for b.occupied.getWord(b.firstFree) == 1<<64-1 {
		b.firstFree += 64
	}
	base := max(1, b.firstFree-codes[0])
	for ; ; base += 64 {
		conflicts := b.bases.getWord(base)
		for _, code := range codes {
			conflicts |= b.occupied.getWord(base + code)
		}
		if conflicts != 1<<64-1 {
			base += bits.TrailingZeros64(^conflicts)
			break
		}
	}
	b.bases.set(base)
	for _, code := range codes {
		b.occupied.set(base + code)
	}
	b.end = max(b.end, base+codes[len(codes)-1]+1)
	b.ensureCapacity()
	return base
}

// ensureCapacity extends the arrays to at least end + 2×trieCodes positions, the most that the next search accesses.
func (b *trieBuilder) ensureCapacity() {
	if len(b.units)/unitSize >= b.end+2*trieCodes {
		return
	}
	wordCount := (2*b.end + 4*trieCodes) / 64
	b.units = model.GrowZeroed(b.units, wordCount*64*unitSize)
	b.occupied = model.GrowZeroed(b.occupied, wordCount+2)
	b.bases = model.GrowZeroed(b.bases, wordCount+2)
}

type bitset []uint64

func (s bitset) set(i int) { s[i>>6] |= 1 << (i & 63) }

// getWord returns the 64 bits that start at index i.
func (s bitset) getWord(i int) uint64 { return s[i>>6]>>(i&63) | s[i>>6+1]<<(63-i&63)<<1 }
