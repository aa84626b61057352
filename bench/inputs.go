package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
)

// forEachBatch calls visit for each batch of a labelled file. All input is streamed, because this process's peak RSS is a
// lower bound on that reported for its children.
func forEachBatch(path string, visit func(*corpus.Batch) error) error {
	return forEachBatchWithOptions(path, corpus.Options{Labelled: true}, visit)
}

// forEachBatchWithOptions stops without an error if visit returns io.EOF.
func forEachBatchWithOptions(path string, options corpus.Options, visit func(*corpus.Batch) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reader, err := corpus.NewReader(file, path, options)
	if err != nil {
		return err
	}
	err = corpus.ForEachBatch(reader.Next, visit)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// forEachSentence calls visit with each sentence of a labelled file, as rows and a blank line, until it returns false.
func forEachSentence(path string, visit func(rows []byte, tokens int) bool) error {
	var rows []byte
	return forEachBatch(path, func(b *corpus.Batch) error {
		for s := range b.Len() {
			first, end := int(b.Sentences[s]), int(b.Sentences[s+1])
			rows = rows[:0]
			for token := first; token < end; token++ {
				for column := range b.Width(token) {
					rows = append(append(rows, b.Cell(token, column)...), '\t')
				}
				rows[len(rows)-1] = '\n'
			}
			rows = append(rows, '\n')
			if !visit(rows, end-first) {
				return io.EOF
			}
		}
		return nil
	})
}

// writeText writes at least size bytes of sentences to path, and returns their token count. It alternates between the test
// and training files, for a realistic vocabulary.
func writeText(path string, j *job, size int) (tokens int, err error) {
	readSentences := forEachSentence
	if j.hasAttributes() {
		readSentences = forEachAttributeSentence
	}
	err = writeFile(path, func(w *bufio.Writer) error {
		for iteration := 0; size > 0; iteration++ {
			source, before := [...]string{j.test, j.train}[iteration%2], size
			err := readSentences(source, func(rows []byte, n int) bool {
				w.Write(rows)
				size, tokens = size-len(rows), tokens+n
				return size > 0
			})
			if err != nil {
				return err
			}
			if size == before {
				return fmt.Errorf("%s has no sentences", source)
			}
		}
		return nil
	})
	return tokens, err
}

// readPipeSentences returns the first test sentences that fit in a pipe's buffer.
func readPipeSentences(j *job) ([][]byte, error) {
	const maxSentences, maxBytes = 1000, 16 << 10
	var sentences [][]byte
	err := forEachSentence(j.test, func(rows []byte, _ int) bool {
		if len(rows) <= maxBytes {
			sentences = append(sentences, bytes.Clone(rows))
		}
		return len(sentences) < maxSentences
	})
	return sentences, err
}

// prepareInput returns the path of the labelled file in t's input format. CRFsuite has no templates, so its input is each
// token's label and expanded features.
func (b *bench) prepareInput(t *tool, j *job, path string) (string, error) {
	if t == marmot {
		converted := b.getWorkPath("marmot-input")
		return converted, writeFile(converted, func(w *bufio.Writer) error { return writeMarMoTInput(w, path) })
	}
	if t != crfsuite || j.hasAttributes() {
		return path, nil
	}
	text, err := os.ReadFile(j.template)
	if err != nil {
		return "", err
	}
	set, err := template.Parse(j.template, text)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(set.Bigram, func(t *template.Template) bool { return !t.IsConstant() }) {
		return "", fmt.Errorf("%w to use macros in B templates", errUnsupported)
	}
	expanded, frame := b.getWorkPath("expanded"), template.NewFrame(set)
	return expanded, writeFile(expanded, func(w *bufio.Writer) error {
		return forEachBatch(path, func(batch *corpus.Batch) error {
			err := frame.Load(batch)
			writeExpanded(w, batch, frame, set.Unigram)
			return err
		})
	})
}

// In CRFsuite's format, a colon starts a feature's value.
var crfsuiteEscaper = strings.NewReplacer(`\`, `\\`, `:`, `\:`)

func writeExpanded(w *bufio.Writer, b *corpus.Batch, frame *template.Frame, templates []*template.Template) {
	var row []byte
	for s := range b.Len() {
		for token := int(b.Sentences[s]); token < int(b.Sentences[s+1]); token++ {
			row = append(row[:0], b.Label(token)...)
			for _, t := range templates {
				row = frame.AppendKey(append(row, '\t'), t, token)
			}
			crfsuiteEscaper.WriteString(w, string(row))
			w.WriteByte('\n')
		}
		w.WriteByte('\n')
	}
}
