// Package train fits a model to a dataset.
//
// Each algorithm is a trainer, registered in one table with its capabilities. All of them score a
// block of sentences through a workspace, and none depends on the number of threads.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/template"
)

// Options are the parameters of Read and Fit, which must be given the same Algorithm.
type Options struct {
	Algorithm model.Algorithm
	Cost      float64 // C, the inverse strength of the penalty; from MinCost to MaxCost
	L1        float64 // adds L1 * sum |w| to an L2 penalty; default 0
	Eta       float64 // the tolerance on the relative change of the objective; must be positive
	MinFreq   int     // keep features that occur this often; default 1
	MaxPasses int     // default Capabilities.DefaultMaxPasses
	Shrinking int     // MIRA skips a sentence that was right this many times in a row
	Seed      uint64  // for the order of sentences
	Threads   int     // default all cores

	Pairs         dataset.PairFilter // which weights exist, if Capabilities.SupportsPairFilter; default all
	PartialLabels bool               // as dataset.Options.PartialLabels, if Capabilities.SupportsPartialLabels
	Perceptron    PerceptronOptions
	// LabelSeparator, if not empty, splits labels into parts that share weights, if Capabilities.HasSparseRows.
	LabelSeparator string
	// LabelParts, if not nil, replaces the parts from LabelSeparator. It must be for the dataset's labels.
	LabelParts *model.LabelParts
	// GoldMargin, if not 0, replaces SPARSE's default margin, by which each gold label must win in training.
	GoldMargin float32
	// WeightScale, if not 0, multiplies SPARSE's stored weights. It keeps probabilities calibrated under a larger GoldMargin.
	WeightScale float64
	// FrequencyExponent multiplies SPARSE's rate for a feature by its number of occurrences to this power.
	// A negative one leaves more to be learned by rare features.
	FrequencyExponent float64
	// Relabel is as dataset.Options.Relabel.
	Relabel func(labels []string, sequences iter.Seq[[]int32]) []string

	// Memory is the number of bytes that training may use. Read refuses a job
	// that needs more, with a *dataset.MemoryError. The default is no limit.
	Memory int64
	// Init is a model whose weights are the starting point, if Capabilities.SupportsInit.
	Init *model.Model
	// IsInitOptional ignores Init where a dual start from zero is faster, as it is than the optimum of another C.
	IsInitOptional bool
	// Cluster, if not nil, is the processes that share the job. All must make
	// the same calls, on the same corpus.
	Cluster cluster.Cluster

	// Progress, if not nil, is called after each pass.
	Progress func(Pass)
}

// The range of Options.Cost, outside which the penalty's gradient overflows float32.
const (
	MinCost = 1 / maxCoefficient
	MaxCost = maxCoefficient
)

// Read indexes the labelled sentences that next puts in batches, until io.EOF, as options.Algorithm needs them.
func Read(ctx context.Context, next func(*corpus.Batch) error, templates *template.Set, options Options) (*dataset.Dataset, error) {
	entry := trainers[options.Algorithm]
	readOptions := dataset.Options{
		Templates: templates, Bigrams: templates.Bigram, CheckColumns: templates.Check,
		MinFreq: options.MinFreq, MergeDuplicates: true, Pairs: options.Pairs, PartialLabels: options.PartialLabels, Relabel: options.Relabel,
		Threads: options.Threads, MemoryLimit: options.Memory, Cluster: cmp.Or[cluster.Cluster](options.Cluster, cluster.Local{}),
	}
	if readOptions.Cluster.Size() > 1 && !entry.capabilities.SupportsCluster {
		return nil, fmt.Errorf("%v cannot train on a cluster", options.Algorithm)
	}
	if options.PartialLabels && !entry.capabilities.SupportsPartialLabels {
		return nil, option.Errorf("%s does not support %s", option.Algorithm.With(options.Algorithm), option.PartialLabels)
	}
	if options.Pairs != (dataset.PairFilter{}) && !entry.capabilities.SupportsPairFilter {
		return nil, option.Errorf("%s gives every pair a weight, and does not support %s", option.Algorithm.With(options.Algorithm), option.Pairs)
	}
	if entry.adjustReading != nil {
		if err := entry.adjustReading(&readOptions, options.Algorithm); err != nil {
			return nil, err
		}
	}
	data, err := dataset.Read(ctx, next, readOptions)
	if err != nil {
		return nil, err
	}
	if data.Layout.WeightCount() == 0 {
		return nil, option.Errorf("%w: no pair of a feature and a label is observed often enough; lower %s", dataset.ErrNoFeatures, option.MinPairFreq)
	}
	if cluster.AllReduceAnd(data.Cluster, len(data.Gold) == 0 || data.Weights != nil && slices.Max(data.Weights) == 0) {
		return nil, fmt.Errorf("%w with a weight above 0 in the training data", dataset.ErrNoSentences)
	}
	return data, checkMemory(data, options)
}

// Fit trains a model on a dataset. If ctx is canceled, it finishes the current
// pass and returns the model so far together with the context's error.
func Fit(ctx context.Context, data *dataset.Dataset, options Options) (*model.Model, error) {
	if options.Cost < MinCost || options.Cost > MaxCost {
		return nil, option.Errorf("%s must be between %g and %g, got %g", option.Cost, MinCost, MaxCost, options.Cost)
	}
	entry := trainers[options.Algorithm]
	if entry.transformData != nil {
		data = entry.transformData(data)
	}
	options.MaxPasses = cmp.Or(options.MaxPasses, entry.capabilities.DefaultMaxPasses)
	p := newProblem(data, options)
	if _, isQuasiNewton := entry.trainer.(quasiNewtonTrainer); isQuasiNewton && options.IsInitOptional {
		p.options.Init = nil
		if planDualStart(p) == nil {
			p.options.Init = options.Init
		}
	}
	progress := &monitor{ctx: ctx, problem: p}
	var weights []float32
	var err error
	if !entry.capabilities.HasSparseRows {
		weights, err = p.loadInitialWeights()
	} else if options.LabelParts == nil {
		p.options.LabelParts, err = model.SplitLabels(p.layout.Labels, options.LabelSeparator)
	}
	if err != nil {
		return nil, err
	}
	result := entry.trainer.train(p, weights, progress)
	if progress.isCanceled {
		err = cmp.Or(ctx.Err(), errors.New("training canceled on another rank"))
	}
	return progress.buildModel(result), err
}
