package modelio

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

var writableCodecs = []*codec.Codec{native.Codec, crfpp.BinaryCodec, crfpp.TextCodec}

func TestRoundTrip(t *testing.T) {
	weight := rapid.Custom(func(t *rapid.T) float32 { return float32(rapid.IntRange(-1<<24, 1<<24).Draw(t, "n")) / 1024 })
	rapid.Check(t, func(t *rapid.T) {
		unigrams := rapid.MapOf(rapid.StringMatching(`U[ab \r中]{0,12}`), rapid.SliceOfN(weight, 2, 2)).Draw(t, "unigrams")
		bigrams := rapid.MapOf(rapid.StringMatching(`B[ab]{0,3}`), rapid.SliceOfN(weight, 4, 4)).Draw(t, "bigrams")
		m := modeltest.NewTwoLabelModel(t, "B\nU%x[ -1, 2]", unigrams, bigrams)
		m.Info.Step = rapid.SampledFrom([]float64{0, 1.0 / 1024, 0.25, 0.3, 1e-300}).Draw(t, "step")
		probe := rapid.StringMatching(`U?[ab]{0,4}`).Draw(t, "probe")
		for _, f := range writableCodecs {
			reloaded := modeltest.RoundTrip(t, m, f)
			modeltest.AssertSameModel(t, reloaded, m)
			if found, err := reloaded.Unigrams.Lookup([]byte(probe), make([]float32, 2)); found && unigrams[probe] == nil || err != nil {
				t.Fatalf("%v: Lookup(%q) = %v, %v", f.Format, probe, found, err)
			}
		}
	})
}

func TestOutputIndependentOfThreadCount(t *testing.T) {
	m := modeltest.NewLargeModel(t, 3*model.MaxPartRows)
	for _, f := range writableCodecs {
		var one bytes.Buffer
		modeltest.RequireNoError(t, f.Encode(&one, m, 1))
		if !bytes.Equal(one.Bytes(), modeltest.Serialize(t, m, f)) {
			t.Errorf("%v: one thread writes other bytes than all", f)
		}
		modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, f), m)
	}
}

func TestBinaryFormatsKeepEveryFloat(t *testing.T) {
	m := modeltest.NewTwoLabelModel(t, "U", modeltest.Features{"U": {math.MaxFloat32, -math.SmallestNonzeroFloat32}}, modeltest.Features{"B": {0.1, 1e-20, -3e9, 1 << 31}})
	m.Info.Step = 1
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, native.Codec), m)
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, crfpp.BinaryCodec), m)
}

func TestWeightsMustBeFinite(t *testing.T) {
	for _, nonFinite := range []float64{math.NaN(), math.Inf(-1)} {
		m := modeltest.NewTwoLabelModel(t, "U", modeltest.Features{"U": {1, float32(nonFinite)}}, nil)
		m.Info.Step = 1
		for _, f := range writableCodecs {
			modeltest.AssertErrorContains(t, f.Encode(io.Discard, m, 0), "not a finite number")
		}
	}
}

func TestLoadDetectsFormatOfStream(t *testing.T) {
	for _, f := range writableCodecs {
		m, err := Load("pipe", iotest.OneByteReader(bytes.NewReader(modeltest.Serialize(t, modeltest.NewSmallModel(t), f))))
		modeltest.RequireNoError(t, err)
		modeltest.AssertSameModel(t, m, modeltest.NewSmallModel(t))
		if m.Format != f.Format || m.Info.Imported != (f != native.Codec) {
			t.Errorf("%v was read as %v, imported %v", f.Format, m.Format, m.Info.Imported)
		}
	}
	_, err := Load("pipe", rand.NewChaCha8([32]byte{})) // infinite
	modeltest.AssertErrorContains(t, err, "pipe: not a model")
	_, err = Load("pipe", strings.NewReader(""))
	modeltest.AssertErrorContains(t, err, "empty")
	_, err = Load("pipe", strings.NewReader("\x1f\x8b\x08"))
	modeltest.AssertErrorContains(t, err, "a compressed file")
	_, err = Load("pipe", strings.NewReader("\xff\xfev\x00e\x00"))
	modeltest.AssertErrorContains(t, err, "UTF-16")
}

type limitedWriter struct{ remainingBytes int }

var errDiskFull = errors.New("full")

func (d *limitedWriter) Write(p []byte) (int, error) {
	d.remainingBytes -= len(p)
	if d.remainingBytes < 0 {
		return 0, errDiskFull
	}
	return len(p), nil
}

func TestWriteReportsWriterError(t *testing.T) {
	m := modeltest.NewLargeModel(t, 2*model.MaxPartRows)
	for _, f := range writableCodecs {
		for _, remainingBytes := range []int{0, len(modeltest.Serialize(t, m, f)) - 1} {
			if err := f.Encode(&limitedWriter{remainingBytes}, m, 0); !errors.Is(err, errDiskFull) {
				t.Errorf("%v with a limit of %d bytes: %v", f.Format, remainingBytes, err)
			}
		}
	}
}

func openTestModel(t testing.TB, path string) *model.Model {
	t.Helper()
	m, err := Open(path)
	modeltest.RequireNoError(t, err)
	t.Cleanup(func() { m.Close() })
	return m
}
