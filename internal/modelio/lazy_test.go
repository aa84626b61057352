package modelio

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

func TestEveryTruncationIsRefused(t *testing.T) {
	for _, f := range writableCodecs {
		data := modeltest.Serialize(t, modeltest.NewSmallModel(t), f)
		if f == crfpp.TextCodec {
			data = data[:len(data)-1] // it is complete without its last line end
		}
		for n := range data {
			if _, err := modeltest.ReadAllFeatures(f, data[:n]); err == nil {
				t.Fatalf("%v: the first %d bytes of %d are accepted", f.Format, n, len(data))
			}
		}
	}
}

type countingReader struct {
	*bytes.Reader
	byteCount int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.byteCount += len(p)
	return r.Reader.ReadAt(p, offset)
}

func TestLookupReadsFractionOfFile(t *testing.T) {
	m := modeltest.NewLargeModel(t, 4*model.MaxPartRows)
	var key []byte
	modeltest.RequireNoError(t, m.Unigrams.Scan(1, func(k []byte, row []float32) {
		if row[0] != 0 {
			key = k
		}
	}))
	for _, f := range []*codec.Codec{native.Codec, crfpp.BinaryCodec} {
		r := &countingReader{Reader: bytes.NewReader(modeltest.Serialize(t, m, f))}
		opened, err := Read("model", r, r.Size())
		modeltest.RequireNoError(t, err)
		found, err := opened.Unigrams.Lookup(key, make([]float32, 2))
		if !found || err != nil || int64(r.byteCount) > r.Size()/10 {
			t.Errorf("%v: found %v, %v, after reading %d bytes of %d", f.Format, found, err, r.byteCount, r.Size())
		}
	}
}

func TestConcurrentLookups(t *testing.T) {
	m := modeltest.NewLargeModel(t, 2000)
	expected := modeltest.CollectFeatures(t, m.Unigrams).OmitZeroRows()
	for _, f := range writableCodecs {
		table := modeltest.RoundTrip(t, m, f).Unigrams
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				row := make([]float32, 2)
				for key, weights := range expected {
					if _, err := table.Lookup([]byte(key), row); err != nil || !slices.Equal(row, weights) {
						t.Errorf("%v: %q gives %v, %v", f.Format, key, row, err)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestOverwritingAnOpenModelGivesAnError(t *testing.T) {
	for _, f := range []*codec.Codec{native.Codec, crfpp.BinaryCodec} {
		path := modeltest.WriteTempFile(t, modeltest.Serialize(t, modeltest.NewSmallModel(t), f))
		m := openTestModel(t, path)
		modeltest.RequireNoError(t, os.WriteFile(path, modeltest.Serialize(t, modeltest.NewLargeModel(t, 100), f), 0o666))
		_, err := m.Unigrams.Lookup([]byte("U0:a"), make([]float32, 2))
		modeltest.AssertErrorContains(t, err, "overwritten")
		modeltest.AssertErrorContains(t, model.ForEachFeature(m.Unigrams, func([]byte, []float32) {}), "overwritten")
	}
}
