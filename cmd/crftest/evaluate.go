package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
)

// evaluateModel scores the labels that the model predicts against those of the input.
func evaluateModel(f *flags, tagging *pipeline.Tagging, in *input, files []string, w io.Writer) error {
	evaluation, err := tagging.Evaluate(in.next)
	if err != nil {
		return err
	}
	if evaluation.Notice != nil {
		printNotice(option.Translate(evaluation.Notice, cli.FormatFlag))
	}
	for _, reader := range in.readers {
		for _, warning := range reader.Warnings() {
			printNotice(warning)
		}
	}
	if page := evaluation.Page; page != nil {
		page.Title = f.modelPath + " on " + strings.Join(files, ", ")
		if err := atomicfile.Write(f.reportPath, page.Write); err != nil {
			return err
		}
	}
	return writeScores(f, evaluation.Scores, w)
}

// evaluateColumns scores the last column of the files against the one before it.
func evaluateColumns(f *flags, files []string, w io.Writer) error {
	evaluation, err := pipeline.CompareColumns(f.options, func(options corpus.Options) (corpus.BatchSource, error) {
		in, err := newInput(files, options)
		return in.next, err
	})
	if err != nil {
		return err
	}
	return writeScores(f, evaluation.Scores, w)
}

func printNotice(notice any) { fmt.Fprintln(os.Stderr, "crftest:", notice) }

func writeScores(f *flags, scores *eval.Report, w io.Writer) error {
	if f.options.Style.Format == output.JSON {
		return scores.WriteJSON(w)
	}
	return scores.WriteText(w)
}
