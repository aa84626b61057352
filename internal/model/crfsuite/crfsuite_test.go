package crfsuite

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
	"example.com/crfkit/internal/template"
)

var attributeWeights = modeltest.Features{"": {0.5, 0}, "a:b c": {1, -2}, "\xff\\": {0, 3}, "中": {0.25, 4}, "a name of more than 24 bytes": {-1, 0}}

func newAttributeModel(unigrams modeltest.Features) *model.Model {
	return &model.Model{
		Labels: []string{"Z", "A"}, Templates: template.NewAttributeSet(),
		Unigrams: unigrams.BuildTable(2), Bigrams: modeltest.Features{"B": {1, 0, -3, 0.5}}.BuildTable(4),
	}
}

func TestHashMatchesKnownValues(t *testing.T) {
	for name, expected := range map[string]uint32{"": 0x8ba9414b, "O": 0xc87780e6, "hello world": 0x14973b58, "word.lower():melbourne": 0x638f3c1d} {
		if actual := computeHash([]byte(name + "\x00")); actual != expected {
			t.Errorf("%q has the hash %#x, expected %#x", name, actual, expected)
		}
	}
}

func TestAttributeModelsRoundTrip(t *testing.T) {
	row := rapid.SliceOfN(rapid.SampledFrom([]float32{0, 0.1, -7, 1e-30}), 2, 2)
	name := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte("a:\\\t\n\xe4\xb8\xff")), 0, 4), func(b []byte) string { return string(b) })
	rapid.Check(t, func(t *rapid.T) {
		m := newAttributeModel(rapid.MapOf(name, row).Draw(t, "unigrams"))
		modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, Codec), m)
		modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, native.Codec), m)
	})
}

func TestAttributeModelsMerge(t *testing.T) {
	a := modeltest.RoundTrip(t, newAttributeModel(modeltest.Features{"": {1, 2}, "x": {4, 0}}), Codec)
	b := modeltest.RoundTrip(t, newAttributeModel(modeltest.Features{"x": {2, 1}}), native.Codec)
	merged, err := model.Merge(a, b)
	modeltest.RequireNoError(t, err)
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, merged, Codec), newAttributeModel(modeltest.Features{"": {0.5, 1}, "x": {3, 0.5}}))
	_, err = model.Merge(a, &model.Model{Labels: a.Labels, Templates: modeltest.NewTwoLabelModel(t, "B", nil, nil).Templates})
	modeltest.AssertErrorContains(t, err, "other templates")
}

func TestCRFPPFormatsRefuseAttributeModels(t *testing.T) {
	for _, c := range []*codec.Codec{crfpp.BinaryCodec, crfpp.TextCodec} {
		modeltest.AssertErrorContains(t, c.Check(newAttributeModel(nil), 0), "no attribute lists")
	}
}

func TestTemplateModelExportsExpansionsAndSummedTransitions(t *testing.T) {
	unigrams := modeltest.Features{"U0:a": {1, 2}}
	m := modeltest.NewTwoLabelModel(t, "U0:%x[0,0]\nB\nB1:\nB", unigrams, modeltest.Features{"B": {0.5, 0, -1, 0}, "B1:": {0, 0, -1, 0.5}})
	expected := newAttributeModel(unigrams)
	expected.Labels = m.Labels
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, Codec), expected)
}

func TestExportIsInEncodingOfTrainingData(t *testing.T) {
	m := newAttributeModel(modeltest.Features{"中": {1, 2}})
	m.Info.Encoding = modeltest.MustParseEncoding(t, "gbk")
	exported := modeltest.RoundTrip(t, m, Codec)
	modeltest.AssertSameModel(t, exported, newAttributeModel(modeltest.Features{"\xd6\xd0": {1, 2}}))
	modeltest.RequireNoError(t, exported.DecodeText(m.Info.Encoding))
	modeltest.AssertSameModel(t, exported, m)
}

func TestExportRefusals(t *testing.T) {
	for templates, expected := range map[string]string{
		"U%x[0,0]\nB%x[0,0]": "template:2: the format does not support transitions that depend on the input",
		"U%x[0,0|lower]":     "stores no templates",
	} {
		untrained := &model.Model{Templates: modeltest.NewTwoLabelModel(t, templates, nil, nil).Templates}
		modeltest.AssertErrorContains(t, Codec.Check(untrained, 0), expected)
	}
	for expected, change := range map[string]func(*model.Model){
		"MEMM":                func(m *model.Model) { m.Info.Algorithm = model.MEMM },
		"start scores":        func(m *model.Model) { m.Start = []float32{1, 2} },
		"support the label":   func(m *model.Model) { m.Labels[0] = "A\x00" },
		"the attribute":       func(m *model.Model) { m.Unigrams = modeltest.Features{"a\x00": {1, 1}}.BuildTable(2) },
		"not a finite number": func(m *model.Model) { m.Unigrams = modeltest.Features{"a": {1, float32(math.NaN())}}.BuildTable(2) },
	} {
		m := newAttributeModel(nil)
		change(m)
		modeltest.AssertErrorContains(t, Codec.Encode(io.Discard, m, 0), expected)
	}
}

func TestFileWithoutLabelsParsesButIsNoModel(t *testing.T) {
	data, err := new(File).Marshal()
	modeltest.RequireNoError(t, err)
	if _, err := Parse(data); err != nil || len(data) != 4236 {
		t.Errorf("%d bytes and the error %v, expected 4236 and none", len(data), err)
	}
	_, err = modeltest.Deserialize(Codec, data)
	modeltest.AssertErrorContains(t, err, "has 0 labels")
}

func TestCorruptFieldsAreRefused(t *testing.T) {
	valid := modeltest.Serialize(t, newAttributeModel(attributeWeights), Codec)
	f, err := Parse(valid)
	modeltest.RequireNoError(t, err)
	h, firstFeature := f.Header, f.Header.FeaturesOffset+chunkHeaderBytes
	for _, c := range []struct {
		offset, value uint32
		expected      string
	}{
		{4, 1, "the header declares 1 bytes"},
		{12, 101, "version 101"},
		{20, 3, "the file's header declares 3"},
		{28, math.MaxUint32, "expected a FEAT chunk"},
		{h.FeaturesOffset + 4, math.MaxUint32, "declares 4294967295 bytes"},
		{h.FeaturesOffset + 8, math.MaxUint32, "are outside"},
		{firstFeature, 2, "out of range"},
		{firstFeature + 4, 5, "out of range"},
		{firstFeature + 8, 2, "out of range"},
		{firstFeature + 4, 4, "out of order"},
		{firstFeature + 16, 0x7ff80000, "not a finite float32"},
		{h.LabelsOffset + wordBytes*byteOrderWord, 0, "byte order mark"},
		{h.LabelsOffset + wordBytes*idArrayWord, math.MaxUint32, "are outside"},
		{h.LabelsOffset + wordBytes*(firstTableWord+1), math.MaxUint32, "are outside"},
		{h.LabelsOffset + recordsOffset, 1, "record of id 0 is malformed"},
		{h.LabelsOffset + recordsOffset + 4, 0, "record of id 0 is malformed"},
		{h.LabelRefsOffset + 8, 1, "has 1 lists, expected 2"},
		{h.AttributeRefsOffset + chunkHeaderBytes, 0, "are outside"},
		{h.Size - 4, 0, "does not match the features"},
	} {
		data := slices.Clone(valid)
		binary.LittleEndian.PutUint32(data[c.offset:], c.value)
		_, err := modeltest.Deserialize(Codec, data)
		modeltest.AssertErrorContains(t, err, c.expected)
	}
	for size := range valid {
		if _, err := Parse(valid[:size]); err == nil {
			t.Fatalf("the first %d bytes of %d are accepted", size, len(valid))
		}
	}
	f.Attributes.Append([]byte("中"))
	duplicated, err := f.Marshal()
	modeltest.RequireNoError(t, err)
	_, err = modeltest.Deserialize(Codec, duplicated)
	modeltest.AssertErrorContains(t, err, "duplicate feature")
}

func FuzzModel(f *testing.F) {
	for _, unigrams := range []modeltest.Features{nil, attributeWeights} {
		f.Add(modeltest.Serialize(f, newAttributeModel(unigrams), Codec))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= headerBytes {
			data = slices.Clone(data)
			putWord(data, 1, len(data)) // or every insertion and deletion would fail at the header
		}
		modeltest.AssertRejectedOrConsistent(t, Codec, Codec, data)
	})
}
