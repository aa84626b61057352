package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"time"

	"example.com/crfkit/crf"
	"example.com/crfkit/internal/corpus"
)

// The suites in this file time tuning, resuming and embedding a model.

func (b *bench) runSearchSuite(j *job) error {
	return b.train(j, crfkit.withFlags("--cv", "5", "-c", fmt.Sprintf("%g,%g,%g,%g", j.cost/4, j.cost/2, j.cost, j.cost*2)))
}

func (b *bench) runInitSuite(j *job) error {
	earlier, sentenceCount := j.newVariant("earlier"), 0
	earlier.train = b.getWorkPath(earlier.name, "train")
	if err := forEachSentence(j.train, func([]byte, int) bool { sentenceCount++; return true }); err != nil {
		return err
	}
	remainingCount := sentenceCount * 95 / 100
	err := writeFile(earlier.train, func(w *bufio.Writer) error {
		return forEachSentence(j.train, func(rows []byte, _ int) bool {
			w.Write(rows)
			remainingCount--
			return remainingCount > 0
		})
	})
	if err != nil {
		return err
	}
	start, err := b.getOrTrainModel(earlier, crfkit)
	if err != nil {
		return err
	}
	c := crfkit.withFlags("--init", start)
	c.setting = "--init from 95%"
	return b.train(j, c)
}

// runPackageSuite times the Go API in this process, excluding the time to read rows.
func (b *bench) runPackageSuite(j *job) error {
	return b.withModel(b.formatTagTask(), j, configuration{tool: crfkit, setting: "as a Go package"}, func(r *result, path string) error {
		text := b.getWorkPath("text")
		defer os.Remove(text)
		var err error
		if r.Tokens, err = writeText(text, j, int(b.megabytes*1e6)); err != nil {
			return err
		}
		start := time.Now()
		m, err := crf.Open(path)
		if err != nil {
			return err
		}
		tagger, err := m.NewTagger(crf.Options{})
		if err != nil {
			return err
		}
		elapsed := time.Since(start)
		err = forEachBatch(text, func(batch *corpus.Batch) (tagErr error) {
			rows := convertToStringRows(batch)
			start := time.Now()
			for s := range batch.Len() {
				_, err := tagger.Tag(rows[batch.Sentences[s]:batch.Sentences[s+1]])
				tagErr = cmp.Or(tagErr, err)
			}
			elapsed += time.Since(start)
			return tagErr
		})
		r.Seconds, r.Note = elapsed.Seconds(), "one goroutine; no reading or printing"
		return err
	})
}

func convertToStringRows(b *corpus.Batch) [][]string {
	text, cells := string(b.Text), make([]string, len(b.Cells))
	for i, cell := range b.Cells {
		cells[i] = text[cell.Start:cell.End]
	}
	rows := make([][]string, b.TokenCount())
	for token := range rows {
		rows[token] = cells[b.Rows[token]:b.Rows[token+1]]
	}
	return rows
}
