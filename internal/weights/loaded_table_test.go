package weights

import (
	"slices"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/template"
)

func TestLoadedWeightsAre16BitOnlyIfExact(t *testing.T) {
	const step = 0.5
	for weight, isInt16 := range map[float32]bool{32767 * step: true, -32768 * step: true, 32768 * step: false, 65537 * step: false, 0.3: false} {
		m := modeltest.NewTwoLabelModel(t, "U0:%x[0,0]\nU1:%x[1,0]", modeltest.Features{"U0:a": {weight, 1}, "U1:b": {0, -2.5}}, nil)
		m.Info.Step = step
		store := NewUnigramStore(m, 1)
		modeltest.RequireNoError(t, store.Load())
		var b corpus.Batch
		b.Reset()
		b.AddRow("a")
		b.AddRow("b")
		b.EndSentence()
		frame, finder, nodes := template.NewFrame(m.Templates), store.NewFinder(), make([]float32, 8)
		modeltest.RequireNoError(t, frame.Load(&b))
		modeltest.RequireNoError(t, finder.Find(frame, &b, 2))
		finder.SumUnigrams(nodes)
		if !slices.Equal(nodes, []float32{weight, -1.5, 0, 0, 0, 0, 0, 0}) || !slices.Equal(finder.WeightsAt(0, 0), []float32{weight, 1}) {
			t.Errorf("weight %v: scores = %v, weights = %v", weight, nodes, finder.WeightsAt(0, 0))
		}
		if actual := finder.Rows.steps != nil; actual != isInt16 {
			t.Errorf("weight %v: held in 16 bits = %v", weight, actual)
		}
	}
}
