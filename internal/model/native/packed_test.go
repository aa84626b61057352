package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
)

func TestPackedRowsRoundTripAtEachWidthAndCodeSize(t *testing.T) {
	const rowCount, step = 33, 0.25
	r := rand.New(rand.NewPCG(1, 2))
	for width := 1; width <= maxPackedWidth; width++ {
		weights := make([]float32, rowCount*width)
		for i := range weights { // row k has magnitudes below 2^k steps, and the last rows only fit floatCoding
			weights[i] = float32(float64(r.IntN(3)-1)*math.Floor(r.Float64()*math.Exp2(float64(i/width)))*step) + 0
		}
		for _, count := range []int{rowCount - 3, rowCount} {
			var c blockCodec
			coding, err := c.encodeWeights(weights[:count*width], step)
			data := c.appendPackedRows([]byte{packedCoding + coding}, count, width)
			table := storedTable{width: width, step: step}
			all, isPacked := table.openPackedRows(wireDecoder{rest: slices.Grow(data, wordSlack)})
			if err != nil || !isPacked {
				t.Fatalf("width %d: isPacked = %v, error = %v", width, isPacked, err)
			}
			actual := make([]float32, width)
			for i := range count {
				if rows, expected := all, weights[i*width:][:width]; !rows.skipRows(i) || !rows.readRow(actual) || !slices.Equal(actual, expected) {
					t.Fatalf("width %d, row %d: got %v, expected %v", width, i, actual, expected)
				}
			}
			if all.rest = all.rest[:len(all.rest)-1]; all.skipRows(count) {
				t.Fatalf("width %d: accepted a truncated row", width)
			}
		}
	}
}

// A faulty writer could store such rows under a valid checksum.
func TestMalformedPackedRowsAreRefused(t *testing.T) {
	const width = 3
	encodeRows := func(codes ...uint32) []byte {
		c := blockCodec{mask: []byte{1<<len(codes) - 1}, codes: codes}
		return c.appendPackedRows([]byte{packedCoding + floatCoding}, 2, width)
	}
	one, infinity := math.Float32bits(1)<<1, math.Float32bits(float32(math.Inf(1)))<<1
	valid := encodeRows(one, one, one, one)
	isAccepted := func(data []byte) bool {
		exact := append(make([]byte, 0, len(data)+wordSlack), data...)
		return (&storedTable{width: width}).decodeWeights(wireDecoder{rest: exact}, 2, new(blockCodec))
	}
	if !isAccepted(valid) {
		t.Fatal("refused valid rows")
	}
	for size := range len(valid) {
		if isAccepted(valid[:size]) {
			t.Errorf("accepted %d of %d bytes", size, len(valid))
		}
	}
	for name, data := range map[string][]byte{
		"a trailing byte":             append(slices.Clone(valid), 0),
		"an infinite weight":          encodeRows(one, one, one, infinity),
		"stepCoding without any step": append([]byte{packedCoding + stepCoding}, valid[1:]...),
	} {
		if isAccepted(data) {
			t.Errorf("accepted %s", name)
		}
	}
}

// The large model fills more than the arena's small pages, and the stored one has compressed planes.
func TestLookupAndScanKeysAgreeWithScan(t *testing.T) {
	large := modeltest.RoundTrip(t, modeltest.NewLargeModel(t, 60_000), Codec)
	for _, m := range []*model.Model{large, modeltest.ReadModelFile(t, Codec, "../../../testdata/models/crf-l2.model")} {
		table := m.Unigrams.(*storedTable)
		var keys, scannedKeys []string
		actual := make([]float32, table.Width())
		modeltest.RequireNoError(t, model.ForEachFeature(table, func(key []byte, expected []float32) {
			keys = append(keys, string(key))
			if isFound, err := table.Lookup(key, actual); !isFound || err != nil || !slices.Equal(actual, expected) {
				t.Fatalf("%q: got %v, %v, %v; expected %v", key, actual, isFound, err, expected)
			}
			if isFound, err := table.Lookup(append(slices.Clip(key), 1), actual); isFound || err != nil {
				t.Fatalf("the absent key after %q: got %v, %v", key, isFound, err)
			}
		}))
		for part := range table.PartCount() {
			modeltest.RequireNoError(t, table.ScanKeys(part, func(key []byte) { scannedKeys = append(scannedKeys, string(key)) }))
		}
		if !slices.Equal(scannedKeys, keys) || len(keys) != table.Len() {
			t.Errorf("ScanKeys gave %d keys, and Scan %d of %d", len(scannedKeys), len(keys), table.Len())
		}
	}
}
