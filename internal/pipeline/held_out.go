package pipeline

import (
	"bytes"
	"fmt"
	"io"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/tune"
)

// A labelledSet is labelled sentences that can be read repeatedly, to score one model after another.
type labelledSet struct {
	name string
	// open starts reading. batchBytes is as in corpus.Options.
	open func(batchBytes int) (corpus.BatchSource, error)
}

// newFileSet returns the set for the content of a file in the format of the training data.
func (t *Training) newFileSet(name string, content []byte) labelledSet {
	return labelledSet{name, func(batchBytes int) (corpus.BatchSource, error) {
		reader, err := t.newHeldOutReader(name, content, batchBytes)
		return reader.Next, err
	}}
}

func (t *Training) newHeldOutReader(name string, content []byte, batchBytes int) (*corpus.Reader, error) {
	options := t.Options.Reader
	options.MinColumnCount = t.Data.Layout.Columns
	options.ExpectedCharset = func() corpus.Charset { return t.metadata.charset }
	options.BatchBytes = batchBytes
	options.SplitsTokensAtSpans = false
	return corpus.NewReader(bytes.NewReader(content), name, options)
}

func (s labelledSet) forEachBatch(visit func(*corpus.Batch) error) error {
	next, err := s.open(0)
	if err != nil {
		return err
	}
	return corpus.ForEachBatch(next, visit)
}

// filterSentences returns the subset of the sentences that pass filter.
func (s labelledSet) filterSentences(filter func(sentence int) bool) labelledSet {
	return labelledSet{s.name, func(batchBytes int) (corpus.BatchSource, error) {
		next, err := s.open(batchBytes)
		return tune.FilterSentences(next, filter), err
	}}
}

// SetDevSet takes the content of a held-out file, and checks that the models can be scored on it.
func (t *Training) SetDevSet(name string, content []byte) error {
	reader, err := t.newHeldOutReader(name, content, 0)
	if err != nil {
		return err
	}
	tags := t.setMetadata(&model.Model{Labels: t.Data.Layout.Labels}).NewTagset()
	tokenCount, hasKnownLabel := 0, false
	err = corpus.ForEachBatch(reader.Next, func(b *corpus.Batch) error {
		tokenCount += b.TokenCount()
		for token := 0; token < b.TokenCount() && !hasKnownLabel; token++ {
			_, hasKnownLabel = tags.Lookup(b.Label(token))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if tokenCount == 0 {
		return fmt.Errorf("%s: no sentences to score", name)
	}
	if !hasKnownLabel {
		return fmt.Errorf("%s: none of its labels occurs in the training data; check that it has the label column", name)
	}
	t.Warnings = append(t.Warnings, reader.Warnings()...)
	t.devSet = new(t.newFileSet(name, content))
	return nil
}

// EvaluateDevSet scores m on the held-out file.
func (t *Training) EvaluateDevSet(m *model.Model, needsReport bool) (*Evaluation, error) {
	return t.evaluateSet(*t.devSet, m, needsReport)
}

// evaluateSet scores m under the constraints that tagging applies to the format of the training data.
func (t *Training) evaluateSet(set labelledSet, m *model.Model, needsReport bool) (*Evaluation, error) {
	return t.evaluateEngine(set, tag.NewEngine(m, t.Options.Trainer.Threads), nil, needsReport)
}

// evaluateEngine is evaluateSet with a bias, as in tag.Options.
func (t *Training) evaluateEngine(set labelledSet, engine *tag.Engine, bias map[string]float64, needsReport bool) (*Evaluation, error) {
	if err := engine.LoadWeights(); err != nil {
		return nil, err
	}
	options := TagOptions{InputFormat: t.Options.Reader.Format}
	constraints, err := options.resolveConstraints(engine, "the model")
	if err != nil {
		return nil, err
	}
	next, err := set.open(engine.BatchBytes())
	if err != nil {
		return nil, err
	}
	stream := &tag.Stream{Engine: engine, Options: tag.Options{Constraints: constraints, Bias: bias}, Next: next, Writer: io.Discard}
	return evaluateStream(stream, eval.NewScorer(engine.Tags, nil), needsReport)
}

// selectFeatures returns the unigram features of the training data that occur in set.
func (t *Training) selectFeatures(set labelledSet) (*dataset.Features, error) {
	isFound, frame := map[uint64]bool{}, template.NewFrame(t.Options.Templates)
	err := set.forEachBatch(func(b *corpus.Batch) error {
		if b.Format() == corpus.CRFsuite {
			for _, cell := range b.Cells {
				isFound[template.Hash(b.Bytes(cell))] = true
			}
			return nil
		}
		err := frame.Load(b)
		hashes := make([]uint64, b.TokenCount())
		for _, unigram := range t.Options.Templates.Unigram {
			frame.ComputeHashes(unigram, hashes)
			for _, hash := range hashes {
				isFound[hash] = true
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return new(t.Data.Layout.Unigrams.Filter(func(key []byte, _ uint32) bool { return isFound[template.Hash(key)] })), nil
}
