package model_test

import (
	"fmt"
	"io"
	"reflect"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

func TestCharsetInEveryFormat(t *testing.T) {
	for token, expected := range map[string]corpus.Charset{"a": corpus.UnknownCharset, "中": corpus.UTF8Charset, "\xd6\xd0": corpus.LegacyCharset} {
		for _, featureCount := range []int{1, 20000} {
			unigrams := modeltest.Features{}
			for i := range featureCount {
				unigrams[fmt.Sprint("U", i, token)] = []float32{1, 2}
			}
			for _, format := range []*codec.Codec{native.Codec, crfpp.BinaryCodec, crfpp.TextCodec} {
				if actual := modeltest.RoundTrip(t, modeltest.NewTwoLabelModel(t, "U%x[0,0]", unigrams, nil), format).Charset(); actual != expected {
					t.Errorf("%d features with %q in %s: charset %d, expected %d", featureCount, token, format.Format, actual, expected)
				}
			}
		}
	}
}

func TestDecodeHandlesVariantAndUnmappedCodes(t *testing.T) {
	m := modeltest.NewTwoLabelModel(t, "U%x[0,0]", modeltest.Features{"U\x81\xe6": {1, 2}, "U\x87\x9a": {-3, 4}, "U\xf0\x40": {5, 6}}, nil)
	modeltest.RequireNoError(t, m.DecodeText(modeltest.MustParseEncoding(t, "shift_jis")))
	if actual, expected := modeltest.CollectFeatures(t, m.Unigrams), (modeltest.Features{"U∵": {-3, 4}}); !reflect.DeepEqual(actual, expected) {
		t.Errorf("features %v, expected %v", actual, expected)
	}
	modeltest.AssertErrorContains(t, crfpp.BinaryCodec.Encode(io.Discard, modeltest.RoundTrip(t, m, native.Codec), 0), "codes that decoding does not preserve")
}

func TestDecodeRefusesAnotherEncoding(t *testing.T) {
	m := modeltest.NewTwoLabelModel(t, "U%x[0,0]", modeltest.Features{"U\xe9": {1, 2}}, nil)
	modeltest.AssertErrorContains(t, m.DecodeText(modeltest.MustParseEncoding(t, "gbk")), "are not gbk; check encoding")
}
