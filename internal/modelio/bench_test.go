package modelio

import (
	"io"
	"math/rand/v2"
	"os"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
)

// newBenchmarkModel returns the model in the file CRFKIT_BENCH_MODEL, or else a synthetic one, in memory as a trainer leaves it.
func newBenchmarkModel(b *testing.B) (*model.Model, *model.Keys) {
	m := modeltest.NewLargeModel(b, 300_000)
	if path := os.Getenv("CRFKIT_BENCH_MODEL"); path != "" {
		m = openTestModel(b, path)
	}
	var sorted, shuffled model.Keys
	var weights []float32
	modeltest.RequireNoError(b, model.ForEachFeature(m.Unigrams, func(key []byte, row []float32) {
		sorted.Append(key)
		weights = append(weights, row...)
	}))
	order, width := rand.New(rand.NewPCG(1, 1)).Perm(sorted.Len()), m.Unigrams.Width()
	rows := make([]float32, 0, len(weights))
	for _, i := range order {
		shuffled.Append(sorted.At(i))
		rows = append(rows, weights[i*width:][:width]...)
	}
	m.Unigrams = model.NewDenseTable(&shuffled, width, rows)
	modeltest.RequireNoError(b, m.Unigrams.(*model.MemoryTable).CheckDistinct()) // sorts the keys
	return m, &shuffled
}

func BenchmarkFormats(b *testing.B) {
	m, keys := newBenchmarkModel(b)
	for _, f := range writableCodecs {
		data := modeltest.Serialize(b, m, f)
		path := modeltest.WriteTempFile(b, data)
		runWithOpenModel := func(b *testing.B, use func(model.Table)) {
			for b.Loop() {
				m, err := Open(path)
				modeltest.RequireNoError(b, err)
				use(m.Unigrams)
				modeltest.RequireNoError(b, m.Close())
			}
		}
		b.Run(f.Format.String()+"/write", func(b *testing.B) {
			for b.Loop() {
				modeltest.RequireNoError(b, f.Encode(io.Discard, m, 0))
			}
			b.ReportMetric(float64(len(data)), "bytes")
		})
		b.Run(f.Format.String()+"/500 lookups", func(b *testing.B) {
			runWithOpenModel(b, func(t model.Table) {
				row := make([]float32, t.Width())
				for i := range 500 {
					_, err := t.Lookup(keys.At(i%keys.Len()), row)
					modeltest.RequireNoError(b, err)
				}
			})
		})
		b.Run(f.Format.String()+"/scan on one core", func(b *testing.B) {
			runWithOpenModel(b, func(t model.Table) { modeltest.RequireNoError(b, model.ForEachFeature(t, func([]byte, []float32) {})) })
		})
	}
}
