package template

import (
	"math/bits"
	"math/rand/v2"
)

const (
	// modulus is the Mersenne prime 2⁶¹-1, so x ≡ x&modulus + x>>61.
	modulus = 1<<61 - 1
	// chunkBytes is the number of residues that can be summed in 64 bits, with room for one more.
	chunkBytes = 7
)

// hashTables holds the multiples of the base that newDigest needs.
type hashTables struct {
	base         uint64
	terms        [chunkBytes][256]uint64 // [i][c] (c+1)·base^(i+1)
	scaledPowers [chunkBytes + 1]uint64  // [i] base^i << 3
}

// tables is drawn once per process, from a generator that the operating system seeds.
var tables = newHashTables(2 + rand.Uint64N(modulus-3))

func newHashTables(base uint64) *hashTables {
	t := &hashTables{base: base}
	t.scaledPowers[0] = 1 << 3
	for i := range t.terms {
		power := reduce(multiply(base, t.scaledPowers[i]))
		t.scaledPowers[i+1] = power << 3
		var term uint64
		for c := range t.terms[i] {
			term = reduce(term + power)
			t.terms[i][c] = term
		}
	}
	return t
}

// SetHashBase replaces the random base and returns the previous one. It lets tests force collisions:
// with base 1 all anagrams collide, and with base 0 all strings do. It invalidates every existing Set, Frame
// and hash, and must not run concurrently with any use of this package.
func SetHashBase(base uint64) (previous uint64) {
	previous = tables.base
	tables = newHashTables(base)
	return previous
}

// Hash returns Σ (key[i]+1)·base^(len(key)-i) modulo 2⁶¹-1, where base is random per process.
//
// The difference of the hashes of two distinct keys of at most n bytes is a non-constant polynomial in base
// of degree at most n. It takes any given value, such as 0, with probability at most n/2⁶¹, however the
// keys were chosen. To keep that true, no output may depend on a hash or on the order of a hash table.
func Hash(key []byte) uint64 { return newDigest(key).hash }

// Mix spreads a Hash, which is linear in the key's bytes, over the high bits of 64. It is a bijection.
func Mix(hash uint64) uint64 { return (hash ^ hash>>32) * 0x9e3779b97f4a7c15 }

// A digest holds the two values needed to append a string b to a hash: Hash(a+b) = Hash(a)·base^len(b) + Hash(b).
type digest struct {
	hash        uint64
	scaledPower uint64 // base^len(b) << 3, as multiply expects it
}

func newDigest(text []byte) digest {
	if len(text) <= chunkBytes {
		return tables.digestChunk(text)
	}
	d := tables.digestChunk(text[:chunkBytes])
	for start := chunkBytes; start < len(text); start += chunkBytes {
		chunk := tables.digestChunk(text[start:min(start+chunkBytes, len(text))])
		d.hash = reduce(chunk.appendTo(d.hash))
		d.scaledPower = reduce(multiply(d.scaledPower>>3, chunk.scaledPower)) << 3
	}
	return d
}

// digestChunk returns the digest of at most chunkBytes bytes, without a multiplication.
func (t *hashTables) digestChunk(chunk []byte) digest {
	var sum uint64
	for i, c := range chunk {
		sum += t.terms[len(chunk)-1-i][c]
	}
	return digest{reduce(sum), t.scaledPowers[len(chunk)]}
}

// appendTo returns a value congruent to Hash(a+b), given one congruent to Hash(a) and b's digest.
// The result is below hash+2⁶², so three calls can follow one reduce without overflow.
func (d digest) appendTo(hash uint64) uint64 { return multiply(hash, d.scaledPower) + d.hash }

// multiply returns a value below x+2⁶¹ that is congruent to x·y, where scaledY is y<<3 and y < 2⁶¹.
// The scaling makes the 128-bit product split at bit 61 of x·y.
func multiply(x, scaledY uint64) uint64 {
	high, low := bits.Mul64(x, scaledY)
	return high + low>>3
}

// reduce returns x modulo 2⁶¹-1.
func reduce(x uint64) uint64 {
	x = x&modulus + x>>61
	return min(x, x-modulus)
}
