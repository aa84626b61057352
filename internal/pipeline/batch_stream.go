package pipeline

import (
	"cmp"
	"context"
	"errors"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
)

// ReadStream indexes batches that were filled from memory, and that next yields only once. It validates rows of columns
// as ReadSentences does.
func (t *Training) ReadStream(ctx context.Context, next corpus.BatchSource) error {
	if t.Options.Templates.ReadsAttributes() {
		return t.indexBatches(ctx, next)
	}
	t.metadata.hasCharacterTokens = true
	width, row := 0, []string(nil)
	return t.indexBatches(ctx, func(b *corpus.Batch) error {
		if err := next(b); err != nil {
			return err
		}
		text := string(b.Text)
		for token := range b.TokenCount() {
			row = row[:0]
			for _, cell := range b.Cells[b.Rows[token]:b.Rows[token+1]] {
				row = append(row, text[cell.Start:cell.End])
			}
			width = cmp.Or(width, len(row))
			if err := checkRow(row, width); err != nil {
				return b.Errorf(token, "%w", err)
			}
			t.metadata.hasCharacterTokens = t.metadata.hasCharacterTokens && corpus.IsCharacter(b.Cell(token, 0))
		}
		return nil
	})
}

// SetDevBatches is SetDevSet for labelled batches in memory. Each call of open starts at the first.
func (t *Training) SetDevBatches(open func() corpus.BatchSource) error {
	set, tokenCount := labelledSet{"held-out sentences", func(int) (corpus.BatchSource, error) { return open(), nil }}, 0
	err := set.forEachBatch(func(b *corpus.Batch) error {
		tokenCount += b.TokenCount()
		for token := range b.TokenCount() {
			if expected := t.Data.Layout.Columns + 1; b.Width(token) < expected {
				return b.Errorf(token, "expected %d columns in a held-out row, found %d", expected, b.Width(token))
			}
		}
		return nil
	})
	if err == nil && tokenCount == 0 {
		err = errors.New("the held-out data has no sentences to score")
	}
	if err == nil {
		t.devSet = &set
	}
	return err
}

// NewZeroModel returns the model of attribute lists that has the sorted labels and no weights. It is the
// optimum for data that reading rejects with dataset.ErrOneLabel or dataset.ErrNoFeatures.
func (t *Training) NewZeroModel(labels []string) (*model.Model, error) {
	m := &model.Model{Labels: labels, Templates: t.Options.Templates, Info: model.Info{Algorithm: t.Options.Trainer.Algorithm}}
	widths := m.RowWidths()
	m.Unigrams = model.NewDenseTable(new(model.Keys), widths[0], nil)
	m.Bigrams = model.NewDenseTable(new(model.Keys), widths[1], nil)
	return t.setMetadata(m), m.CheckHeader()
}
