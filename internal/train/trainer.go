package train

import (
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
)

// A trainer is a training algorithm.
type trainer interface {
	// train optimises weights, which hold the starting point and which it takes over; they are nil with HasSparseRows.
	// It reports each pass to progress, and stops when that says so.
	train(p *problem, weights []float32, progress *monitor) solution

	// estimateBytes returns the peak memory that train needs on each of rankCount ranks, beside the dataset.
	estimateBytes(p *problem, rankCount int64) int64
}

// A solution is what a trainer returns.
type solution struct {
	weights   []float32      // laid out by the dataset's Layout
	sparse    *sparseWeights // replaces weights if it is not nil
	step      float64        // each feature's share of a row is a multiple of it; 0 if they are not quantized
	start     []float32      // [label] scores added at first tokens; may be nil
	objective float64        // of these weights; 0 if the last pass reported it
}

// Capabilities say which options an algorithm supports.
type Capabilities struct {
	SupportsCluster       bool // it can train on more than one rank
	SupportsInit          bool // it can start from Options.Init
	SupportsL1            bool // Options.L1 adds to its penalty
	SupportsPairFilter    bool // weights may be fixed at zero by Options.Pairs
	SupportsPartialLabels bool

	// HasSparseRows says that the trainer keeps no dense weight table, and that Options.LabelSeparator applies.
	HasSparseRows bool

	// DefaultMaxPasses is the limit on passes of an algorithm that may never converge; else 0.
	DefaultMaxPasses int

	// HasUniqueOptimum says that the result does not depend on the starting point,
	// so a search may start each value of C from the model of the one before.
	HasUniqueOptimum bool
	// ReportsMargins says that a Pass has AtBound and Violation, and that Options.Shrinking applies.
	ReportsMargins bool
}

// A registration is an entry in the table of trainers.
type registration struct {
	trainer      trainer
	capabilities Capabilities

	adjustReading func(*dataset.Options, model.Algorithm) error // may be nil
	transformData func(*dataset.Dataset) *dataset.Dataset       // may be nil
	usesL1Only    bool                                          // Cost is the inverse strength of an L1 penalty, and there is no L2 penalty
}

var perceptronCapabilities = Capabilities{SupportsInit: true, SupportsPairFilter: true, DefaultMaxPasses: perceptronPassCount}

// trainers holds every algorithm. A new one needs a model.Algorithm, a file with its trainer, and an entry here.
var trainers = map[model.Algorithm]registration{
	model.CRFL2: {
		trainer:      quasiNewtonTrainer{},
		capabilities: Capabilities{SupportsCluster: true, SupportsInit: true, SupportsL1: true, SupportsPairFilter: true, SupportsPartialLabels: true, HasUniqueOptimum: true},
	},
	model.CRFL1: {
		trainer: quasiNewtonTrainer{}, usesL1Only: true,
		capabilities: Capabilities{SupportsCluster: true, SupportsInit: true, SupportsPairFilter: true, SupportsPartialLabels: true, HasUniqueOptimum: true},
	},
	model.MaxEnt: {
		trainer: quasiNewtonTrainer{}, adjustReading: omitBigrams,
		capabilities: Capabilities{SupportsCluster: true, SupportsInit: true, SupportsPairFilter: true, SupportsPartialLabels: true, HasUniqueOptimum: true},
	},
	model.MEMM: {
		trainer: quasiNewtonTrainer{}, transformData: (*dataset.Dataset).ConditionOnPreviousLabel,
		capabilities: Capabilities{SupportsCluster: true, SupportsInit: true, SupportsPairFilter: true, HasUniqueOptimum: true},
	},
	model.SGD: {
		trainer:      sgdTrainer{},
		capabilities: Capabilities{SupportsInit: true, SupportsPairFilter: true, SupportsPartialLabels: true, HasUniqueOptimum: true},
	},
	model.MIRA: {trainer: miraTrainer{}, capabilities: Capabilities{SupportsInit: true, SupportsPairFilter: true, ReportsMargins: true}},

	model.AveragedPerceptron: {trainer: perceptronTrainer{newPerceptronRule}, capabilities: perceptronCapabilities},
	model.PassiveAggressive:  {trainer: perceptronTrainer{newPassiveAggressiveRule}, capabilities: perceptronCapabilities},
	model.AROW:               {trainer: perceptronTrainer{newAROWRule}, capabilities: perceptronCapabilities},

	model.Sparse: {
		trainer: sparseTrainer{}, adjustReading: requireConstantBigrams,
		capabilities: Capabilities{HasSparseRows: true, DefaultMaxPasses: sparsePassCount},
	},

	model.HMM: {trainer: countingTrainer{hasTransitions: true}, adjustReading: addGenerativeTemplates},
	model.NB:  {trainer: countingTrainer{}, adjustReading: addGenerativeTemplates},
}

// GetCapabilities returns what an algorithm supports.
func GetCapabilities(algorithm model.Algorithm) Capabilities { return trainers[algorithm].capabilities }

func omitBigrams(options *dataset.Options, _ model.Algorithm) error {
	options.Bigrams = nil
	return nil
}
