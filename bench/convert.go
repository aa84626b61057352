package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"example.com/crfkit/internal/corpus"
)

// convertJobFiles replaces the job's training and test files by their conversions, if it has a converter or is CoNLL-U.
func (b *bench) convertJobFiles(j *job) error {
	for kind, path := range map[string]*string{"train": &j.train, "test": &j.test} {
		converted := b.getWorkPath(j.name, kind)
		var err error
		switch {
		case len(j.converter) > 0:
			err = writeFile(converted, func(w *bufio.Writer) error { return runConverter(w, j, *path) })
		case j.labelColumn != corpus.LabelColumn{}:
			err = writeFile(converted, func(w *bufio.Writer) error { return writeCoNLLUAsColumns(w, *path, j.labelColumn) })
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("converting %s: %w", *path, err)
		}
		*path = converted
	}
	return nil
}

func runConverter(w io.Writer, j *job, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	cmd := exec.Command(j.converter[0], slices.Concat(j.converter[1:], []string{path})...)
	cmd.Dir = j.dataDirectory
	cmd.Stdout = w
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// writeCoNLLUAsColumns writes each word's form, with underscores for spaces, and its label.
func writeCoNLLUAsColumns(w io.Writer, path string, label corpus.LabelColumn) error {
	options := corpus.Options{Format: corpus.CoNLLU, Labelled: true, MinColumnCount: 1, LabelColumn: label}
	return forEachBatchWithOptions(path, options, func(b *corpus.Batch) error {
		for s := range b.Len() {
			for token := int(b.Sentences[s]); token < int(b.Sentences[s+1]); token++ {
				fmt.Fprintf(w, "%s\t%s\n", bytes.ReplaceAll(b.Cell(token, 0), []byte(" "), []byte("_")), b.Label(token))
			}
			fmt.Fprintln(w)
		}
		return nil
	})
}

// readLines yields the lines of a file without their ends. It stops at an error, and stores that in *err.
func readLines(path string, err *error) iter.Seq[string] {
	return func(yield func(string) bool) {
		file, openErr := os.Open(path)
		if openErr != nil {
			*err = openErr
			return
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, corpus.MaxLineBytes)
		for lines.Scan() && yield(lines.Text()) {
		}
		*err = cmp.Or(*err, lines.Err())
	}
}

// forEachAttributeSentence is forEachSentence for attribute lists. It copies their lines, and so keeps the escapes.
func forEachAttributeSentence(path string, visit func(rows []byte, tokens int) bool) (err error) {
	var rows []byte
	tokenCount := 0
	for line := range readLines(path, &err) {
		if line != "" {
			rows = append(append(rows, line...), '\n')
			tokenCount++
		} else if tokenCount > 0 {
			if !visit(append(rows, '\n'), tokenCount) {
				return nil
			}
			rows, tokenCount = rows[:0], 0
		}
	}
	if tokenCount > 0 {
		visit(append(rows, '\n'), tokenCount)
	}
	return err
}
