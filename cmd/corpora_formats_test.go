package cmd_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crfkit/crf"
	"example.com/crfkit/internal/corpus"
)

// trainQuietly runs crflearn with args, and returns the model's path.
func trainQuietly(t *testing.T, args ...string) string {
	model := filepath.Join(t.TempDir(), "model")
	runCommand(t, "crflearn", append(args, "-q", model)...)
	return model
}

func readDecompressed(t *testing.T, path string) string {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := corpus.ReadText(file, path, corpus.Encoding{}, 1<<30)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTreebankIsTaggedInPlace(t *testing.T) {
	model, test := trainQuietly(t, "--from", "conllu", "builtin:pos", getCorpusPath(t, "ud/hu.train.conllu.gz")), getCorpusPath(t, "ud/hu.test.conllu.gz")
	if accuracy := parseLoggedNumber(t, runCommand(t, "crftest", "-m", model, "--from", "conllu", "--eval", test), "UPOS accuracy"); accuracy < 93.6 {
		t.Errorf("UPOS accuracy = %.2f", accuracy)
	}
	removeUPOS := func(text string) (rest []byte) {
		for line := range strings.Lines(text) {
			if fields := strings.Split(line, "\t"); len(fields) == 10 {
				fields[3] = ""
				line = strings.Join(fields, "\t")
			}
			rest = append(rest, line...)
		}
		return rest
	}
	if string(removeUPOS(runCommand(t, "crftest", "-m", model, "--from", "conllu", test))) != string(removeUPOS(readDecompressed(t, test))) {
		t.Error("the output differs from the input outside UPOS")
	}
}

func TestProdigyExportScoresOnRawText(t *testing.T) {
	model, err := crf.Open(trainQuietly(t, "--from", "jsonl", "builtin:ner", getCorpusPath(t, "fashion/train.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	var withoutTokens strings.Builder
	for line := range strings.Lines(readDecompressed(t, getCorpusPath(t, "fashion/test.jsonl.gz"))) {
		var record map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		delete(record, "tokens")
		if err := json.NewEncoder(&withoutTokens).Encode(record); err != nil {
			t.Fatal(err)
		}
	}
	scores, err := model.EvaluateFile(strings.NewReader(withoutTokens.String()), crf.Input{Format: "jsonl"}, crf.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("F1 %.2f", scores.Spans.F1)
	if scores.Spans.F1 < 57 {
		t.Error("F1 is below 57")
	}
}

func TestHalfLabelledSentencesMatchHalfAsManyLabelledOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var full, partial string
	for i, rows := range splitSentences(readFile(t, getCorpusPath(t, "conll2003/eng.train")))[:2000] {
		var fullRows, partialRows string
		for _, row := range rows {
			labels := [2]string{row[len(row)-1], "_"}
			fullRows += row[0] + " " + labels[0] + "\n"
			partialRows += row[0] + " " + labels[random.IntN(2)] + "\n"
		}
		partial += partialRows + "\n"
		if i < 1000 {
			full += fullRows + "\n"
		}
	}
	test := getCorpusPath(t, "conll2003/eng.testa")
	_, fullF1 := evaluateModel(t, trainQuietly(t, "builtin:ner", writeTemp(t, full)), test)
	_, partialF1 := evaluateModel(t, trainQuietly(t, "--partial-labels", "builtin:ner", writeTemp(t, partial)), test)
	t.Logf("F1 %.2f with partial labels, %.2f with full ones", partialF1, fullF1)
	if partialF1 < fullF1-1 {
		t.Error("partial labels are more than a point worse")
	}
}
