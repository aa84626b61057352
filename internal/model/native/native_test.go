package native

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/scheme"
)

// newFullModel uses every section of the format.
func newFullModel(t modeltest.TestingT) *model.Model {
	m := modeltest.NewTwoLabelModel(t, "U0:%x[0,0|lower|place cities]\nU1:%v[0,1..2]\n*",
		modeltest.Features{"U0:S": {1, -0.5}, "U0:中": {0, 3}, "U1:1": {0.25, 0}, "U1:2": {-700, 2}, "*": {0.1, 0}}, modeltest.Features{"*": {1, 2, -3, 0}})
	modeltest.RequireNoError(t, m.Templates.SetList("cities", lexicon.Load([]byte("new york\nparis\n"))))
	gbk, err := corpus.ParseEncoding("gbk")
	modeltest.RequireNoError(t, err)
	m.Start = []float32{-0.5, -1.5}
	m.Info = model.Info{
		Algorithm: model.HMM, Cost: 4, Seed: 1<<64 - 1, Objective: 0.1, Step: 0.25, InputFormat: corpus.Tagged, Encoding: gbk,
		Scheme: scheme.Scheme{Kind: scheme.BIO, Exceptions: [][2]int32{{scheme.SentenceBoundary, 1}}},
	}
	return m
}

func TestNativeRoundTripPreservesAllSections(t *testing.T) {
	m := newFullModel(t)
	reloaded := modeltest.RoundTrip(t, m, Codec)
	modeltest.AssertSameModel(t, reloaded, m)
	if !reflect.DeepEqual(reloaded.Info, m.Info) {
		t.Errorf("got %+v, expected %+v", reloaded.Info, m.Info)
	}
}

func TestNativeStoresNoRowOfZeros(t *testing.T) {
	m := modeltest.RoundTrip(t, modeltest.NewTwoLabelModel(t, "U%x[0,0]\nB", modeltest.Features{"Ua": {0, 0}, "Ub": {0, 1}}, modeltest.Features{"B": {0, 0, 0, 0}}), Codec)
	if m.Unigrams.Len() != 1 || m.Bigrams.Len() != 0 {
		t.Errorf("%d unigrams and %d bigrams", m.Unigrams.Len(), m.Bigrams.Len())
	}
}

func TestNeedsUTF8(t *testing.T) {
	for keys, expected := range map[[2]string]bool{{"Ua", "Ub"}: false, {"Ua", "U中"}: true, {"U\xd6\xd0", "U中"}: false, {"U\xe4", "\xb8\xad"}: false} {
		m := modeltest.NewTwoLabelModel(t, "U%x[0,0]", modeltest.Features{keys[0]: {1, 0}, keys[1]: {1, 0}}, nil)
		if actual := modeltest.RoundTrip(t, m, Codec).NeedsUTF8; actual != expected {
			t.Errorf("%q: got %v", keys, actual)
		}
	}
	m := modeltest.NewTwoLabelModel(t, "U%x[0,0|in words]", nil, nil)
	modeltest.RequireNoError(t, m.Templates.SetList("words", lexicon.Load([]byte("中\n"))))
	if !modeltest.RoundTrip(t, m, Codec).NeedsUTF8 {
		t.Error("a word list does not count")
	}
}

func TestEveryChangedByteIsRefused(t *testing.T) {
	data := modeltest.Serialize(t, newFullModel(t), Codec)
	for i := range data {
		for change := range byte(255) {
			data[i] ^= change + 1
			if _, err := modeltest.ReadAllFeatures(Codec, data); err == nil {
				t.Fatalf("accepted with byte %d changed by %#x", i, change+1)
			}
			data[i] ^= change + 1
		}
	}
}

// editDirectory returns a native model with its directory edited, and its checksum recomputed.
func editDirectory(data []byte, edit func(directory []byte) []byte) []byte {
	end := len(data) - trailerSize
	start := end - int(binary.LittleEndian.Uint64(data[end:]))
	d := wireDecoder{rest: data[start:end]}
	return appendDirectory(slices.Clone(data[:start]), edit(d.readCompressed(nil, maxDecompressedBytes)))
}

func TestUnknownSectionsAndVersions(t *testing.T) {
	data := modeltest.Serialize(t, modeltest.NewSmallModel(t), Codec)
	withSection := func(name string) []byte {
		return editDirectory(data, func(d []byte) []byte { return appendString(appendString(d, name), "body") })
	}
	m, err := modeltest.Deserialize(Codec, withSection("notes"))
	modeltest.RequireNoError(t, err)
	modeltest.AssertSameModel(t, m, modeltest.NewSmallModel(t))
	_, err = modeltest.Deserialize(Codec, withSection("Embeddings"))
	modeltest.AssertErrorContains(t, err, `needs a newer crfkit: unknown section "Embeddings"`)
	data[len(magic)]++
	_, err = modeltest.Deserialize(Codec, data)
	modeltest.AssertErrorContains(t, err, "needs a newer crfkit: format version 2 is not supported")
}

func TestSizesBeyondTheFileAllocateNothing(t *testing.T) {
	claim := appendString(appendNumber(nil, maxDecompressedBytes), "short")
	if n := testing.AllocsPerRun(1, func() {
		if d := (wireDecoder{rest: claim}); len(d.readCompressed(nil, maxDecompressedBytes)) != 0 || !d.failed {
			t.Error("five bytes were accepted as 256 MiB")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestLongWordList(t *testing.T) {
	var entries []byte
	for i := 1_000_000; len(entries) < 5*listChunkBytes/2; i++ {
		entries = append(strconv.AppendInt(entries, int64(i), 10), '\n')
	}
	m := modeltest.NewTwoLabelModel(t, "U%x[0,0|in numbers]", nil, nil)
	modeltest.RequireNoError(t, m.Templates.SetList("numbers", lexicon.Load(entries)))
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, Codec), m)
}
