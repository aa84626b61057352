package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
)

// Sentences are labelled rows in memory, as [sentence][token][column]. The last column is the label.
type Sentences [][][]string

// validate applies the file reader's validation to rows in memory.
func (sentences Sentences) validate() error {
	width := 0
	for s, rows := range sentences {
		for t, row := range rows {
			width = cmp.Or(width, len(row))
			if err := checkRow(row, width); err != nil {
				return fmt.Errorf("sentence %d, token %d: %w", s+1, t+1, err)
			}
		}
	}
	return nil
}

func (sentences Sentences) validateDocuments(starts []int) error {
	for i, start := range starts {
		if start < 0 || start >= len(sentences) || i > 0 && start < starts[i-1] {
			return fmt.Errorf("document %d starts at index %d: expected ascending indexes below the sentence count %d", i+1, start, len(sentences))
		}
	}
	return nil
}

func checkRow(row []string, width int) error {
	switch {
	case len(row) < 2:
		return errors.New("a row needs a token and a label")
	case len(row) != width:
		return fmt.Errorf("expected %d columns as in the first row, found %d", width, len(row))
	case row[width-1] == "" || strings.ContainsAny(row[width-1], " \t\r\n\x00") || strings.TrimFunc(row[width-1], corpus.IsLabelPadding) != row[width-1]:
		return fmt.Errorf("the label %q is empty or contains whitespace", row[width-1])
	}
	return nil
}

// hasCharacterTokens reports whether the first cell of every row is one character.
func (sentences Sentences) hasCharacterTokens() bool {
	for _, rows := range sentences {
		for _, row := range rows {
			if !corpus.IsCharacter([]byte(row[0])) {
				return false
			}
		}
	}
	return true
}

// newBatchSource returns batches that end only between documents. A sentence before the first of documentStarts is one.
func (sentences Sentences) newBatchSource(documentStarts []int) corpus.BatchSource {
	const batchTokenCount = 8 << 10
	next := 0
	return func(b *corpus.Batch) error {
		if next == len(sentences) {
			return io.EOF
		}
		b.Reset()
		for ; next < len(sentences); next++ {
			startedCount, isStart := slices.BinarySearch(documentStarts, next)
			if b.TokenCount() >= batchTokenCount && (isStart || startedCount == 0) {
				break
			}
			if isStart {
				b.StartDocument()
			}
			for _, row := range sentences[next] {
				b.AddRow(row...)
			}
			b.EndSentence()
		}
		return nil
	}
}
