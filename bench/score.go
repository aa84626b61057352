package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
)

// evaluateModel has a tool tag the test file, and returns its accuracy and span F1.
func (b *bench) evaluateModel(j *job, t *tool, model string) (accuracy, f1 float64, err error) {
	input, err := b.prepareInput(t, j, j.test)
	if err != nil {
		return 0, 0, err
	}
	tagged, err := os.Create(b.getWorkPath("tagged"))
	if err != nil {
		return 0, 0, err
	}
	_, err = process{args: b.buildTagCommand(j, t.withFlags(), model, input), output: tagged}.run()
	if err := errors.Join(err, tagged.Close()); err != nil {
		return 0, 0, err
	}
	report, err := scoreOutput(j, t, tagged.Name())
	if err != nil {
		return 0, 0, err
	}
	if report.Spans != nil {
		f1 = report.Spans.F1
	}
	return report.Tokens.Percent, f1, nil
}

// scoreOutput scores the labels in a tool's output, one for each row that has any, against those of the job's test file.
func scoreOutput(j *job, t *tool, outputPath string) (_ *eval.Report, err error) {
	var predicted []string
	for line := range readLines(outputPath, &err) {
		if label := t.extractLabel(line); label != "" {
			predicted = append(predicted, label)
		}
	}
	if err != nil {
		return nil, err
	}
	normalize := func(label string) string { return strings.TrimSuffix(label, "|"+noFeatures) }
	scorer, tokenCount := eval.NewScorer(nil, nil), 0
	var pairs corpus.Batch
	err = forEachBatchWithOptions(j.test, corpus.Options{Format: j.getFormat(), Labelled: true}, func(gold *corpus.Batch) error {
		first := tokenCount
		tokenCount += gold.TokenCount()
		if tokenCount > len(predicted) {
			return nil
		}
		pairs.Reset()
		for s := range gold.Len() {
			for token := int(gold.Sentences[s]); token < int(gold.Sentences[s+1]); token++ {
				pairs.AddRow("token", normalize(string(gold.Label(token))), normalize(predicted[first+token]))
			}
			pairs.EndSentence()
		}
		scorer.AddTagged(&pairs)
		return nil
	})
	if err == nil && tokenCount != len(predicted) {
		err = fmt.Errorf("%s wrote %d labels for %d tokens", t.name, len(predicted), tokenCount)
	}
	return scorer.Report(), err
}

// extractLastField returns the text after the last tab, or the whole row if it has none.
func extractLastField(row string) string { return row[strings.LastIndexByte(row, '\t')+1:] }
