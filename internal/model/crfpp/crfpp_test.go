package crfpp

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

const smallText = `version: 100
cost-factor: 1
maxid: 12
xsize: 1

A
B

U0:%x[0,0]
B

0 B
4 U0:a
6 U0:a b
8 U0:ab
10 U0:中

1.0000000000000000
2.0000000000000000
-3.0000000000000000
0.0000000000000000
1.0000000000000000
-0.5000000000000000
-2.0000000000000000
0.0000000000000000
0.0000000000000000
300.2500000000000000
0.1250000000000000
4.0000000000000000
`

func TestTextLayout(t *testing.T) {
	if actual := string(modeltest.Serialize(t, modeltest.NewSmallModel(t), TextCodec)); actual != smallText {
		t.Errorf("got\n%s", actual)
	}
}

func TestTextNormalizesBOMAndLineEndings(t *testing.T) {
	for _, text := range []string{
		strings.ReplaceAll(smallText, "\n", "\r\n"), "\ufeff" + smallText, smallText + "\n \n", strings.TrimSpace(smallText),
		strings.ReplaceAll(smallText, "\n", " \n"), strings.ReplaceAll(smallText, "\n", "\r\r\n"),
		strings.NewReplacer("\n\n", " \r\n\r\n", "\n", " \r\n").Replace(smallText),
	} {
		m, err := modeltest.Deserialize(TextCodec, []byte(text))
		modeltest.RequireNoError(t, err)
		modeltest.AssertSameModel(t, m, modeltest.NewSmallModel(t))
	}
}

func TestTextErrorsReportLine(t *testing.T) {
	for _, c := range []struct{ old, new, expected string }{
		{"version: 100", "version: 101", "model:1: corrupt model: expected version: 100"},
		{"maxid: 12", "maxid: 2000000000", "model:30: corrupt model: truncated"},
		{"xsize: 1", "xsize: 0", "declares 0 columns"},
		{"A\nB", "A\nA", "duplicate label"},
		{"%x[0,0]", "%x[0,0|in list]", "no word list"},
		{"8 U0:ab", "11 U0:ab", "model:15: corrupt model: the weights of the feature"},
		{"8 U0:ab", "8 U0:a", "duplicate feature"},
		{"8 U0:ab\n", "", "features have 10 weights, but the header declares 12"},
		{"8 U0:ab", "8 X", "neither U nor B"},
		{"300.25", "nan\n", "model:27: corrupt model: expected a weight"},
		{"4.0000000000000000\n", "4\n5\n", "model:30: corrupt model: expected the end"},
	} {
		_, err := modeltest.Deserialize(TextCodec, []byte(strings.Replace(smallText, c.old, c.new, 1)))
		modeltest.AssertErrorContains(t, err, c.expected)
	}
}

func TestWeightsPrintAsInC(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 200_000 {
		w := math.Float32frombits(r.Uint32N(70<<23) + 80<<23 | r.Uint32()<<31)
		if i%2 == 0 {
			w = float32(r.IntN(1<<20)+1) / (1 << 17) // half of these are ties
		}
		if actual, expected := string(appendWeight(nil, w)), strconv.FormatFloat(float64(w), 'f', 16, 64); actual != expected {
			t.Fatalf("got %s, expected %s", actual, expected)
		}
	}
}

func TestExportRefusals(t *testing.T) {
	for expected, change := range map[string]func(m *model.Model){
		"template:1:2: CRF++ has no rows past ±8": func(m *model.Model) { m.Templates = modeltest.NewTwoLabelModel(t, "U%x[9,0]", nil, nil).Templates },
		"MEMM":                        func(m *model.Model) { m.Info.Algorithm = model.MEMM },
		"HMM":                         func(m *model.Model) { m.Info.Algorithm = model.HMM },
		"does not support the label":  func(m *model.Model) { m.Labels[0] = "A\x00" },
		"do not support the feature":  func(m *model.Model) { m.Unigrams = modeltest.Features{"U\x00": {1, 1}}.BuildTable(2) },
		"cannot be written in koi8-r": func(m *model.Model) { m.Info.Encoding = modeltest.MustParseEncoding(t, "koi8-r") },
	} {
		m := modeltest.NewSmallModel(t)
		change(m)
		modeltest.RequireNoError(t, native.Codec.Encode(io.Discard, m, 0))
		modeltest.AssertErrorContains(t, BinaryCodec.Encode(io.Discard, m, 0), expected)
		modeltest.AssertErrorContains(t, TextCodec.Encode(io.Discard, m, 0), expected)
	}
	untrained := &model.Model{Templates: modeltest.NewSmallModel(t).Templates}
	modeltest.RequireNoError(t, native.Codec.Check(untrained, 1<<31))
	modeltest.AssertErrorContains(t, BinaryCodec.Check(untrained, 1<<31), "at most 2147483647 weights")
}

func TestExportIsInTheEncodingOfTheData(t *testing.T) {
	m := modeltest.NewTwoLabelModel(t, "U字%x[0,0]", modeltest.Features{"U字一": {1, 2}, "U字啊": {3, 4}}, nil) // which sort the other way in GBK
	m.Labels[1], m.Info.Encoding = "中", modeltest.MustParseEncoding(t, "gbk")
	for _, f := range []*codec.Codec{BinaryCodec, TextCodec} {
		exported := modeltest.RoundTrip(t, m, f)
		expected := modeltest.Features{"U\xd7\xd6\xd2\xbb": {1, 2}, "U\xd7\xd6\xb0\xa1": {3, 4}}
		if actual := modeltest.CollectFeatures(t, exported.Unigrams); !reflect.DeepEqual(actual, expected) || exported.Labels[1] != "\xd6\xd0" {
			t.Errorf("%v: got %v with labels %q", f.Format, actual, exported.Labels)
		}
		for range 2 { // the second time there is nothing to do
			modeltest.RequireNoError(t, exported.DecodeText(m.Info.Encoding))
			modeltest.AssertSameModel(t, exported, m)
		}
	}
	inUTF8 := modeltest.RoundTrip(t, modeltest.NewSmallModel(t), BinaryCodec)
	modeltest.RequireNoError(t, inUTF8.DecodeText(modeltest.MustParseEncoding(t, "gbk")))
	modeltest.AssertSameModel(t, inUTF8, modeltest.NewSmallModel(t))
}

func TestCorruptTrieIsRefused(t *testing.T) {
	data := modeltest.Serialize(t, modeltest.NewSmallModel(t), BinaryCodec)
	trie := data[len(data)-4*12-int(binary.LittleEndian.Uint32(data[24:])):]
	root, _ := readUnit(trie, 0)
	unit := trie[(int(root)+'U'+1)*unitSize:]
	for _, base := range []int32{root, 0, -1, math.MaxInt32} { // the first is a cycle
		binary.LittleEndian.PutUint32(unit, uint32(base))
		_, err := modeltest.ReadAllFeatures(BinaryCodec, data)
		modeltest.AssertErrorContains(t, err, "feature trie is malformed")
	}
}

func TestTrieIsDense(t *testing.T) {
	m := modeltest.NewLargeModel(t, model.MaxPartRows)
	nodes, previous := 0, []byte(nil)
	modeltest.RequireNoError(t, model.ForEachFeature(m.Unigrams, func(key []byte, _ []float32) {
		sharedBytes := 0
		for sharedBytes < min(len(previous), len(key)) && previous[sharedBytes] == key[sharedBytes] {
			sharedBytes++
		}
		nodes += len(key) - sharedBytes + 1
		previous = bytes.Clone(key)
	}))
	if units := int(binary.LittleEndian.Uint32(modeltest.Serialize(t, m, BinaryCodec)[24:])) / unitSize; units > nodes*5/4 {
		t.Errorf("%d units for %d nodes", units, nodes)
	}
}

func TestCRFPPLabelsLoseCarriageReturn(t *testing.T) {
	for _, format := range []*codec.Codec{BinaryCodec, TextCodec} {
		m := modeltest.NewSmallModel(t)
		m.Labels = []string{"A\r", "B\r"}
		if actual := modeltest.RoundTrip(t, m, format).Labels; !slices.Equal(actual, []string{"A", "B"}) {
			t.Errorf("%s: labels %q", format.Format, actual)
		}
	}
	modeltest.AssertErrorContains(t, setHeader(new(model.Model), []string{"A", "A\r"}, []string{"B"}, 1), "mixed line ends")
}
