package crfpp

import (
	"testing"

	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

func FuzzCRFPP(f *testing.F) {
	f.Add(modeltest.Serialize(f, modeltest.NewSmallModel(f), BinaryCodec))
	f.Fuzz(func(t *testing.T, data []byte) {
		modeltest.AssertRejectedOrConsistent(t, BinaryCodec, native.Codec, data)
	})
}

func FuzzText(f *testing.F) {
	f.Add([]byte(smallText))
	f.Fuzz(func(t *testing.T, data []byte) {
		modeltest.AssertRejectedOrConsistent(t, TextCodec, native.Codec, data)
	})
}
