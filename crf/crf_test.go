package crf_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/crfkit/crf"
	"example.com/crfkit/internal/modelio"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readSentences(path string) (sentences [][][]string) {
	for block := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile(path)))), "\n\n") {
		var rows [][]string
		for line := range strings.Lines(block) {
			rows = append(rows, strings.Fields(line))
		}
		sentences = append(sentences, rows)
	}
	return sentences
}

var (
	templates       = string(must(os.ReadFile("../testdata/msr/template")))
	sentences       = readSentences("../testdata/msr/train.txt")
	getTrainedModel = sync.OnceValue(func() *crf.Model {
		return must(crf.Train(context.Background(), templates, sentences, crf.TrainOptions{Cost: 100}))
	})
)

func extractColumn(rows [][]string, i int) (cells []string) {
	for _, row := range rows {
		cells = append(cells, row[i])
	}
	return cells
}

func TestModelIsSafeForConcurrentUse(t *testing.T) {
	model := getTrainedModel()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for _, rows := range sentences {
				text, gold := strings.Join(extractColumn(rows, 0), ""), extractColumn(rows, 1)
				if labels := must(model.Tag(rows)); !slices.Equal(labels, gold) {
					t.Errorf("%s is %v, expected %v", text, labels, gold)
				}
				words, ends := must(model.Segment(text)), strings.Join(gold, "")
				if strings.Join(words, "") != text || len(words) != strings.Count(ends, "E")+strings.Count(ends, "S") {
					t.Errorf("%s is segmented as %v, expected %v", text, words, gold)
				}
			}
		})
	}
	group.Wait()
}

func TestSavedModelPreservesProbability(t *testing.T) {
	rows, path := readSentences("../testdata/msr/test.txt")[0], filepath.Join(t.TempDir(), "model")
	probability := func(m *crf.Model) float64 { return must(must(m.NewTagger(crf.Options{})).Tag(rows)).Probability() }
	for _, format := range []crf.Format{crf.Native, crf.CRFPP, crf.CRFPPText} {
		if err := getTrainedModel().Save(path, format); err != nil {
			t.Fatal(err)
		}
		if actual, expected := probability(must(crf.Open(path))), probability(getTrainedModel()); actual != expected {
			t.Errorf("as %v the probability is %v, expected %v", format, actual, expected)
		}
	}
}

func TestReusedTaggerDoesNotAllocate(t *testing.T) {
	rows := sentences[0]
	text, sum := strings.Join(extractColumn(rows, 0), ""), 0.0
	emissions := slices.Repeat([][]float32{{0, 1, 2, 3}}, len(rows))
	for name, o := range map[string]crf.Options{
		"plain":       {},
		"constrained": {Constrain: true},
		"forced":      {Force: true},
		"words":       {Words: must(crf.NewWordList("今天"))},
	} {
		tagger := must(getTrainedModel().NewTagger(o))
		runtime.GC() // the count is process-wide, so finish any cycle that earlier tests have started
		allocations := testing.AllocsPerRun(10, func() {
			result := must(tagger.Tag(rows))
			sum += result.Marginals(0)[0] + float64(len(result.Spans()))
			for _, probability := range result.Paths(5) {
				sum += probability
			}
			sum += must(tagger.Decode(emissions, rows)).Probability()
			if !o.Force {
				must(tagger.Segment(text))
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations for a sentence", name, allocations)
		}
	}
}

func TestWordListKeepsNumbersInEntries(t *testing.T) {
	// The model learns that a token is IN if an entry of the list covers it.
	places := must(crf.NewWordList("Route 66", " Area\t51 ", "", "Apollo 11", "Route 66"))
	training := [][][]string{{{"Route", "IN"}, {"66", "IN"}}, {{"Route", "OUT"}, {"map", "OUT"}}}
	m := must(crf.Train(t.Context(), "U:%x[0,0|place places]", training, crf.TrainOptions{Cost: 10, Lexicons: map[string]*crf.WordList{"places": places}}))
	rows := [][]string{{"Area"}, {"51"}, {"Apollo"}, {"Apollo"}, {"11"}}
	if actual, expected := must(m.Tag(rows)), []string{"IN", "IN", "OUT", "IN", "IN"}; !slices.Equal(actual, expected) {
		t.Errorf("labels %v, expected %v", actual, expected)
	}
}

func TestEmptyWordListHasNoEffect(t *testing.T) {
	m := must(crf.Load(bytes.NewReader(segmenter)))
	for _, words := range []*crf.WordList{new(crf.WordList), must(crf.NewWordList())} {
		if actual := must(must(m.NewTagger(crf.Options{Words: words})).Segment("中国人民")); !slices.Equal(actual, []string{"中国", "人民"}) {
			t.Errorf("words %q", actual)
		}
	}
}

func TestTrainRecordsCharacterTokens(t *testing.T) {
	var saved bytes.Buffer
	if err := getTrainedModel().Write(&saved, crf.Native); err != nil {
		t.Fatal(err)
	}
	if info := must(modelio.Load("saved", &saved)).Info; !info.Characters {
		t.Errorf("Characters is not set in %+v", info)
	}
}

func TestEmptyInputGivesAnEmptyResult(t *testing.T) {
	tagger := must(getTrainedModel().NewTagger(crf.Options{Constrain: true}))
	if result := must(tagger.Tag(nil)); len(result.Labels) != 0 || result.Probability() != 1 || len(result.Spans()) != 0 {
		t.Errorf("no tokens gave %v", result.Labels)
	}
	if words := must(tagger.Segment(" \n")); len(words) != 0 {
		t.Errorf("spaces gave %q", words)
	}
}

func TestSpansOfTextGiveByteOffsets(t *testing.T) {
	tagger := must(must(crf.Load(bytes.NewReader(segmenter))).NewTagger(crf.Options{}))
	expected := []crf.Span{{From: 0, To: 2, Start: 1, End: 7, Text: "中国"}, {From: 2, To: 4, Start: 8, End: 14, Text: "人民"}}
	if actual := must(tagger.TagText(" 中国\n人民")).Spans(); !slices.Equal(actual, expected) {
		t.Errorf("spans %+v, expected %+v", actual, expected)
	}
}

func TestTrainReportsPassesAndStopsOnCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var objectives []float64
	_, err := crf.Train(ctx, templates, sentences, crf.TrainOptions{Progress: func(p crf.Pass) {
		objectives = append(objectives, p.Objective)
		if p.Number == 2 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || len(objectives) != 3 || objectives[2] >= objectives[0] {
		t.Errorf("error %v after the objectives %v", err, objectives)
	}
}

func getError[T any](_ T, err error) error { return err }

func TestInvalidInputReturnsError(t *testing.T) {
	train := func(templates string, o crf.TrainOptions, rows ...[]string) error {
		return getError(crf.Train(context.Background(), templates, [][][]string{rows}, o))
	}
	a, b, nan := []string{"a", "A"}, []string{"b", "B"}, float32(math.NaN())
	bio := must(crf.Open("../testdata/tagging/bio.txt"))
	plain, forced := must(bio.NewTagger(crf.Options{})), must(bio.NewTagger(crf.Options{Force: true, Scheme: "bio"}))
	for expected, err := range map[string]error{
		"no sentences":              train(templates, crf.TrainOptions{}),
		"only one label":            train(templates, crf.TrainOptions{}, a),
		"token 2: expected 2":       train(templates, crf.TrainOptions{}, a, []string{"b", "b", "B"}),
		"needs a token and":         train(templates, crf.TrainOptions{}, nil),
		"contains whitespace":       train(templates, crf.TrainOptions{}, a, []string{"b", "B 2"}),
		"is the label":              train("U:%x[0,1]", crf.TrainOptions{}, a, b),
		"templates:2: the line":     train("U0:%x[0,0]\nX1:%x[1,0]", crf.TrainOptions{}, a, b),
		"places":                    train("U:%x[0,0|lower|place places]", crf.TrainOptions{Lexicons: map[string]*crf.WordList{"places": must(crf.NewWordList("Oslo"))}}, a, b),
		"word 2 is not valid":       getError(crf.NewWordList("a", "\xff")),
		"word 1 is longer":          getError(crf.NewWordList(strings.Repeat("a", 1001))),
		"TrainOptions.Cost must be": train(templates, crf.TrainOptions{Cost: -1}, a, b),
		"unknown algorithm":         train(templates, crf.TrainOptions{Algorithm: "best"}, a, b),
		"model: ":                   getError(crf.Load(strings.NewReader("a A\n"))),
		"unknown format":            bio.Write(new(bytes.Buffer), 9),
		"2 rows of 2":               getError(crf.NewChain(a, [][]float32{{0, 0}, {0}}, nil)),
		"not a finite number":       getError(crf.NewChain(a, [][]float32{{0, 0}, {0, nan}}, nil)),
		"duplicate label":           getError(crf.NewChain([]string{"A", "A"}, [][]float32{{0, 0}, {0, 0}}, nil)),
		"has 0 labels":              getError(crf.NewChain(nil, nil, nil)),
		"Options.Scheme":            getError(bio.NewTagger(crf.Options{Constrain: true})),
		"Options.CostFactor":        getError(bio.NewTagger(crf.Options{CostFactor: -1})),
		"does not segment":          getError(bio.Segment("Ann")),
		"UTF-8":                     getError(getTrainedModel().Segment("\xff")),
		"decode it first":           getError(getTrainedModel().Tag([][]string{{"\xd6\xd0"}})),
		"token 2 has 0 columns":     getError(bio.Tag([][]string{a, nil})),
		"2 scores for 3 labels":     getError(plain.Decode([][]float32{{0, 0}}, [][]string{a})),
		"NaN is out of range":       getError(plain.Decode([][]float32{{0, 0, nan}}, [][]string{a})),
		"emissions for 2 tokens":    getError(plain.Decode([][]float32{{0, 0, 0}}, [][]string{a, b})),
		"token 2: no labels satis":  getError(forced.Tag([][]string{{"a", "O"}, {"b", "I-PER"}})),
	} {
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("error %v, expected one with %q", err, expected)
		}
	}
}

func BenchmarkTag(b *testing.B) {
	tagger, tokens := must(getTrainedModel().NewTagger(crf.Options{})), 0
	b.ReportAllocs()
	for b.Loop() {
		for _, rows := range sentences {
			tokens += len(must(tagger.Tag(rows)).Labels)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(tokens), "ns/token")
}

func TestTrainWithABuiltinTemplate(t *testing.T) {
	sentences := [][][]string{{{"walked", "V"}}, {{"talked", "V"}}, {{"quickly", "ADV"}}, {{"slowly", "ADV"}}}
	m, err := crf.Train(t.Context(), "builtin:pos", sentences, crf.TrainOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for word, expected := range map[string]string{"jumped": "V", "gently": "ADV"} {
		if actual, err := m.Tag([][]string{{word}}); err != nil || actual[0] != expected {
			t.Errorf("%s: got %v, %v; expected %s", word, actual, err, expected)
		}
	}
	if _, err := crf.Train(t.Context(), "builtin:parser", sentences, crf.TrainOptions{}); err == nil {
		t.Error("an unknown name gave no error")
	}
}
