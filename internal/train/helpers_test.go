package train

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/template"
)

// allKindsOfTemplates has duplicate features, a repeated line, lines that share strings, and macros in B.
const allKindsOfTemplates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,0]/%x[1,0]\nU3:%x[0,1]\nU3:%x[0,1]\nU3:%x[1,1]\nB\nB1:%x[0,1]\n"

// drawSentences draws rows of a word, a class, a number and a label. The label
// follows from the word and the label before, with noise.
func drawSentences(seed uint64, count, length, labels int) []string {
	r := rand.New(rand.NewPCG(seed, 0))
	list := make([]string, count)
	for i := range list {
		label := 0
		for range 1 + r.IntN(length) {
			word := int(r.ExpFloat64() * 4 * float64(labels))
			if label = (word + label%2) % labels; r.IntN(10) == 0 {
				label = r.IntN(labels)
			}
			list[i] += fmt.Sprintf("w%d c%d %.2f L%d\n", word, word%3, r.NormFloat64()+float64(label%2), label)
		}
	}
	return list
}

func newDefaultOptions(a model.Algorithm) Options {
	return Options{Algorithm: a, Cost: 2, Eta: 1e-4, Shrinking: 20}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newBatchReader(data []string, batchBytes int) func(*corpus.Batch) error {
	text := strings.NewReader(strings.Join(data, "\n"))
	return must(corpus.NewReader(text, "data", corpus.Options{Labelled: true, BatchBytes: batchBytes})).Next
}

func read(templates string, data []string, o Options) (*dataset.Dataset, error) {
	return Read(context.Background(), newBatchReader(data, 1000), must(template.Parse("template", []byte(templates))), o)
}

func fit(templates string, data []string, o Options) *model.Model {
	return must(Fit(context.Background(), must(read(templates, data, o)), o))
}

func serializeModel(m *model.Model) []byte {
	var b bytes.Buffer
	must(0, modelio.Write(&b, m, model.Native, 1))
	return b.Bytes()
}

func listWeights(m *model.Model) map[string][]float64 {
	weights := map[string][]float64{}
	for _, table := range []model.Table{m.Unigrams, m.Bigrams} {
		must(0, model.ForEachFeature(table, func(key []byte, row []float32) {
			for _, x := range row {
				weights[string(key)] = append(weights[string(key)], float64(x))
			}
		}))
	}
	return weights
}

// A reference scores a corpus by the strings of its features, in float64 and
// in the log domain. It shares no arithmetic with the trainer.
type reference struct {
	*model.Model
	weights map[string][]float64
	batch   corpus.Batch
	frame   *template.Frame
}

func newReference(m *model.Model, data []string) *reference {
	r := &reference{Model: m, weights: listWeights(m), frame: template.NewFrame(m.Templates)}
	r.batch.Reset()
	for _, sentence := range data {
		for row := range strings.Lines(sentence) {
			r.batch.AddRow(strings.Fields(row)...)
		}
		r.batch.EndSentence()
	}
	must(0, r.frame.Load(&r.batch))
	return r
}

// computeScores returns the score of each label at a token, given each previous label.
func (r *reference) computeScores(t int, first bool) [][]float64 {
	labels := len(r.Labels)
	node, values := make([]float64, labels), make([]float32, r.batch.TokenCount())
	for _, line := range r.Templates.Unigram {
		if values[t] = 1; line.HasValue() {
			r.frame.ComputeValues(line, values)
		}
		for j, w := range r.weights[string(r.frame.AppendKey(nil, line, t))] {
			node[j] += w * float64(values[t])
		}
	}
	if first {
		for j, w := range r.Start {
			node[j] += float64(w)
		}
		return [][]float64{node}
	}
	all := slices.Repeat(node, labels)
	for _, line := range r.Templates.Bigram {
		for ij, w := range r.weights[string(r.frame.AppendKey(nil, line, t))] {
			all[ij] += w
		}
	}
	return slices.Collect(slices.Chunk(all, labels))
}

func logSumExp(xs []float64) float64 {
	maximum, sum := slices.Max(xs), 0.0
	for _, x := range xs {
		sum += math.Exp(x - maximum)
	}
	return maximum + math.Log(sum)
}

// computeObjective returns what the model's algorithm minimises.
func (r *reference) computeObjective() (total float64) {
	for s := range r.batch.Len() {
		alpha, previous := []float64{0}, 0
		for t := int(r.batch.Sentences[s]); t < int(r.batch.Sentences[s+1]); t++ {
			scores, gold := r.computeScores(t, len(alpha) == 1), slices.Index(r.Labels, string(r.batch.Label(t)))
			if total -= scores[previous][gold]; r.Info.Algorithm == model.MEMM {
				total += logSumExp(scores[previous])
			}
			next := make([]float64, len(r.Labels))
			for j := range next {
				pathScores := slices.Clone(alpha)
				for i := range pathScores {
					pathScores[i] += scores[i][j]
				}
				next[j] = logSumExp(pathScores)
			}
			alpha, previous = next, gold
		}
		if r.Info.Algorithm != model.MEMM {
			total += logSumExp(alpha)
		}
	}
	l1, l2 := r.getPenalties()
	for _, row := range r.weights {
		for _, w := range row {
			total += l1*math.Abs(w) + l2*w*w/2
		}
	}
	return total
}

func assertRelativeClose(t *testing.T, description string, got, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= tolerance*math.Abs(expected)) {
		t.Errorf("%s is %v, expected %v", description, got, expected)
	}
}

// getPenalties returns the coefficients of |w|₁ and of |w|²/2.
func (r *reference) getPenalties() (l1, l2 float64) {
	if r.Info.Algorithm == model.CRFL1 {
		return 1 / r.Info.Cost, 0
	}
	return r.Info.L1, 1 / r.Info.Cost
}
