package crf

import (
	"cmp"
	"context"
	"io"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
)

// Input says how to read a file. Its fields are the commands' flags, and a zero field has their default.
type Input struct {
	Name        string // of the file, for errors; default "input"
	Format      string // --from: "columns", "text", "segmented", "tokens", "tagged", "conllu", "jsonl" or "crfsuite"
	Encoding    string // --encoding
	LabelColumn string // --label-column: an index, or fields such as "upos+feats"
	Unit        string // --unit: "character" or "word"
	Tags        int    // --tags: 4 or 6, in training

	// Warn, if not nil, receives the commands' notices: skipped records, spans inside tokens, and scores that may be meaningless.
	Warn func(message string)
}

// parse overwrites the fields of o that in sets.
func (in Input) parse(o *corpus.Options) error {
	var errs [4]error
	o.Format, errs[0] = corpus.ParseFormat(cmp.Or(in.Format, "columns"))
	o.Encoding, errs[1] = corpus.ParseEncoding(in.Encoding)
	o.LabelColumn, errs[2] = corpus.ParseLabelColumn(in.LabelColumn)
	if in.Unit != "" {
		o.Unit, errs[3] = corpus.ParseUnit(in.Unit)
	}
	o.TagCount = in.Tags
	return cmp.Or(errs[:]...)
}

func (in Input) getName() string { return cmp.Or(in.Name, "input") }

func (in Input) reportWarnings(warnings []string) {
	for _, warning := range warnings {
		if in.Warn != nil {
			in.Warn(warning)
		}
	}
}

// TrainFile is [Train] for a labelled file, which may be compressed. For the format "crfsuite", templates is "".
func TrainFile(ctx context.Context, templates string, r io.Reader, in Input, o TrainOptions) (*Model, error) {
	return newModel(o.fit(ctx, templates, in, func(t *pipeline.Training) error {
		err := t.Read(ctx, r, in.getName())
		in.reportWarnings(t.Warnings)
		return err
	}))
}

// Output says what [Model.TagFile] writes. Its fields are crftest's flags, and a zero field has their default.
type Output struct {
	Format  string // --to: "columns", "words", "tagged", "json", "conllu", "jsonl" or "crfsuite"
	Verbose int    // -v
	NBest   int    // -n
	Select  int    // --select

	// KeepGoing, if not nil, is called with the error of each invalid sentence, which gets an error record.
	// TagFile then reads to the end, and still returns an error.
	KeepGoing func(error)
}

// TagFile tags the sentences of r on all cores, and writes what crftest writes.
// If it returns an error, one call of r.Read may still be in progress.
func (m *Model) TagFile(w io.Writer, r io.Reader, in Input, out Output, o Options) error {
	tagging, reader, err := m.openFile(r, in, o, func(options *pipeline.TagOptions) (err error) {
		options.Style = output.Style{Verbose: out.Verbose, Paths: out.NBest}
		options.Style.Format, err = output.ParseFormat(cmp.Or(out.Format, "columns"))
		options.IsOutputFormatSet = out.Format != ""
		options.SelectCount = out.Select
		if out.KeepGoing != nil {
			options.OnInputError = func(err error) error {
				err = option.Translate(err, formatFileOption)
				out.KeepGoing(err)
				return err
			}
		}
		return err
	})
	if err == nil {
		err = tagging.Run(reader.Next, w)
	}
	return option.Translate(err, formatFileOption)
}

// Scores are what crftest --eval prints. They marshal to its JSON.
type Scores = eval.Report

// EvaluateFile scores the model against the labels of a file.
func (m *Model) EvaluateFile(r io.Reader, in Input, o Options) (*Scores, error) {
	tagging, reader, err := m.openFile(r, in, o, func(options *pipeline.TagOptions) error {
		options.Evaluate = true
		return nil
	})
	if err != nil {
		return nil, option.Translate(err, formatFileOption)
	}
	evaluation, err := tagging.Evaluate(reader.Next)
	if err != nil {
		return nil, option.Translate(err, formatFileOption)
	}
	in.reportWarnings(reader.Warnings())
	if evaluation.Notice != nil {
		in.reportWarnings([]string{option.Describe(evaluation.Notice, formatFileOption)})
	}
	return evaluation.Scores, nil
}

// openFile resolves the options, after complete has added its own, and returns a reader of r.
func (m *Model) openFile(r io.Reader, in Input, o Options, complete func(*pipeline.TagOptions) error) (*pipeline.Tagging, *corpus.Reader, error) {
	var parsed corpus.Options
	options, err := o.buildPipelineOptions()
	if err := cmp.Or(err, in.parse(&parsed), complete(&options)); err != nil {
		return nil, nil, err
	}
	options.InputFormat = parsed.Format
	options.IsInputFormatSet = in.Format != ""
	options.Encoding = parsed.Encoding
	options.LabelColumn = parsed.LabelColumn
	if in.Unit != "" {
		options.Unit = parsed.Unit
		options.IsUnitSet = true
	}
	tagging, err := pipeline.NewTagging(m.engine, "the model", options)
	if err != nil {
		return nil, nil, err
	}
	reader, err := corpus.NewReader(r, in.getName(), tagging.Reader)
	return tagging, reader, err
}
