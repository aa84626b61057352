package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// convertToAttributes returns data in CRFsuite's format, with the unigram features of the templates as attributes.
func convertToAttributes(templates string, data []string) (sentences []string) {
	set := must(template.Parse("template", []byte(templates)))
	empty := model.NewTable(new(model.Keys), 1, nil)
	r := newReference(&model.Model{Templates: set, Unigrams: empty, Bigrams: empty}, data)
	values := make([][]float32, len(set.Unigram))
	for i, t := range set.Unigram {
		values[i] = slices.Repeat([]float32{1}, r.batch.TokenCount())
		if t.HasValue() {
			r.frame.ComputeValues(t, values[i])
		}
	}
	for s := range r.batch.Len() {
		var text []byte
		for token := int(r.batch.Sentences[s]); token < int(r.batch.Sentences[s+1]); token++ {
			text = append(text, r.batch.Label(token)...)
			for i, t := range set.Unigram {
				text = fmt.Appendf(text, "\t%s:%v", strings.ReplaceAll(string(r.frame.AppendKey(nil, t, token)), ":", `\:`), values[i][token])
			}
			text = append(text, '\n')
		}
		sentences = append(sentences, string(text))
	}
	return sentences
}

func readAttributes(sentences []string, options Options) (*dataset.Dataset, error) {
	text := strings.NewReader(strings.Join(sentences, "\n"))
	reader := must(corpus.NewReader(text, "data", corpus.Options{Format: corpus.CRFsuite, Labelled: true, BatchBytes: 3000}))
	return Read(context.Background(), reader.Next, template.NewAttributeSet(), options)
}

func fitAttributes(sentences []string, options Options) *model.Model {
	return must(Fit(context.Background(), must(readAttributes(sentences, options)), options))
}

const attributeTemplates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,1]\nU2:%x[1,1]\nU3:%x[0,1]%v[-1,2]\nB\n"

var observedPairs = dataset.PairFilter{ObservedUnigrams: true, ObservedBigrams: true}

func TestAttributeListsMatchTemplates(t *testing.T) {
	data := drawSentences(1, 150, 9, 5)
	attributes := convertToAttributes(attributeTemplates, data)
	for _, algorithm := range []model.Algorithm{model.CRFL2, model.CRFL1, model.MEMM, model.MaxEnt} {
		for _, filter := range []dataset.PairFilter{{}, observedPairs, {ObservedBigrams: true}, {MinFreq: 2}} {
			options := newDefaultOptions(algorithm)
			options.Pairs, options.MinFreq = filter, 1+int(algorithm)%2
			name := fmt.Sprintf("%v, %+v", algorithm, filter)
			got, expected := must(readAttributes(attributes, options)), must(read(attributeTemplates, data, options))
			if got.Layout.WeightCount() != expected.Layout.WeightCount() {
				t.Errorf("%s: %d weights, expected %d", name, got.Layout.WeightCount(), expected.Layout.WeightCount())
			}
			assertRelativeClose(t, name, must(Fit(t.Context(), got, options)).Info.Objective, must(Fit(t.Context(), expected, options)).Info.Objective, 1e-3)
		}
	}
}

func TestObservedPairsAreCounted(t *testing.T) {
	// z has a negative sum and o only the value 0. The last token has no attribute.
	data := []string{"X\ta\tz:-2\to:0\nY\ta\tb\n", "@weight:3\nY\tb\nY\n"}
	for filter, expected := range map[dataset.PairFilter]int64{
		{}:                       4*2 + 4,
		observedPairs:            5 + 2,
		{ObservedUnigrams: true}: 5 + 4,
		{MinFreq: 2}:             2 + 1, // (z, X), (b, Y) and (Y, Y)
	} {
		options := newDefaultOptions(model.CRFL2)
		options.Pairs = filter
		if got := must(readAttributes(data, options)).Layout.WeightCount(); got != expected {
			t.Errorf("%+v: %d weights, expected %d", filter, got, expected)
		}
	}
}

// listObservedPairs returns, for each weight of a referenceProblem, whether the gold labels use it.
func listObservedPairs(p *referenceProblem) []bool {
	isObserved := make([]bool, len(p.scales))
	for i, token := range p.tokens {
		for _, offset := range token.unigrams {
			isObserved[offset+token.label] = true
		}
		for _, offset := range token.bigrams {
			isObserved[offset+p.tokens[i-1].label*p.labelCount+token.label] = true
		}
	}
	return isObserved
}

func TestObservedPairsFixOtherWeightsAtZero(t *testing.T) {
	skipIfShort(t)
	data := drawSentences(2, 1200, 12, 12) // enough weights for a dual start
	const templates = attributeTemplates + "U4:%x[0,0]/%x[1,0]\nU5:%x[-2,0]/%x[0,0]\n"
	for _, options := range []Options{
		{Algorithm: model.CRFL2}, {Algorithm: model.CRFL2, L1: 0.1}, {Algorithm: model.CRFL1}, {Algorithm: model.SGD},
		{Algorithm: model.MIRA, MaxPasses: 5}, {Algorithm: model.AveragedPerceptron, MaxPasses: 5}, {Algorithm: model.AROW, MaxPasses: 5},
	} {
		options.Cost, options.Eta, options.Pairs = 2, 1e-4, observedPairs
		m := fit(templates, data, options)
		problem, weights := newReferenceProblem(newReference(m, data))
		problem.exists = listObservedPairs(problem)
		for i, weight := range weights {
			if weight != 0 && !problem.exists[i] {
				t.Fatalf("%v: an unobserved pair has the weight %v", options.Algorithm, weight)
			}
		}
		if tolerance := map[model.Algorithm]float64{model.CRFL2: 1e-3, model.CRFL1: 5e-3, model.SGD: 0.05}[options.Algorithm]; tolerance > 0 {
			assertRelativeClose(t, fmt.Sprint(options.Algorithm, " with L1 ", options.L1), m.Info.Objective, problem.minimizeReference(weights, 20), tolerance)
		}
	}
}

func TestSentenceWeightEqualsRepetition(t *testing.T) {
	var weighted, repeated []string
	for i, sentence := range convertToAttributes(attributeTemplates, drawSentences(3, 1500, 9, 6)) {
		weighted = append(weighted, fmt.Sprintf("@weight:%d\n%s", i%4, sentence))
		repeated = append(repeated, slices.Repeat([]string{sentence}, i%4)...)
	}
	for algorithm, tolerance := range map[model.Algorithm]float64{model.CRFL2: 1e-3, model.MEMM: 1e-3, model.SGD: 0.03} {
		options := newDefaultOptions(algorithm)
		assertRelativeClose(t, algorithm.String(), fitAttributes(weighted, options).Info.Objective, fitAttributes(repeated, options).Info.Objective, tolerance)
	}
	if _, err := readAttributes([]string{"@weight:0\nX\ta\nY\tb\n"}, newDefaultOptions(model.CRFL2)); !errors.Is(err, dataset.ErrNoSentences) {
		t.Errorf("all weights 0: error %v", err)
	}
}

func TestAttributeModelIndependentOfThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	attributes, options := convertToAttributes(attributeTemplates, drawSentences(4, 1000, 12, 6)), newDefaultOptions(model.CRFL2)
	options.Pairs, options.L1, options.MinFreq, options.MaxPasses, options.Threads = observedPairs, 0.1, 2, 15, 1
	expected := listWeights(fitAttributes(attributes, options))
	options.Threads = 4
	if !maps.EqualFunc(listWeights(fitAttributes(attributes, options)), expected, slices.Equal) {
		t.Error("one thread and four give different weights")
	}
}

func TestAttributeListsOnCluster(t *testing.T) {
	attributes, options := convertToAttributes(attributeTemplates, drawSentences(5, 200, 9, 4)), newDefaultOptions(model.CRFL2)
	options.Pairs, options.L1, options.Eta = dataset.PairFilter{MinFreq: 1.5}, 0.1, 1e-6
	got := runOnCluster(3, options, func(options Options) *model.Model { return fitAttributes(attributes, options) })[0]
	assertRelativeClose(t, "the objective", got.Info.Objective, fitAttributes(attributes, options).Info.Objective, 1e-4)
}

func TestExcludeSentencesOfAttributeLists(t *testing.T) {
	attributes, options := convertToAttributes("U0:%x[0,0]\nU1:%x[-1,0]\nB\n", drawSentences(6, 80, 9, 4)), newDefaultOptions(model.CRFL2)
	options.Pairs, options.Eta = observedPairs, 1e-6
	subset := must(must(readAttributes(attributes, options)).ExcludeSentences(func(i int) bool { return i < 30 }, 1))
	assertRelativeClose(t, "the objective", must(Fit(t.Context(), subset, options)).Info.Objective, fitAttributes(attributes[30:], options).Info.Objective, 1e-4)
}
