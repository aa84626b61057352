package train

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
)

const inflectionTemplates = "U0:%x[0,0]\nU1:%x[0,0|prefix 1]\nU2:%x[0,0|suffix 1]\nB\n"

// drawInflections draws words whose first letter gives the first part of the label, and whose last letter
// gives the second. A last letter "_" repeats the second part of the token before, which only transitions can learn.
func drawInflections(seed uint64, sentenceCount int) []string {
	r := rand.New(rand.NewPCG(seed, 0))
	sentences := make([]string, sentenceCount)
	for i := range sentences {
		previous := 0
		for token := range 2 + r.IntN(8) {
			stem, ending := r.IntN(12), r.IntN(10)
			letter := 'a' + rune(ending)
			if token > 0 && r.IntN(4) == 0 {
				ending, letter = previous, '_'
			}
			sentences[i] += fmt.Sprintf("%c%d%c S%d|E%d\n", 'A'+stem, r.IntN(5), letter, stem, ending)
			previous = ending
		}
	}
	return sentences
}

func newSparseOptions() Options {
	return Options{Algorithm: model.Sparse, Cost: 1, Eta: 1e-4, LabelSeparator: "|"}
}

func TestSparseModelIndependentOfThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	data, options := drawInflections(1, 800), newSparseOptions()
	options.Threads = 1
	expected := serializeModel(fit(inflectionTemplates, data, options))
	for _, options.Threads = range []int{2, 5} {
		if !bytes.Equal(serializeModel(fit(inflectionTemplates, data, options)), expected) {
			t.Errorf("%d threads give another model than 1", options.Threads)
		}
	}
}

// The reference objective is computed from the expanded tables, on the full lattice.
func TestLabelPartsLowerHeldOutLoss(t *testing.T) {
	training, heldOut := drawInflections(1, 400), drawInflections(2, 10)
	computeLoss := func(separator string) float64 {
		options := newSparseOptions()
		options.LabelSeparator = separator
		m := fit(inflectionTemplates, training, options)
		m.Info.Cost = math.Inf(1) // no penalty
		return newReference(m, heldOut).computeObjective() / float64(strings.Count(strings.Join(heldOut, ""), "\n"))
	}
	if withParts, without := computeLoss("|"), computeLoss(""); withParts > 1 || withParts > without/3 {
		t.Errorf("the loss of a token is %.3f with parts, and %.3f without", withParts, without)
	}
}

func TestOnlyFrequentOrAmbiguousLabelsGetOwnParts(t *testing.T) {
	labels := []string{"A0|only-here", "A0|nor-here", "alone"}
	for i := range 400 {
		labels = append(labels, fmt.Sprintf("A%d|B%d", i/20, i%20))
	}
	parts := must(model.SplitLabels(labels, "|"))
	gold := slices.Concat(slices.Repeat([]int32{7}, minOwnWeightCount), slices.Repeat([]int32{8}, minOwnWeightCount-1))
	if actual, firstColumn := selectNodeParts(parts, gold); !actual.Equal(parts.WithOwnParts([]int{0, 1, 2, 7})) || firstColumn != len(labels) {
		t.Errorf("got %d more parts, and the first column %d", actual.PartCount()-parts.PartCount(), firstColumn)
	}
	if _, firstColumn := selectNodeParts(parts, append(gold, 9, 10)); firstColumn != 0 {
		t.Error("labels must keep their columns if most tokens have a rare one")
	}
	whole := must(model.SplitLabels(labels, ""))
	if actual, firstColumn := selectNodeParts(whole, gold); actual != whole || firstColumn != 0 {
		t.Error("labels without parts must keep their columns")
	}
}

// All labels but one are rare. The reference objective is computed from the expanded tables.
func TestRareLabelsAreLearnedThroughParts(t *testing.T) {
	var sentences []string
	for i, sentence := range drawInflections(1, 400) {
		sentences = append(sentences, strings.ReplaceAll(sentence, "|", fmt.Sprintf("|P%d|", i%2)))
	}
	sentences = append(sentences, slices.Repeat([]string{strings.Repeat(". S0|P0|E0\n", 10)}, 300)...)
	m := fit(inflectionTemplates, sentences, newSparseOptions())
	must(0, m.Unigrams.(*model.SparseTable).ForEachRow(func(key []byte, entries []model.Entry) {
		if len(entries) > 0 && int(entries[0].Column) < len(m.Labels) {
			t.Fatalf("the feature %s has a weight for the label %s", key, m.Labels[entries[0].Column])
		}
	}))
	m.Info.Cost = math.Inf(1) // no penalty
	sample := sentences[:4]
	if loss := newReference(m, sample).computeObjective() / float64(strings.Count(strings.Join(sample, ""), "\n")); loss > math.Log(float64(len(m.Labels)))/4 {
		t.Errorf("the loss of a token is %.3f, expected under a quarter of that of a uniform distribution", loss)
	}
}

func TestEdgeGradientMatchesFiniteDifferences(t *testing.T) {
	options := newSparseOptions()
	p := newProblem(must(read(inflectionTemplates, drawInflections(3, 60), options)), options)
	p.options.LabelParts = must(model.SplitLabels(p.layout.Labels, "|"))
	l, segment := newSparseLearner(p), dataset.Block{From: 0, To: segmentLength}
	l.learnBatch([]dataset.Block{segment, {From: segmentLength, To: 2 * segmentLength}}, 0.05, 1)

	var g, shifted segmentGradient
	clear(l.skipCounts)
	l.workers[0].computeGradient(&g, segment, 2)
	sums := map[[2]uint32]float64{} // by row and column
	for _, updates := range g.updates[edgeTable] {
		for _, u := range updates {
			for _, e := range g.entries[u.from:u.to] {
				sums[[2]uint32{u.row, e.Column}] += float64(u.value * e.Weight)
			}
		}
	}
	var squaredError, squaredNorm float64
	for key, actual := range sums {
		h := &l.edgeRows.headers[key[0]]
		if h.entryCount != denseRow {
			l.writers[0][edgeTable].makeDense(h, l.edgeRows.getEntries(*h))
		}
		const delta = 1e-3
		l.edgeRows.getDenseWeights(*h)[key[1]] += delta
		clear(l.skipCounts)
		l.workers[0].computeGradient(&shifted, segment, 2)
		l.edgeRows.getDenseWeights(*h)[key[1]] -= delta
		expected := (shifted.loss - g.loss) / delta
		squaredError += (actual - expected) * (actual - expected)
		squaredNorm += expected * expected
	}
	// Residuals under minGradient are left out.
	if len(sums) == 0 || squaredError > 0.01*squaredNorm {
		t.Errorf("%d gradients have a squared error of %g, and a squared norm of %g", len(sums), squaredError, squaredNorm)
	}
}

func TestSparseSnapshotDoesNotChange(t *testing.T) {
	var snapshot *model.Model
	var saved []byte
	options := newSparseOptions()
	options.Progress = func(p Pass) {
		if p.Number == 0 {
			snapshot = p.Model(nil)
			saved = serializeModel(snapshot)
		}
	}
	m := must(Fit(context.Background(), must(read(inflectionTemplates, drawInflections(1, 50), options)), options))
	if !bytes.Equal(serializeModel(snapshot), saved) || m.Info.Passes != sparsePassCount {
		t.Errorf("the snapshot changed, or training ran %d passes", m.Info.Passes)
	}
}

func TestSparseRefusesBigramMacros(t *testing.T) {
	_, err := read(allKindsOfTemplates, drawSentences(1, 5, 5, 3), newSparseOptions())
	if err == nil || !strings.Contains(err.Error(), "B1:%x[0,1], which has a macro") {
		t.Errorf("error = %v", err)
	}
}
