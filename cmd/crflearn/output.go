package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
)

// An output is a file to write the model to.
type output struct {
	path   string
	format model.Format
}

type outputs []output

// resolveOutputs returns the model files to write, after checking that they and the report are writable, distinct and not
// inputs.
func (f *flags) resolveOutputs(path string, inputs ...string) (outputs, error) {
	if path == stdinPath {
		return nil, cli.Usagef("to write the model to standard output, name /dev/stdout")
	}
	outputFiles := outputs{{path, f.format}}
	if f.writeTextModel {
		if atomicfile.SameFile(path, path+".txt") {
			return nil, fmt.Errorf("%s and %s.txt are the same file", path, path)
		}
		outputFiles = append(outputFiles, output{path + ".txt", model.CRFPPText})
	}
	for _, out := range outputFiles {
		if atomicfile.SameFile(f.reportPath, out.path) {
			return nil, cli.Usagef("--report would overwrite the model %s", out.path)
		}
		if err := atomicfile.Check(out.path, inputs...); err != nil {
			return nil, err
		}
	}
	if f.reportPath != "" {
		return outputFiles, atomicfile.Check(f.reportPath, append(inputs, f.initPath, path)...)
	}
	return outputFiles, nil
}

// checkFormats returns the first error of checkFormat over the outputs' formats.
func (outputFiles outputs) checkFormats(checkFormat func(model.Format) error) error {
	for _, out := range outputFiles {
		if err := checkFormat(out.format); err != nil {
			return err
		}
	}
	return nil
}

// includeStdout reports whether an output is standard output, where the log would corrupt it.
func (outputFiles outputs) includeStdout() bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && slices.ContainsFunc(outputFiles, func(out output) bool {
		info, err := os.Stat(out.path)
		return err == nil && os.SameFile(info, stdout)
	})
}

// save writes the model to each file, and copies the bytes to progress. If any write fails, no file is replaced.
func (outputFiles outputs) save(m *model.Model, threads int, progress io.Writer) error {
	var files []*atomicfile.File
	for _, out := range outputFiles {
		file, err := atomicfile.Create(out.path)
		if err != nil {
			return err
		}
		defer file.Discard()
		if err := modelio.Write(io.MultiWriter(file, progress), m, out.format, threads); err != nil {
			return err
		}
		files = append(files, file)
	}
	slices.Reverse(files) // MODEL is renamed last, so a new MODEL implies a new MODEL.txt
	return atomicfile.CommitAll(files...)
}
