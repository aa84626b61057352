package crf_test

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crfkit/crf"
)

func TestAttributesFromMemoryEqualAttributesFromFile(t *testing.T) {
	items := [][]crf.Attribute{{{Name: "w:a", Value: 1}, {Name: "length", Value: 0.5}}, {{Name: "w:b", Value: 1}}}
	model := must(crf.TrainAttributes(t.Context(), []crf.Sequence{{Items: items, Labels: []string{"X", "Y"}, Weight: 2}}, crf.TrainOptions{}))
	file := strings.NewReader("@weight:2\nX\tw\\:a\tlength:0.5\nY\tw\\:b\n")
	var actual, expected strings.Builder
	if err := must(crf.TrainFile(t.Context(), "", file, crf.Input{Format: "crfsuite"}, crf.TrainOptions{})).Write(&expected, crf.CRFsuite); err != nil {
		t.Fatal(err)
	}
	if err := model.Write(&actual, crf.CRFsuite); err != nil || actual.String() != expected.String() {
		t.Errorf("the models differ: %v", err)
	}
	if labels := must(model.TagAttributes(items)); !slices.Equal(labels, []string{"X", "Y"}) {
		t.Errorf("labels = %v", labels)
	}
	if labels := must(must(model.NewTagger(crf.Options{Force: true})).TagAttributes(items, []string{"Y", "_"})).Labels; labels[0] != "Y" {
		t.Errorf("forced labels = %v", labels)
	}
	tagger := must(model.NewTagger(crf.Options{}))
	items[1] = append(items[1], crf.Attribute{Name: strings.Repeat("long", 20), Value: 1})
	if count := testing.AllocsPerRun(10, func() { must(tagger.TagAttributes(items, nil)) }); count != 0 {
		t.Errorf("TagAttributes made %v allocations", count)
	}
	if _, err := model.Tag([][]string{{"a"}}); err == nil || !strings.Contains(err.Error(), "use TagAttributes") {
		t.Errorf("Tag returned the error %v", err)
	}
	if _, err := model.TagAttributes([][]crf.Attribute{{{Name: "a", Value: float32(math.NaN())}}}); err == nil {
		t.Error("TagAttributes accepted NaN")
	}
}

func TestFilesAreTrainedTaggedAndScored(t *testing.T) {
	const records = `{"text":"I met Ann Lee.","spans":[{"start":6,"end":13,"label":"PER"}]}` + "\n"
	in := crf.Input{Format: "jsonl"}
	model := must(crf.TrainFile(t.Context(), "builtin:ner", strings.NewReader(records), in, crf.TrainOptions{Cost: 100}))
	var out strings.Builder
	if err := model.TagFile(&out, strings.NewReader(`{"text":"I met Ann Lee."}`), in, crf.Output{}, crf.Options{}); err != nil || out.String() != records {
		t.Errorf("TagFile wrote %q, %v", out.String(), err)
	}
	if scores := must(model.EvaluateFile(strings.NewReader(records), in, crf.Options{})); scores.Spans.Correct != 1 {
		t.Errorf("span scores = %+v", scores.Spans)
	}
	for unit, expected := range map[string]int{"": 3, "character": 7} {
		if labels := must(must(model.NewTagger(crf.Options{Unit: unit})).TagText("Ann Lee.")).Labels; len(labels) != expected {
			t.Errorf("unit %q gave the labels %v", unit, labels)
		}
	}
	err := model.TagFile(&out, strings.NewReader(records), crf.Input{}, crf.Output{}, crf.Options{})
	if err == nil || !strings.HasSuffix(err.Error(), "use Input.Format = jsonl") {
		t.Errorf("TagFile returned the error %v", err)
	}
}

// listSpans returns the spans of a BIO path, by conlleval's rules.
func listSpans(path []string) (spans []crf.Span) {
	for i, label := range path {
		switch {
		case label == "O":
		case label[0] == 'I' && i > 0 && path[i-1][1:] == label[1:]:
			spans[len(spans)-1].To++
		default:
			spans = append(spans, crf.Span{From: i, To: i + 1, Type: label[2:]})
		}
	}
	return spans
}

func TestSpanProbabilityMatchesEnumeration(t *testing.T) {
	labels := []string{"O", "B-X", "I-X", "B-Y", "I-Y"}
	row := rapid.SliceOfN(rapid.Float32Range(-2, 2), len(labels), len(labels))
	rapid.Check(t, func(t *rapid.T) {
		chain := must(crf.NewChain(labels, rapid.SliceOfN(row, len(labels), len(labels)).Draw(t, "transitions"), nil))
		options := crf.Options{
			Scheme:     rapid.SampledFrom([]string{"", "bio"}).Draw(t, "scheme"),
			CostFactor: rapid.SampledFrom([]float64{1, 100}).Draw(t, "factor"), // 100 needs the log domain
		}
		result := must(must(chain.NewTagger(options)).Decode(rapid.SliceOfN(row, 1, 4).Draw(t, "emissions"), nil))
		expected := map[crf.Span]float64{}
		for path, probability := range result.Paths(1000) {
			for _, span := range listSpans(path) {
				expected[span] += probability
			}
		}
		for span, probability := range expected {
			if actual := result.SpanProbability(span); !(math.Abs(actual-probability) < 1e-3*probability+1e-30) {
				t.Fatalf("%+v has the probability %g, expected %g", span, actual, probability)
			}
		}
	})
}

// FuzzTagFile checks that output in the input's format is a fixed point of tagging.
func FuzzTagFile(f *testing.F) {
	model := must(crf.Open("../testdata/tagging/bio.txt"))
	f.Add(`{"text":"é😀 Ann\nLee","label":[[3,6,"X"]]}`+"\n"+`{"tokens":["Ann"]}`, true)
	f.Add(`[{"data":{"text":"Ann"}}, {"text":"Ann","tokens":[{"start":0,"end":3}],"spans":{}}]`, true)
	f.Add("# a\n1-2\ta\t_\t_\t_\t_\t_\t_\t_\t_\r\n1\tAnn\t_\t_\t_\t_\t_\t_\t_\t_\n\n", false)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		in := crf.Input{Format: "conllu"}
		if isJSON {
			in.Format = "jsonl"
		}
		var first, second strings.Builder
		if model.TagFile(&first, strings.NewReader(text), in, crf.Output{}, crf.Options{}) != nil {
			return
		}
		err := model.TagFile(&second, strings.NewReader(first.String()), in, crf.Output{}, crf.Options{})
		if err != nil || !slices.Equal(strings.Fields(first.String()), strings.Fields(second.String())) {
			t.Errorf("first output %q, second output %q, %v", first.String(), second.String(), err)
		}
	})
}

func TestTrainAttributesRejectsOmittedValues(t *testing.T) {
	sequences := []crf.Sequence{{Items: [][]crf.Attribute{{{Name: "a"}}, {{Name: "b"}}}, Labels: []string{"A", "B"}}}
	if _, err := crf.TrainAttributes(t.Context(), sequences, crf.TrainOptions{}); err == nil || !strings.Contains(err.Error(), "every Attribute is 0") {
		t.Errorf("error = %v, expected one about zero values", err)
	}
}

func TestEvaluateFileReportsSelfComparison(t *testing.T) {
	const line = "a/A b/B\n"
	var notices []string
	in := crf.Input{Format: "tagged", Warn: func(message string) { notices = append(notices, message) }}
	model := must(crf.TrainFile(t.Context(), "U:%x[0,0]", strings.NewReader(line), in, crf.TrainOptions{}))
	must(model.EvaluateFile(strings.NewReader(line), in, crf.Options{}))
	if len(notices) != 1 || !strings.Contains(notices[0], "equal every prediction") {
		t.Errorf("notices = %q, expected one about equal labels", notices)
	}
}

// The output of this one sentence is several times the size at which a printer flushes.
func TestTagFileFlushesInsideLongSentence(t *testing.T) {
	const tokenCount = 200_000
	model := must(crf.Open("../testdata/tagging/bio.txt"))
	for _, format := range []string{"columns", "crfsuite", "json"} {
		var out chunkRecorder
		err := model.TagFile(&out, strings.NewReader(strings.Repeat("Ann\n", tokenCount)), crf.Input{}, crf.Output{Format: format, Verbose: 2}, crf.Options{})
		if err != nil {
			t.Fatal(err)
		}
		rowCount := bytes.Count(out.text, []byte("\tO/")) + bytes.Count(out.text, []byte("\tO:")) + bytes.Count(out.text, []byte(`"O":`))
		if out.writeCount < 2 || rowCount != tokenCount || format == "json" && !json.Valid(out.text) {
			t.Errorf("%s: %d rows in %d writes, expected %d well-formed rows in several writes", format, rowCount, out.writeCount, tokenCount)
		}
	}
}

type chunkRecorder struct {
	text       []byte
	writeCount int
}

func (r *chunkRecorder) Write(chunk []byte) (int, error) {
	r.text = append(r.text, chunk...)
	r.writeCount++
	return len(chunk), nil
}
