package crf_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/crf"
)

func TestEntityTemplateUsesDataLabelsAndWordMaps(t *testing.T) {
	clusters, err := crf.NewWordMap(map[string]string{
		"oslo": "1100", "bern": "1100", "kyiv": "1100", "lima": "1100", "ran": "0011", "sat": "0011", "hop": "0011", "dig": "0011",
	})
	if err != nil {
		t.Fatal(err)
	}
	sentences := [][][]string{
		{{"oslo", "B-LOC"}}, {{"bern", "B-LOC"}}, {{"kyiv", "B-LOC"}}, {{"ran", "O"}}, {{"sat", "O"}}, {{"hop", "O"}},
		{{"in", "O"}, {"new", "B-LOC"}, {"york", "I-LOC"}},
	}
	m, err := crf.Train(t.Context(), "builtin:ner", sentences, crf.TrainOptions{WordMaps: map[string]*crf.WordMap{"c": clusters}})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(m.Labels(), []string{"B-LOC", "I-LOC", "O"}) {
		t.Errorf("got labels %q", m.Labels())
	}
	for _, c := range []struct {
		word, expected string
		bias           float64
		emissions      [][]float32
	}{{"lima", "B-LOC", 0, nil}, {"dig", "O", 0, nil}, {"lima", "O", 50, nil}, {"lima", "O", 0, [][]float32{{0, 0, 50}}}} {
		tagger, err := m.NewTagger(crf.Options{Bias: map[string]float64{"O": c.bias}})
		if err != nil {
			t.Fatal(err)
		}
		result, err := tagger.Decode(c.emissions, [][]string{{c.word}})
		if err != nil || result.Labels[0] != c.expected {
			t.Fatalf("%+v: got %v, error %v", c, result, err)
		}
		if marginals := result.Marginals(0); len(marginals) != 3 || math.Abs(marginals[0]+marginals[2]-1) > 1e-9 {
			t.Errorf("%+v: got marginals %v", c, marginals)
		}
	}
	if _, err := m.NewTagger(crf.Options{Bias: map[string]float64{"LOC": 1}}); err == nil || !strings.Contains(err.Error(), "Options.Bias") {
		t.Errorf("an unknown label gave %v", err)
	}
}

func TestTrainAndTagDocuments(t *testing.T) {
	// Each document is longer than a batch.
	const sentenceCount = 9000
	var sentences [][][]string
	for _, topic := range []string{"cat", "oak"} {
		sentences = append(sentences, [][]string{{topic, "topic"}})
		sentences = append(sentences, slices.Repeat([][][]string{{{"it", topic}}}, sentenceCount-1)...)
	}
	var tokenError float64
	options := crf.TrainOptions{Cost: 100, DocumentStarts: []int{0, sentenceCount}, Progress: func(p crf.Pass) { tokenError = p.TokenError }}
	m, err := crf.Train(t.Context(), "U:%x[0,0]/%x[0,0|document @1]", sentences, options)
	if err != nil || tokenError != 0 {
		t.Fatalf("token error %g, error %v", tokenError, err)
	}
	tagger, err := m.NewTagger(crf.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, topic := range []string{"cat", "oak"} {
		results, err := tagger.TagDocument([][][]string{{{topic}}, {}, {{"it"}}})
		if err != nil || len(results) != 3 || results[0].Labels[0] != "topic" || results[2].Labels[0] != topic || results[2].Probability() < 0.99 {
			t.Errorf("%s: got %v, error %v", topic, results, err)
		}
	}
	options.DocumentStarts = []int{5, 2}
	if _, err := crf.Train(t.Context(), "builtin:ner-document", sentences, options); err == nil {
		t.Error("descending document starts were accepted")
	}
}

func TestTrainTunesBias(t *testing.T) {
	// Labelling "may" as a name lowers accuracy and raises F1.
	sentence := [][]string{{"may", "B-PER"}, {"may", "B-PER"}, {"may", "O"}, {"may", "O"}, {"may", "O"}}
	for foldCount, expected := range map[int]string{0: "O", 2: "B-PER"} {
		m, err := crf.Train(t.Context(), "U:%x[0,0]", [][][]string{sentence, sentence}, crf.TrainOptions{TuneBiasFolds: foldCount})
		if err != nil {
			t.Fatal(err)
		}
		if labels, err := m.Tag([][]string{{"may"}}); err != nil || labels[0] != expected {
			t.Errorf("%d folds: got %v, error %v; expected %s", foldCount, labels, err, expected)
		}
	}
}
