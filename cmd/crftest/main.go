// Crftest labels sentences with a model. It takes the flags, input and models of CRF++'s crf_test.
package main

import (
	"io"

	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/inspect"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/tag"
)

func main() {
	c := &cli.Command{
		Name:    "crftest",
		Summary: "label sentences with a model",
		Usage:   []string{"-m MODEL [flags] [FILE...]", "--eval [flags] [FILE...]"},
		Examples: []string{
			"crftest -m model test.txt",
			"crftest -m model -v1 -n5 test.txt",
			"crftest -m model --eval test.txt",
			"crftest -m model --from text --to words < raw.txt",
		},
	}
	f := newFlags(c)
	// Nearly all allocations of a short run are model data that stays live, so an early GC frees nothing.
	cli.SetInitialGCThreshold(64, 100)
	c.Main(func(files []string) error { return run(f, files) })
}

func run(f *flags, files []string) error {
	f.completeOptions()
	if err := f.validate(files); err != nil {
		return err
	}
	if len(files) == 0 {
		files = []string{stdioPath}
	}
	if f.modelPath == "" {
		return writeOutput(f.outputPath, append([]string{f.vocabularyPath}, files...), func(w io.Writer) error { return evaluateColumns(f, files, w) })
	}
	m, err := pipeline.OpenModel(f.modelPath, f.options.Encoding)
	if err != nil {
		return err
	}
	defer m.Close()
	inputs := append([]string{f.modelPath, f.wordsPath, f.vocabularyPath}, files...)
	if err := checkReport(f.reportPath, f.outputPath, inputs); err != nil {
		return err
	}
	return writeOutput(f.outputPath, inputs, func(w io.Writer) error {
		if f.showInfo {
			return writeModelInfo(f, m, w)
		}
		return tagFiles(f, m, files, w)
	})
}

func tagFiles(f *flags, m *model.Model, files []string, w io.Writer) error {
	tagging, err := pipeline.NewTagging(tag.NewEngine(m, f.threads), f.modelPath, f.options)
	if err != nil {
		return err
	}
	in, err := newInput(files, tagging.Reader)
	if err != nil {
		return err
	}
	tagging.Engine.SetExpectedInputBytes(in.size)
	if f.options.Evaluate {
		return evaluateModel(f, tagging, in, files, w)
	}
	return tagging.Run(in.next, w)
}

func writeModelInfo(f *flags, m *model.Model, w io.Writer) error {
	summary, err := inspect.Summarize(m)
	if err != nil {
		return err
	}
	return summary.Write(w, f.options.Style.Format, f.options.Encoding, cli.FormatFlag)
}
