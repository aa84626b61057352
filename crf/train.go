package crf

import (
	"cmp"
	"context"
	"fmt"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/pipeline"
)

// TrainOptions are crflearn's flags. A zero field has crflearn's default.
type TrainOptions struct {
	Algorithm string  // -a: "CRF-L2" (the default), "CRF-L1", "SPARSE", "SGD", "MIRA", "AP", "PA", "AROW", "HMM", "NB", "MAXENT" or "MEMM"
	Cost      float64 // -c: the higher, the closer the fit to the data; default 1
	L1        float64 // --l1: an L1 penalty beside CRF-L2's; default none
	MinFreq   int     // -f: keep the features that occur this often; default 1
	Eta       float64 // -e: stop at this relative change of the objective; default 0.0001
	MaxPasses int     // -m: default 100000, or 100 for AP, PA and AROW, and 5 for SPARSE
	Seed      uint64  // --seed: for the shuffling of SGD and of CRF-L2's warm start
	Threads   int     // -p: default all cores. The model does not depend on it

	// LabelSeparator is --label-separator: labels share weights through the parts that it separates. It implies "SPARSE".
	LabelSeparator string

	Pairs       string  // --pairs: "all", or "observed", which is the default for attribute lists
	Transitions string  // --transitions: likewise
	MinPairFreq float64 // --min-pair-freq
	// PartialLabels is --partial-labels: the label "_" is unknown, and "A|B" is either. Without it, such a
	// label is refused among labels that mark spans, unless LiteralLabels is set.
	PartialLabels, LiteralLabels bool

	// TrainScheme is --train-scheme: "bioes", which is the default of the entity templates, or "none".
	TrainScheme string
	// DocumentStarts has the ascending indexes of the sentences that start a document, for [Train] with
	// templates that see documents. Each sentence before the first start is a document.
	DocumentStarts []int
	// TuneBiasFolds, if not 0, is --tune-bias with --cv on that many folds.
	TuneBiasFolds int

	// Lexicons and WordMaps are those that the templates name. The entity templates use all that they are given.
	Lexicons map[string]*WordList
	WordMaps map[string]*WordMap
	// Progress, if not nil, is called after each pass.
	Progress func(Pass)
}

// A Pass reports one pass over the training data.
type Pass struct {
	Number        int     // from 0
	Objective     float64 // what the algorithm minimises
	TokenError    float64 // the fraction of tokens with a wrong label
	SentenceError float64 // the fraction of sentences with a wrong label
}

// Train fits a model to sentences whose rows end in a label. templates is the text
// of a template file, or a name such as "builtin:ner". If ctx is canceled first, Train returns its error.
// It refuses a job that needs more memory than is available.
func Train(ctx context.Context, templates string, sentences [][][]string, o TrainOptions) (*Model, error) {
	return newModel(o.fit(ctx, templates, Input{}, func(t *pipeline.Training) error { return t.ReadSentences(ctx, sentences, o.DocumentStarts...) }))
}

// fit trains on the data that read gives to the training.
func (o TrainOptions) fit(ctx context.Context, templates string, in Input, read func(*pipeline.Training) error) (*model.Model, error) {
	options, err := o.buildPipelineOptions(templates, in)
	if err != nil {
		return nil, err
	}
	training, err := pipeline.NewTraining(options)
	if err != nil {
		return nil, err
	}
	var lists []pipeline.NamedWordList
	for name, words := range o.Lexicons {
		lists = append(lists, pipeline.NamedWordList{Name: name, Words: words.getList()})
	}
	for name, values := range o.WordMaps {
		lists = append(lists, pipeline.NamedWordList{Name: name, Words: values.getList()})
	}
	if err := training.SetWordLists(lists); err != nil {
		return nil, err
	}
	if err := read(training); err != nil {
		return nil, err
	}
	if _, err := training.SearchCosts(ctx, nil); err != nil {
		return nil, err
	}
	if o.Progress == nil {
		return training.Fit(ctx, nil)
	}
	return training.Fit(ctx, func(pass pipeline.Pass) {
		p := pass.Trainer
		o.Progress(Pass{p.Number, p.Objective, p.TokenError, p.SentenceError})
	})
}

func (o TrainOptions) buildPipelineOptions(templates string, in Input) (options pipeline.TrainOptions, err error) {
	options = pipeline.DefaultTrainOptions()
	options.IsSet = map[option.ID]bool{
		option.Algorithm:      o.Algorithm != "",
		option.LabelSeparator: o.LabelSeparator != "",
		option.InputFormat:    in.Format != "",
		option.PartialLabels:  o.LiteralLabels,
		option.Tags:           in.Tags != 0,
		option.Unit:           in.Unit != "",
		option.TrainScheme:    o.TrainScheme != "",
		option.Cost:           o.Cost != 0,
		option.Eta:            o.Eta != 0,
		option.MaxPasses:      o.MaxPasses != 0,
		option.Pairs:          o.Pairs != "",
		option.Transitions:    o.Transitions != "",
	}
	if err := in.parse(&options.Reader); err != nil {
		return options, err
	}
	trainer := &options.Trainer
	trainer.LabelSeparator = o.LabelSeparator
	trainer.Eta = cmp.Or(o.Eta, trainer.Eta)
	trainer.MaxPasses = cmp.Or(o.MaxPasses, trainer.MaxPasses)
	trainer.L1 = o.L1
	trainer.Seed = o.Seed
	trainer.Threads = o.Threads
	trainer.PartialLabels = o.PartialLabels
	trainer.Pairs.MinFreq = o.MinPairFreq
	options.FoldCount = o.TuneBiasFolds
	options.TuneBias = o.TuneBiasFolds != 0
	var errs [5]error
	if o.TrainScheme != "" {
		options.TrainScheme, errs[3] = pipeline.ParseTrainScheme(o.TrainScheme)
	}
	if options.TuneBias && o.TuneBiasFolds < 2 {
		errs[4] = fmt.Errorf("TrainOptions.TuneBiasFolds must be 0 or >= 2, got %d", o.TuneBiasFolds)
	}
	trainer.Algorithm, errs[0] = model.ParseAlgorithm(cmp.Or(o.Algorithm, "CRF"))
	trainer.Pairs.ObservedUnigrams, errs[1] = pipeline.ParsePairs(cmp.Or(o.Pairs, "all"))
	trainer.Pairs.ObservedBigrams, errs[2] = pipeline.ParsePairs(cmp.Or(o.Transitions, "all"))
	if err := cmp.Or(errs[:]...); err != nil {
		return options, err
	}
	// A built-in template's defaults depend on the options above.
	err = options.SetTemplateText(templates)
	options.Costs = []float64{cmp.Or(o.Cost, trainer.Cost)}
	trainer.MinFreq = cmp.Or(o.MinFreq, trainer.MinFreq)
	return options, err
}
