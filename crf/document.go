package crf

import (
	"fmt"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/output"
)

// TagDocument labels the sentences of one document, as [sentence][token][column], and returns a result for each.
// It differs from [Tagger.Tag] on each sentence only for templates that see the document, such as builtin:ner-document's.
// The results share memory: the marginals of one are valid until another computes a probability.
func (t *Tagger) TagDocument(sentences [][][]string) ([]*Result, error) {
	if err := t.ensureDecoder(&t.rowTagger, corpus.Columns, output.Columns); err != nil {
		return nil, err
	}
	t.batch.Reset()
	t.batch.StartDocument()
	for i, rows := range sentences {
		if err := t.addSentence(rows, len(rows)); err != nil {
			return nil, fmt.Errorf("sentence %d, %w", i+1, err)
		}
	}
	if err := t.tagBatch(t.rowTagger, nil); err != nil {
		return nil, err
	}
	results := make([]*Result, len(sentences))
	for i := range results {
		results[i] = &Result{tags: t.engine.Tags}
		results[i].setSentence(t.rowTagger.Sentence(i), "")
	}
	return results, nil
}
