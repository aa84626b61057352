package corpus

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// TestMain fixes the seed of the property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// A drawnSentence is words that UAX #29 does not split, with a span of one word wherever a label is not O.
type drawnSentence struct{ words, labels []string }

var sentenceGenerator = rapid.Custom(func(t *rapid.T) (s drawnSentence) {
	word := rapid.SampledFrom([]string{"a", "Zoë", "中", "𠮷", "😀", "👩‍🎨", "𝒳y", `"`, `\`, "[", "}", ",", "12345", strings.Repeat("w", 70)})
	s.words = rapid.SliceOfN(word, 1, 12).Draw(t, "words")
	s.labels = rapid.SliceOfN(rapid.SampledFrom([]string{"O", "O", "B-X", "B-LONG_TYPE"}), len(s.words), len(s.words)).Draw(t, "labels")
	return s
})

// format renders the sentence as readAll does.
func (s drawnSentence) format() string {
	rows := make([]string, len(s.words))
	for i, word := range s.words {
		rows[i] = word + "," + s.labels[i]
	}
	return strings.Join(rows, " ") + "|"
}

type jsonObject = map[string]any

// buildRecord returns the sentence as one tool exports it. Maps marshal in random order, so the keys of objects vary.
func (s drawnSentence) buildRecord(tool string) jsonObject {
	text, countUnits := strings.Join(s.words, " "), utf8.RuneCountInString
	if strings.HasPrefix(tool, "doccano") {
		countUnits = func(text string) int { return len(utf16.Encode([]rune(text))) }
	}
	var tokens, objects, triples, offsetObjects, values, results []any
	start := 0
	for i, word := range s.words {
		end := start + countUnits(word)
		tokens = append(tokens, jsonObject{"text": word, "start": start, "end": end, "id": i, "ws": true})
		if label, isSpan := strings.CutPrefix(s.labels[i], "B-"); isSpan {
			value := jsonObject{"start": start, "end": end, "text": word, "labels": []string{label}}
			objects = append(objects, jsonObject{"start": start, "end": end, "label": label})
			triples = append(triples, []any{start, end, label})
			offsetObjects = append(offsetObjects, jsonObject{"id": i, "start_offset": start, "end_offset": end, "label": label})
			values = append(values, value)
			results = append(results, jsonObject{"type": "labels", "value": value}, jsonObject{"type": "audio", "value": jsonObject{"start": 0.5}})
		}
		start = end + 1
	}
	cancelled := jsonObject{"was_cancelled": true, "result": []any{jsonObject{"type": "labels", "value": jsonObject{}}}}
	return map[string]jsonObject{
		"Prodigy":              {"text": text, "tokens": tokens, "spans": objects, "answer": "accept", "annotations": []int{1}},
		"spaCy":                {"text": text, "ents": objects},
		"doccano":              {"id": 1, "text": text, "label": triples},
		"doccano relations":    {"id": 1, "text": text, "entities": offsetObjects, "relations": []any{}},
		"Label Studio":         {"data": jsonObject{"text": text}, "annotations": []any{cancelled, jsonObject{"result": results}}},
		"Label Studio minimal": {"text": text, "label": values},
		"Hugging Face":         {"tokens": s.words, "ner_tags": s.labels},
	}[tool]
}

// assertReadsAs reads input in batches and reads of drawn sizes.
func assertReadsAs(t *rapid.T, input string, o Options, expected string) {
	o.BatchBytes = rapid.IntRange(1, 2000).Draw(t, "batch")
	o.IsolatesSentences = o.IsolatesSentences && rapid.Bool().Draw(t, "isolated")
	actual, err := readAll(strings.NewReader(input), o)
	if rapid.Bool().Draw(t, "bytewise") {
		actual, err = readAll(iotest.OneByteReader(strings.NewReader(input)), o)
	}
	if actual != expected || err != nil {
		t.Fatalf("got %q, %v\nexpected %q\nfrom %s", actual, err, expected, input)
	}
}

func TestDrawnRecordsReadAsTheirSentences(t *testing.T) {
	tools := []string{"Prodigy", "spaCy", "doccano", "doccano relations", "Label Studio", "Label Studio minimal", "Hugging Face"}
	rapid.Check(t, func(t *rapid.T) {
		style := []json.Options{jsontext.SpaceAfterColon(rapid.Bool().Draw(t, "spaced")), json.Deterministic(rapid.Bool().Draw(t, "sorted"))}
		isArray, isIndented := rapid.Bool().Draw(t, "array"), rapid.Bool().Draw(t, "indented")
		if isIndented {
			style = append(style, jsontext.WithIndent("\t "))
		}
		var records []string
		expected := ""
		for _, s := range rapid.SliceOfN(sentenceGenerator, 1, 4).Draw(t, "sentences") {
			record, err := json.Marshal(s.buildRecord(rapid.SampledFrom(tools).Draw(t, "tool")), style...)
			if err != nil {
				t.Fatal(err)
			}
			records = append(records, string(record))
			expected += s.format()
		}
		input := strings.Join(records, "\n")
		if isArray {
			input = "[" + strings.Join(records, ",") + "]"
		}
		if rapid.Bool().Draw(t, "escaped") {
			input = strings.NewReplacer("😀", `\ud83d\ude00`, "ë", `\u00eb`, "\n", "\r\n").Replace(input)
		}
		o := jsonlOptions
		o.IsolatesSentences = isArray || !isIndented
		assertReadsAs(t, input, o, expected)
	})
}

func (s drawnSentence) formatCoNLLU(t *rapid.T) (text string) {
	text = rapid.SampledFrom([]string{"", "# text = a\tb\n", "# newdoc\n#\n"}).Draw(t, "comments")
	for i, word := range s.words {
		if i+1 < len(s.words) && rapid.Bool().Draw(t, "range") {
			text += fmt.Sprintf(tabulate("%d-%d ab _ _ _ _ _ _ _ _\n"), i+1, i+2)
		}
		text += fmt.Sprintf(tabulate("%d %s a~b %s _ A=1|B=2 0 root _ _\n"), i+1, word, s.labels[i])
		if rapid.Bool().Draw(t, "empty node") {
			text += fmt.Sprintf(tabulate("%d.1 x _ X _ _ _ _ _ _\n"), i+1)
		}
	}
	return text + "\n"
}

func TestDrawnCoNLLUReadsAsItsSentences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input, expected := "", ""
		for _, s := range rapid.SliceOfN(sentenceGenerator, 1, 4).Draw(t, "sentences") {
			input += s.formatCoNLLU(t)
			expected += s.format()
		}
		input = strings.ReplaceAll(input, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		assertReadsAs(t, input, Options{Format: CoNLLU, Labelled: true, IsolatesSentences: true}, expected)
	})
}

// An edited file may be invalid, but it must not panic, and its result must not depend on where batches end.
func TestEditedFilesAreIndependentOfBatchSize(t *testing.T) {
	samples := []readCase{
		{input: conlluSample + conlluSample, options: Options{Format: CoNLLU, LabelColumn: mustParseLabelColumn("upos+feats")}},
		{input: strings.Join(jsonlSeeds, "\n"), options: jsonlOptions},
		{input: "[\n " + strings.Join(jsonlSeeds, ",\n ") + "\n]", options: jsonlOptions},
		{input: "[中央/n 电台/n]nt 𠮷/x 1/2/m\ne\u0301a/v\n", options: Options{Format: Tagged, TagCount: 6}},
		{input: "It's 3.5 😀‍👩 中文,a.b\nZoë\u0301 x\n", options: Options{Format: Text, Unit: WordUnit}},
	}
	edit := rapid.SampledFrom([]string{"", "\n", "\t", " ", "\r", `"`, `\`, "[", "]", "{", "}", ",", "/", "0", "9", "-", ".", "#", "😀"})
	rapid.Check(t, func(t *rapid.T) {
		for _, sample := range samples {
			text, o := []rune(sample.input), sample.options
			offset := rapid.IntRange(0, len(text)-3).Draw(t, "offset")
			edited := string(text[:offset]) + edit.Draw(t, "edit") + string(text[offset+rapid.IntRange(0, 3).Draw(t, "removed"):])
			o.Labelled = o.Format.HasLabels() && rapid.Bool().Draw(t, "labelled")
			o.ForcesSpans = o.Labelled && rapid.Bool().Draw(t, "forced")
			assertIndependentOfBatchSize(t, edited, o, rapid.IntRange(1, 100).Draw(t, "batch"))
		}
	})
}
