package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/modelio"
)

// The suites in this file time features that the peers lack.

// newVariant returns a copy of the job, with another name and more flags.
func (j *job) newVariant(name string, flags ...string) *job {
	v := *j
	v.name, v.flags = j.name+"+"+name, slices.Concat(j.flags, flags)
	return &v
}

func (b *bench) trainAndTag(j *job) error {
	if err := b.train(j, crfkit.withFlags()); err != nil {
		return err
	}
	return b.tag(j, crfkit.withFlags())
}

// isSegmentationJob reports whether the job segments characters into words.
func (b *bench) isSegmentationJob(j *job) (bool, error) {
	path, err := b.getOrTrainModel(j, crfkit)
	if err != nil {
		return false, err
	}
	m, err := modelio.Open(path)
	if err != nil {
		return false, err
	}
	defer m.Close()
	return m.Info.Characters && m.Columns == 1 && m.NewTagset().FormsWords(), nil
}

// runSegmentSuite tags the tag suite's sentences as raw text.
func (b *bench) runSegmentSuite(j *job) error {
	if isSegmentation, err := b.isSegmentationJob(j); !isSegmentation {
		return err
	}
	c := crfkit.withFlags("--from", "text", "--to", "words")
	c.rawText = true
	return b.tag(j, c)
}

// writeRawText writes the tokens of each sentence of a labelled file as one line.
func writeRawText(path, sourcePath string) error {
	return writeFile(path, func(w *bufio.Writer) error {
		return forEachBatch(sourcePath, func(b *corpus.Batch) error {
			for s := range b.Len() {
				for token := b.Sentences[s]; token < b.Sentences[s+1]; token++ {
					w.Write(b.Cell(int(token), 0))
				}
				w.WriteByte('\n')
			}
			return nil
		})
	})
}

// runBuiltinSuite replaces the job's template by each built-in template for its task.
func (b *bench) runBuiltinSuite(j *job) error {
	isSegmentation, err := b.isSegmentationJob(j)
	names := []string{"pos", "ner"}
	if isSegmentation {
		names = []string{"cws"}
	}
	for _, name := range names {
		v := j.newVariant(name)
		v.template, v.flags = builtin.Prefix+name, nil
		if err == nil {
			err = b.trainAndTag(v)
		}
	}
	return err
}

func (b *bench) runAlgorithmSuite(j *job) error {
	for _, algorithm := range []string{"HMM", "NB", "MAXENT", "MEMM"} {
		if err := b.trainAndTag(j.newVariant(algorithm, "-a", algorithm)); err != nil {
			return err
		}
	}
	return nil
}

// runFeatureSuite adds each kind of feature in turn to the job's template.
func (b *bench) runFeatureSuite(j *job) error {
	original, err := os.ReadFile(j.template)
	if err != nil {
		return err
	}
	list, valued := b.getWorkPath(j.name, "list"), j.newVariant("values")
	valued.train, valued.test = b.getWorkPath(valued.name, "train"), b.getWorkPath(valued.name, "test")
	column, err := writeWithValueColumns(valued.train, j.train)
	if err != nil {
		return err
	}
	if _, err = writeWithValueColumns(valued.test, j.test); err == nil {
		err = writePhrases(list, j.train)
	}
	for _, kind := range []struct {
		*job
		lines []string
	}{
		{j.newVariant("functions"), []string{`%x[0,0|lower|suffix 3]`, `%x[0,0|shape]`, `%x[0,0|test "\d"]`}},
		{j.newVariant("patterns"), []string{`%X[0,0]`, `%m[0,0,".?.?$"]`, `%t[0,0,"^\u"]`}},
		{j.newVariant("absolute"), []string{`%x[@1,0]`, `%x[@-1,0]`}},
		{j.newVariant("list", "--lexicon", "list="+list), []string{`%x[0,0|place list]`}},
		{valued, []string{fmt.Sprintf("%%v[0,%d..%d]", column, column+valueColumnCount-1)}},
	} {
		text := slices.Clone(original)
		for i, line := range kind.lines {
			text = fmt.Appendf(text, "\nUadded%d:%s", i, line)
		}
		kind.template = b.getWorkPath(kind.name, "template")
		if err = errors.Join(err, os.WriteFile(kind.template, text, 0o666)); err == nil {
			err = b.trainAndTag(kind.job)
		}
	}
	return err
}

const valueColumnCount = 8

// writeWithValueColumns copies a labelled file with random numbers before each label, and returns their first column.
func writeWithValueColumns(path, sourcePath string) (column int, err error) {
	random := rand.New(rand.NewPCG(1, 0))
	err = writeFile(path, func(w *bufio.Writer) error {
		return forEachSentence(sourcePath, func(rows []byte, _ int) bool {
			for row := range bytes.Lines(rows[:len(rows)-1]) {
				label := bytes.LastIndexByte(row, '\t')
				column = bytes.Count(row, []byte("\t"))
				w.Write(row[:label])
				for range valueColumnCount {
					fmt.Fprintf(w, "\t%.3f", random.NormFloat64())
				}
				w.Write(row[label:])
			}
			return w.WriteByte('\n') == nil
		})
	})
	return column, err
}

// writePhrases lists every tenth pair of neighbouring tokens in a labelled file.
func writePhrases(path, sourcePath string) error {
	return writeFile(path, func(w *bufio.Writer) error {
		return forEachBatch(sourcePath, func(b *corpus.Batch) error {
			for token := 1; token < b.TokenCount(); token += 10 {
				fmt.Fprintf(w, "%s %s\n", b.Cell(token-1, 0), b.Cell(token, 0))
			}
			return nil
		})
	})
}
