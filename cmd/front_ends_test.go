package cmd_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/crf"
)

func TestCommandsAndLibraryProduceSameBytes(t *testing.T) {
	buildCommands(t)
	const templatePath, dataPath = "../testdata/msr/template", "../testdata/msr/train.txt"
	requireNoError := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	readText := func(path string) string {
		content, err := os.ReadFile(path)
		requireNoError(err)
		return string(content)
	}
	var sentences [][][]string
	for block := range strings.SplitSeq(strings.TrimSpace(readText(dataPath)), "\n\n") {
		var rows [][]string
		for line := range strings.Lines(block) {
			rows = append(rows, strings.Fields(line))
		}
		sentences = append(sentences, rows)
	}
	for _, c := range []struct {
		arguments, templates string
		options              crf.TrainOptions
	}{
		{templatePath, readText(templatePath), crf.TrainOptions{}},
		{"builtin:cws", "builtin:cws", crf.TrainOptions{}},
		{"-c 3 --l1 0.1 -f 2 -e 0.01 builtin:cws", "builtin:cws", crf.TrainOptions{Cost: 3, L1: 0.1, MinFreq: 2, Eta: 0.01}},
		{"-a SGD -m 3 --seed 7 " + templatePath, readText(templatePath), crf.TrainOptions{Algorithm: "SGD", MaxPasses: 3, Seed: 7}},
	} {
		modelPath := filepath.Join(t.TempDir(), "model")
		requireNoError(exec.Command(filepath.Join(binDir, "crflearn"), append(strings.Fields(c.arguments), dataPath, modelPath)...).Run())
		m, err := crf.Train(t.Context(), c.templates, sentences, c.options)
		requireNoError(err)
		var saved strings.Builder
		requireNoError(m.Write(&saved, crf.Native))
		if saved.String() != readText(modelPath) {
			t.Errorf("%s: the models differ", c.arguments)
		}

		expected, err := exec.Command(filepath.Join(binDir, "crftest"), "-m", modelPath, "--constrain", "-c", "0.5", "-v1", dataPath).Output()
		requireNoError(err)
		tagger, err := m.NewTagger(crf.Options{Constrain: true, CostFactor: 0.5})
		requireNoError(err)
		var actual []byte
		for _, rows := range sentences {
			result, err := tagger.Tag(rows)
			requireNoError(err)
			actual = fmt.Appendf(actual, "# %.6f\n", result.Probability())
			for i, label := range result.Labels {
				marginal := result.Marginals(i)[slices.Index(m.Labels(), label)]
				actual = fmt.Appendf(actual, "%s\t%s/%.6f\n", strings.Join(rows[i], "\t"), label, marginal)
			}
			actual = append(actual, '\n')
		}
		if !bytes.Equal(actual, expected) {
			t.Errorf("%s: the tagged outputs differ", c.arguments)
		}
	}
}

func TestCommandsAndLibrarySplitTextIntoWordsForWordModel(t *testing.T) {
	buildCommands(t)
	modelPath := filepath.Join(t.TempDir(), "model")
	train := exec.Command(filepath.Join(binDir, "crflearn"), "--from", "tagged", "builtin:pos", "-", modelPath)
	train.Stdin = strings.NewReader("dogs/N bark/V\ncats/N sleep/V\n")
	if out, err := train.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	command := exec.Command(filepath.Join(binDir, "crftest"), "-m", modelPath, "--from", "text", "--to", "tagged")
	command.Stdin = strings.NewReader("dogs bark\n")
	if out, _ := command.CombinedOutput(); string(out) != "dogs/N bark/V\n" {
		t.Errorf("crftest printed %q", out)
	}
	m, err := crf.Open(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	tagger, err := m.NewTagger(crf.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if result, err := tagger.TagText("dogs bark"); err != nil || !slices.Equal(result.Labels, []string{"N", "V"}) {
		t.Errorf("TagText returned %v, %v", result, err)
	}
}
