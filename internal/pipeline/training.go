package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/train"
)

// A Training is the flow from options to a model. Its steps are, in order: [NewTraining], [Training.SetWordLists],
// [Training.Read] or [Training.ReadSentences], optionally [Training.SetDevSet], [Training.SearchCosts] and [Training.Fit].
type Training struct {
	Options TrainOptions     // with the defaults applied
	Data    *dataset.Dataset // nil before reading
	// Warnings describe the annotations of the training and held-out files that were not taken as they are.
	Warnings []string

	metadata    corpusMetadata
	trainingSet labelledSet // can be opened only if Options.FoldCount > 0
	devSet      *labelledSet
	lastScores  *eval.Report // of the last model that a task scored
}

// corpusMetadata is what a model records about its training data, apart from the options.
type corpusMetadata struct {
	scheme             scheme.Scheme
	trainScheme        scheme.Kind // BIOES if the labels were split
	outsideBias        float64     // from cross-validation
	charset            corpus.Charset
	hasCharacterTokens bool // every token is one character
	hasVariantCodes    bool // as corpus.Reader.HasVariantCodes
}

// NewTraining validates o, which must have its Templates, and applies the defaults.
func NewTraining(o TrainOptions) (*Training, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.applyDefaults()
	if err := o.Templates.CheckLabelColumns(o.Reader.LabelColumn.Indexes()); err != nil {
		return nil, err
	}
	if err := o.validateReader(); err != nil { // the templates have now set the number of columns
		return nil, err
	}
	return &Training{Options: o}, nil
}

// Read indexes a labelled file, which is called name in errors.
func (t *Training) Read(ctx context.Context, r io.Reader, name string) error {
	var content []byte
	var err error
	if t.Options.FoldCount > 0 { // each fold reads the file again
		if content, err = t.BufferFile(r, name); err != nil {
			return err
		}
		r = bytes.NewReader(content)
	}
	reader, err := corpus.NewReader(r, name, t.Options.Reader)
	if err != nil {
		return err
	}
	err = t.indexBatches(ctx, reader.Next)
	if errors.Is(err, dataset.ErrNoSentences) || errors.Is(err, dataset.ErrOneLabel) || errors.Is(err, dataset.ErrNoFeatures) {
		return fmt.Errorf("%s: %w", name, err)
	} else if err != nil {
		return err
	}
	t.Warnings = reader.Warnings()
	t.metadata.charset = reader.Charset()
	t.metadata.hasVariantCodes = !cluster.AllReduceAnd(t.Data.Cluster, !reader.HasVariantCodes())
	t.metadata.hasCharacterTokens = cluster.AllReduceAnd(t.Data.Cluster, reader.HasCharacterTokens())
	t.trainingSet = t.newFileSet(name, content)
	return nil
}

// ReadSentences indexes sentences in memory. documentStarts has the ascending indexes of those that start a document.
func (t *Training) ReadSentences(ctx context.Context, sentences Sentences, documentStarts ...int) error {
	if err := cmp.Or(sentences.validate(), sentences.validateDocuments(documentStarts)); err != nil {
		return err
	}
	t.metadata.hasCharacterTokens = sentences.hasCharacterTokens()
	return t.ReadBatches(ctx, func() corpus.BatchSource { return sentences.newBatchSource(documentStarts) })
}

// ReadBatches indexes valid batches in memory. Each call of open starts at the first.
func (t *Training) ReadBatches(ctx context.Context, open func() corpus.BatchSource) error {
	t.trainingSet = labelledSet{"sentences", func(int) (corpus.BatchSource, error) { return open(), nil }}
	return t.indexBatches(ctx, open())
}

func (t *Training) indexBatches(ctx context.Context, next corpus.BatchSource) (err error) {
	options := t.Options.Trainer
	if t.Options.requestsSplitLabels() {
		options.Relabel = t.splitLabels
	}
	if t.Data, err = train.Read(ctx, next, t.Options.Templates, options); err != nil {
		return err
	}
	header := t.setMetadata(&model.Model{Labels: t.Data.Layout.Labels})
	if o := &t.Options; !o.Trainer.PartialLabels && !o.IsSet[option.PartialLabels] && o.Reader.Format != corpus.CoNLLU {
		if err := detectPartialLabels(header.ListOutputLabels()); err != nil {
			return err
		}
	}
	if !header.HasSplitLabels() {
		t.metadata.scheme = scheme.Learn(t.Data.Layout.Labels, t.countTransitions)
	}
	return t.checkBiasTuning()
}

// countTransitions returns the label transition counts of the whole corpus, summed over all ranks.
func (t *Training) countTransitions() []uint64 {
	counts := scheme.CountTransitions(len(t.Data.Layout.Labels), t.Data.LabelSequences())
	t.Data.Cluster.AllReduceUint64(counts)
	return counts
}

// CheckFormat returns an error if format f cannot store the model, as far as the options and the data read so far show.
func (t *Training) CheckFormat(f model.Format) error {
	header := &model.Model{Templates: t.Options.Templates, Info: model.Info{Algorithm: t.Options.Trainer.Algorithm}}
	var weightCount int64
	if t.Data != nil {
		header.Labels = t.Data.Layout.Labels
		weightCount = t.Data.Layout.WeightCount()
	}
	t.setMetadata(header)
	if t.Options.TuneBias {
		header.Info.OutsideBias = 1 // any value may be chosen
	}
	return modelio.CheckFormat(header, f, weightCount)
}

// A Pass reports one pass over the training data.
type Pass struct {
	Trainer     train.Pass
	HasDevScore bool
	DevScore    float64
	DevScores   *eval.Report // behind DevScore; nil without a held-out set
}

// Fit trains a model, and calls progress, which may be nil, after each pass. If ctx is canceled, it finishes the pass
// and returns the model so far, with the context's cause.
func (t *Training) Fit(ctx context.Context, progress func(Pass)) (*model.Model, error) {
	if t.devSet != nil {
		return t.fitWithValidation(ctx, progress)
	}
	options := t.Options.Trainer
	if progress != nil {
		options.Progress = func(p train.Pass) { progress(Pass{Trainer: p}) }
	}
	return t.fitData(ctx, options)
}

// fitData is train.Fit, with the metadata set in the result and in each snapshot.
func (t *Training) fitData(ctx context.Context, options train.Options) (*model.Model, error) {
	if train.GetCapabilities(options.Algorithm).HasSparseRows && options.LabelSeparator == "" {
		if err := t.adaptToSpans(&options); err != nil {
			return nil, err
		}
	}
	if progress := options.Progress; progress != nil {
		options.Progress = func(p train.Pass) {
			snapshot := p.Model
			p.Model = func(subset *dataset.Features) *model.Model { return t.setMetadata(snapshot(subset)) }
			progress(p)
		}
	}
	m, err := train.Fit(ctx, t.Data, options)
	if m == nil {
		return nil, err
	}
	return t.setMetadata(m), cmp.Or(context.Cause(ctx), err)
}

// setMetadata sets the fields of m that describe the corpus, and returns m.
func (t *Training) setMetadata(m *model.Model) *model.Model {
	m.Info.InputFormat = t.Options.Reader.Format
	m.Info.LabelColumn = t.Options.Reader.LabelColumn
	m.Info.Encoding = t.Options.Reader.Encoding
	m.Info.Characters = t.metadata.hasCharacterTokens
	m.Info.Scheme = t.metadata.scheme
	m.Info.TrainScheme = t.metadata.trainScheme
	m.Info.OutsideBias = t.metadata.outsideBias
	m.HasVariantCodes = t.metadata.hasVariantCodes
	return m
}
