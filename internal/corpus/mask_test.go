package corpus

import (
	"testing"

	"pgregory.net/rapid"
)

func TestComputeMaskMatchesDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		block := [blockBytes]byte(rapid.SliceOfN(rapid.Byte(), blockBytes, blockBytes).Draw(t, "block"))
		for _, set := range []*byteSet{blankBytes, controlBytes, attributeDelimiters} {
			var expected uint64
			for i, c := range block {
				if c <= set.limit[0] || c == set.first[0] || c == set.second[0] {
					expected |= 1 << i
				}
			}
			if actual, portable := computeMask(&block, set), computeMaskPortably(&block, set); actual != expected || portable != expected {
				t.Fatalf("masks = %x and %x, expected %x", actual, portable, expected)
			}
		}
	})
}
