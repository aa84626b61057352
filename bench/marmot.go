package main

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"example.com/crfkit/internal/corpus"
)

// marmot runs through a wrapper that takes a Java class name and its arguments. It has its own features, and its default settings.
var marmot = &tool{
	name: "MarMoT", trainer: "marmot", tagger: "marmot",
	supports: func(j *job) bool { return j.isMorphological },
	train: func(_ *job, data, model string, _ int) []string {
		return []string{"marmot.morph.cmd.Trainer", "-train-file", "form-index=0,tag-index=1,morph-index=2," + data, "-tag-morph", "true", "-model-file", model}
	},
	tag:          []string{"marmot.morph.cmd.Annotator", "--pred-file", "/dev/stdout", "--model-file"},
	formatInput:  func(path string) []string { return []string{"--test-file", "form-index=0," + path} },
	extractLabel: extractMarMoTLabel,
}

// noFeatures is the value of an empty field in CoNLL formats.
const noFeatures = "_"

// writeMarMoTInput writes the rows of a labelled file as the token, the label's first part and its other parts.
func writeMarMoTInput(w *bufio.Writer, path string) error {
	return forEachBatch(path, func(b *corpus.Batch) error {
		for s := range b.Len() {
			for token := int(b.Sentences[s]); token < int(b.Sentences[s+1]); token++ {
				partOfSpeech, features, _ := strings.Cut(string(b.Label(token)), "|")
				fmt.Fprintf(w, "%s\t%s\t%s\n", b.Cell(token, 0), partOfSpeech, cmp.Or(features, noFeatures))
			}
			w.WriteByte('\n')
		}
		return nil
	})
}

// extractMarMoTLabel joins the predicted part of speech and features of a CoNLL-2009 row. It returns "" for any other line.
func extractMarMoTLabel(row string) string {
	const partOfSpeechField, featuresField = 5, 7
	fields := strings.Split(row, "\t")
	if len(fields) <= featuresField {
		return ""
	}
	return fields[partOfSpeechField] + "|" + fields[featuresField]
}
