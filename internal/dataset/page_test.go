package dataset

import (
	"math/rand/v2"
	"testing"
)

func TestPackedArrayRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for width := range 33 {
		largest := uint32(uint64(1)<<width - 1)
		numbers := []uint32{largest}
		for range 40 {
			numbers = append(numbers, r.Uint32()&largest)
		}
		p := packNumbers(numbers, largest)
		for i, expected := range numbers {
			if got := p.get(i); got != expected {
				t.Fatalf("%d bits: number %d is %d, expected %d", width, i, got, expected)
			}
		}
	}
}
