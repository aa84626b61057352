package model

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysSortByBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		var keys Keys
		var expected []string
		for range r.IntN(1000) {
			key := []byte("U00:shared"[:r.IntN(2)*10])
			for range r.IntN(12) {
				key = append(key, "\x00\x01a\xff"[r.IntN(4)])
			}
			keys.Append(key)
			expected = append(expected, string(key))
		}
		slices.Sort(expected)
		var actual []string
		for _, i := range keys.sortIndexes() {
			actual = append(actual, string(keys.At(int(i))))
		}
		if !reflect.DeepEqual(actual, expected) {
			t.Fatalf("got %q, expected %q", actual, expected)
		}
	})
}

func BenchmarkSort(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	var keys Keys
	for range 300_000 {
		keys.Append(fmt.Appendf(nil, "U%02d:%c/%c", r.IntN(10), '一'+r.IntN(300), '一'+r.IntN(3000)))
	}
	for b.Loop() {
		keys.sortIndexes()
	}
}
