package native

import (
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/tag/tagtest"
)

func TestSparseModelsRoundTripAndStaySparse(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, labelCount := range []int{1, 3, 40, 150} {
		for _, step := range []float64{0, 1.0 / 256} {
			m := tagtest.DrawSparseSample(r, labelCount, 30, 30).Model
			m.Info.Step = step
			reloaded := modeltest.RoundTrip(t, m, Codec)
			modeltest.AssertSameModel(t, reloaded, m)
			if !m.GetLabelParts().Equal(reloaded.GetLabelParts()) {
				t.Errorf("%d labels: the parts changed", labelCount)
			}
		}
	}
}

func TestSparseMergeMatchesDenseMerge(t *testing.T) {
	// The same seed gives the same templates and parts, and other sentences give other features.
	draw := func(length int) *model.Model {
		return tagtest.DrawSparseSample(rand.New(rand.NewPCG(1, 2)), 4, length).Model
	}
	a, b := draw(30), draw(9)
	b.SetSparseTables(a.GetLabelParts(), [2]model.SparseRows{keepLabelColumns(t, b, 0), keepLabelColumns(t, b, 1)})
	sparse := tagtest.Must(model.Merge(a, b))
	b.Unigrams = modeltest.CollectFeatures(t, b.Unigrams).BuildTable(4)
	dense := tagtest.Must(model.Merge(a, b))
	if sparse.GetLabelParts() == nil || dense.GetLabelParts() != nil {
		t.Fatal("only the mean of two sparse models must be sparse")
	}
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, sparse, Codec), dense)
}

// keepLabelColumns returns a table's entries in the first columns, which are valid under any parts.
func keepLabelColumns(t *testing.T, m *model.Model, table int) model.SparseRows {
	keys := new(model.Keys)
	var rows [][]model.Entry
	modeltest.RequireNoError(t, m.Tables()[table].(*model.SparseTable).ForEachRow(func(key []byte, entries []model.Entry) {
		keys.Append(key)
		rows = append(rows, slices.DeleteFunc(slices.Clone(entries), func(e model.Entry) bool { return int(e.Column) >= len(m.Labels) }))
	}))
	return model.NewSparseRows(keys, func(dst []model.Entry, i int) []model.Entry { return append(dst, rows[i]...) })
}

func TestColumnOutOfRangeIsCorrupt(t *testing.T) {
	m := modeltest.NewSmallModel(t)
	keys := new(model.Keys)
	keys.Append([]byte("U0:a"))
	rows := model.NewSparseRows(keys, func(dst []model.Entry, _ int) []model.Entry { return append(dst, model.Entry{Column: 2, Weight: 1}) })
	m.SetSparseTables(tagtest.Must(model.SplitLabels(m.Labels, "")), [2]model.SparseRows{rows, rows})
	_, err := modeltest.RoundTrip(t, m, Codec).Unigrams.Lookup([]byte("U0:a"), make([]float32, 2))
	modeltest.AssertErrorContains(t, err, "is malformed")
}
