package crf

import (
	"context"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
)

// An Attribute is a feature of one token, as in CRFsuite. Name is never escaped.
// Value multiplies its weights, and is 1 for a feature that is simply present.
type Attribute = pipeline.Attribute

// A Sequence is a sentence of attribute lists: Items[token] has the attributes of a token, and Labels[token]
// its label. Weight multiplies the sentence's loss in training, and 0 means 1.
type Sequence = pipeline.Sequence

// TrainAttributes is [Train] for attribute lists, which need no templates.
func TrainAttributes(ctx context.Context, sequences []Sequence, o TrainOptions) (*Model, error) {
	return newModel(o.fit(ctx, "", Input{Format: corpus.CRFsuite.String()}, func(t *pipeline.Training) error {
		return t.ReadSequences(ctx, sequences)
	}))
}

// TagAttributes labels a sentence of attribute lists, with a model that was trained on them.
// Under Options.Force, allowedLabels has one element for each item. Otherwise it is nil.
func (t *Tagger) TagAttributes(items [][]Attribute, allowedLabels []string) (*Result, error) {
	if err := t.checkAllowedLabels(allowedLabels, len(items)); err != nil {
		return nil, err
	}
	if err := t.ensureDecoder(&t.attributeTagger, corpus.CRFsuite, output.Columns); err != nil {
		return nil, err
	}
	t.batch.ResetAttributes()
	sequence := Sequence{Items: items, Labels: allowedLabels}
	if err := sequence.AddTo(&t.batch); err != nil {
		return nil, err
	}
	return t.decodeBatch(t.attributeTagger, "", nil)
}

// TagAttributes returns the best labels for a sentence of attribute lists.
func (m *Model) TagAttributes(items [][]Attribute) ([]string, error) {
	return m.copyLabels(func(t *Tagger) (*Result, error) { return t.TagAttributes(items, nil) })
}
