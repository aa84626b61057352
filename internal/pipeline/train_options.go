package pipeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/train"
)

// TrainOptions are the parameters that, with the data, determine a model.
type TrainOptions struct {
	Templates *template.Set
	// Reader has the Format, Encoding, LabelColumn, TagCount and Unit of the training and held-out files.
	Reader  corpus.Options
	Trainer train.Options

	// TrainScheme is scheme.BIOES to learn span labels in that scheme. Tagging still gives the data's labels.
	TrainScheme scheme.Kind
	// TuneBias selects the bias on the outside label by cross-validation, or else on the held-out file.
	TuneBias bool

	// Costs are the values of C to choose from. The default is Trainer.Cost alone.
	Costs []float64
	// FoldCount, if not 0, cross-validates each cost.
	FoldCount int
	// MaxPassesSinceBest, if not 0, stops training after that many passes without a better held-out score.
	MaxPassesSinceBest int

	// RanksOnMachine is the number of processes that share the default of Trainer.Memory. 0 means 1.
	RanksOnMachine int

	// IsSet has the options that the user gave, where the value alone does not show it:
	// Algorithm, Cost, Eta, InputFormat, LabelSeparator, MaxPasses, MinFreq, Pairs, PartialLabels, Tags, TrainScheme, Transitions and Unit,
	// and Dev, Init and Report, which are validated before their files are opened.
	IsSet map[option.ID]bool

	builtin builtin.Template // set by UseBuiltin
}

// DefaultTrainOptions returns CRF++'s settings, with no templates.
func DefaultTrainOptions() TrainOptions {
	return TrainOptions{
		Reader:  corpus.Options{Labelled: true, Unit: corpus.WordUnit, SplitsTokensAtSpans: true},
		Trainer: train.Options{Cost: 1, Eta: 1e-4, MinFreq: 1, MaxPasses: 100000, Shrinking: 20},
	}
}

// UseBuiltin sets Templates to the named built-in template, and the options that the user did not give to its defaults.
func (o *TrainOptions) UseBuiltin(name string) error {
	t, err := builtin.Find(name)
	if err != nil {
		return option.Invalidf("%w", err)
	}
	o.builtin = t
	if o.resolveAlgorithm() != model.Sparse {
		o.Trainer.Cost = t.Cost
	} else if t.Sparse != nil {
		o.Trainer.Cost = t.Sparse.Cost
	}
	if !o.IsSet[option.MinFreq] {
		o.Trainer.MinFreq = t.MinFreq
	}
	if !o.IsSet[option.Tags] && o.Reader.Format == corpus.Segmented {
		o.Reader.TagCount = t.Tags
	}
	if !o.IsSet[option.TrainScheme] {
		o.TrainScheme = t.TrainScheme
	}
	if !o.IsSet[option.Unit] && o.Reader.Format == corpus.JSONL && t.ForCharacters {
		o.Reader.Unit = corpus.CharacterUnit
	}
	return o.parseBuiltin(nil)
}

// parseBuiltin sets Templates to the built-in template, with its lines for the given word lists and word maps.
func (o *TrainOptions) parseBuiltin(lists []NamedWordList) error {
	text, err := FormatBuiltin(o.builtin, option.Setting.String, lists)
	if err == nil {
		o.Templates, err = template.Parse(o.builtin.Name, text)
	}
	return err
}

// SetTemplateText sets Templates from the text of a template file, or from the name of a built-in template.
// For attribute lists, text is "".
func (o *TrainOptions) SetTemplateText(text string) (err error) {
	switch {
	case text == "" && o.Reader.Format == corpus.CRFsuite:
		o.Templates = template.NewAttributeSet()
	case strings.HasPrefix(text, builtin.Prefix):
		err = o.UseBuiltin(text)
	default:
		o.Templates, err = parseTemplates(text)
	}
	return err
}

func parseTemplates(text string) (*template.Set, error) {
	set, err := template.Parse("templates", []byte(text))
	if err != nil {
		return nil, err
	}
	// crflearn skips such a line with a notice, but a library has no log to print it in.
	if len(set.Skipped) > 0 {
		line := set.Skipped[0]
		return nil, fmt.Errorf("%s:%d: the line starts with none of U, B, * and #: %q", line.File, line.Number, line.Text)
	}
	return set, nil
}

// ParsePairs reads a value of the options Pairs and Transitions, and reports whether it is "observed" and not "all".
func ParsePairs(name string) (isObserved bool, err error) {
	isObserved = strings.EqualFold(name, "observed")
	if !isObserved && !strings.EqualFold(name, "all") {
		return false, fmt.Errorf("unknown set of pairs %q: choose observed or all", name)
	}
	return isObserved, nil
}

// resolveAlgorithm returns the algorithm that the user gave. The default is SPARSE where labels have a separator,
// and for a built-in template that prefers it, unless an option needs CRF-L2 or has another meaning under SPARSE.
func (o *TrainOptions) resolveAlgorithm() model.Algorithm {
	hasOptimizerSetting := o.IsSet[option.Cost] || o.IsSet[option.Eta] || o.IsSet[option.MaxPasses]
	switch {
	case o.IsSet[option.Algorithm] || o.Trainer.Algorithm != model.CRFL2:
	case o.Trainer.LabelSeparator+o.builtin.LabelSeparator != "":
		return model.Sparse
	case o.builtin.Sparse != nil && !hasOptimizerSetting && o.validateAlgorithm(model.Sparse) == nil:
		return model.Sparse
	}
	return o.Trainer.Algorithm
}

func (o *TrainOptions) applyDefaults() {
	o.Trainer.Algorithm = o.resolveAlgorithm()
	if len(o.Costs) == 0 {
		o.Costs = []float64{o.Trainer.Cost}
	}
	o.Trainer.Cost = o.Costs[0]
	capabilities := train.GetCapabilities(o.Trainer.Algorithm)
	if !o.IsSet[option.MaxPasses] {
		o.Trainer.MaxPasses = cmp.Or(capabilities.DefaultMaxPasses, o.Trainer.MaxPasses)
		if capabilities.HasSparseRows && o.builtin.Sparse != nil {
			o.Trainer.MaxPasses = o.builtin.Sparse.PassCount
		}
	}
	if !o.IsSet[option.Pairs] {
		o.Trainer.Pairs.ObservedUnigrams = o.Templates.ReadsAttributes() && !capabilities.HasSparseRows
	}
	if !o.IsSet[option.Transitions] {
		o.Trainer.Pairs.ObservedBigrams = o.Templates.ReadsAttributes() && !capabilities.HasSparseRows
	}
	o.Reader.LabelColumn = o.Reader.LabelColumn.Resolve(o.Reader.Format)
	if capabilities.HasSparseRows && !o.IsSet[option.LabelSeparator] {
		o.Trainer.LabelSeparator = o.builtin.LabelSeparator
		if fields := o.Reader.LabelColumn.FieldNames(); len(fields) > 1 || slices.Contains(fields, "feats") {
			o.Trainer.LabelSeparator = "|"
		}
	}
	o.Reader.KeepsDocuments = o.Templates.ReadsDocuments()
	o.Reader.AcceptsCoNLLUAsColumns = o.IsSet[option.InputFormat]
	if o.Reader.Format == corpus.CoNLLU {
		o.Reader.MinColumnCount = o.Templates.Columns()
	}
	if o.Trainer.Memory == 0 {
		o.Trainer.Memory = max(memory.AvailablePerProcess(max(o.RanksOnMachine, 1)), 1) // 0 would disable the check
	}
}

// IsDistributed reports whether more than one rank shares the job.
func (o *TrainOptions) IsDistributed() bool {
	return o.Trainer.Cluster != nil && o.Trainer.Cluster.Size() > 1
}

// Validate returns an error for an invalid value or combination. It does not need Templates.
func (o *TrainOptions) Validate() error {
	return cmp.Or(o.validateRanges(), o.validateAlgorithm(o.resolveAlgorithm()), o.validateTuning(), o.validateReader())
}

func (o *TrainOptions) validateRanges() error {
	var err error
	for _, cost := range o.Costs {
		err = cmp.Or(err, checkNonNegative(option.Cost, cost))
	}
	return cmp.Or(err,
		checkNonNegative(option.L1, o.Trainer.L1),
		checkNonNegative(option.Eta, o.Trainer.Eta),
		checkNonNegative(option.MinFreq, o.Trainer.MinFreq),
		checkNonNegative(option.MinPairFreq, o.Trainer.Pairs.MinFreq),
		checkNonNegative(option.MaxPasses, o.Trainer.MaxPasses),
		checkNonNegative(option.Threads, o.Trainer.Threads),
	)
}

func checkNonNegative[T int | float64](id option.ID, value T) error {
	if !(value >= 0) || math.IsInf(float64(value), 1) {
		return option.Invalidf("%s must be finite and >= 0, got %v", id, value)
	}
	return nil
}

func (o *TrainOptions) validateAlgorithm(name model.Algorithm) error {
	capabilities := train.GetCapabilities(name)
	algorithm := option.Algorithm.With(name)
	switch {
	case o.Trainer.LabelSeparator != "" && !capabilities.HasSparseRows:
		return option.Invalidf("%s needs %s, and is not supported with %s", option.LabelSeparator, option.Algorithm.With(model.Sparse), algorithm)
	case o.IsSet[option.MaxPasses] && o.Trainer.MaxPasses == 0 && capabilities.HasSparseRows:
		return option.Invalidf("%s runs a fixed number of passes: %s must be at least 1", algorithm, option.MaxPasses)
	case o.IsDistributed() && !capabilities.SupportsCluster:
		return option.Invalidf("%s cannot train across ranks; CRF-L2, CRF-L1, MAXENT and MEMM can", algorithm)
	case o.Trainer.L1 > 0 && !capabilities.SupportsL1:
		return option.Invalidf("%s adds to the penalty of CRF-L2, and is not supported with %s", option.L1, algorithm)
	case o.Trainer.PartialLabels && !capabilities.SupportsPartialLabels:
		return option.Invalidf("%s is not supported with %s", option.PartialLabels, algorithm)
	case o.Trainer.Pairs != dataset.PairFilter{} && !capabilities.SupportsPairFilter:
		return option.Invalidf("%s, %s and %s are not supported with %s", option.Pairs, option.Transitions, option.MinPairFreq, algorithm)
	case o.Reader.Format == corpus.CRFsuite && o.Trainer.Algorithm.IsGenerative():
		return option.Invalidf("%s is not supported with %s", option.InputFormat.With(corpus.CRFsuite), algorithm)
	case o.Trainer.Perceptron.Slack != train.LinearSlack && o.Trainer.Algorithm != model.PassiveAggressive:
		return option.Invalidf("%s needs %s", option.PAType, option.Algorithm.With(model.PassiveAggressive))
	case (o.IsSet[option.Variance] || o.IsSet[option.Gamma]) && o.Trainer.Algorithm != model.AROW:
		return option.Invalidf("%s and %s need %s", option.Variance, option.Gamma, option.Algorithm.With(model.AROW))
	case o.IsSet[option.Init] && !capabilities.SupportsInit:
		return option.Invalidf("%s is not supported with %s", option.Init, algorithm)
	}
	return nil
}

func (o *TrainOptions) validateTuning() error {
	hasDevSet := o.IsSet[option.Dev]
	switch {
	case o.FoldCount > 0 && o.IsDistributed():
		return option.Invalidf("%s is not supported across ranks; use %s", option.Folds, option.Dev)
	case len(o.Costs) > 1 && !hasDevSet && o.FoldCount == 0:
		return option.Invalidf("a list for %s needs %s or %s to choose by; a decimal point is written 0.5", option.Cost, option.Dev, option.Folds)
	case o.TuneBias && !hasDevSet && o.FoldCount == 0:
		return option.Invalidf("%s needs %s or %s to choose by", option.TuneBias, option.Dev, option.Folds)
	case !hasDevSet && (o.MaxPassesSinceBest > 0 || o.IsSet[option.Report]):
		return option.Invalidf("%s and %s need %s", option.Patience, option.Report, option.Dev)
	}
	return nil
}

func (o *TrainOptions) validateReader() error {
	format, from, fields := o.Reader.Format, option.InputFormat.With, o.Reader.LabelColumn.FieldNames()
	switch {
	case o.IsSet[option.Tags] && format != corpus.Segmented && format != corpus.Tagged:
		return option.Invalidf("%s needs %s or %s", option.Tags, from(corpus.Segmented), from(corpus.Tagged))
	case o.IsSet[option.Unit] && format != corpus.JSONL:
		return option.Invalidf("%s needs %s", option.Unit, from(corpus.JSONL))
	case o.Trainer.PartialLabels && (len(fields) > 1 || slices.Contains(fields, "feats")):
		return option.Invalidf("%s is not supported with %s, in which _ and | are parts of labels", option.PartialLabels, option.LabelColumn.With(o.Reader.LabelColumn))
	case o.Trainer.PartialLabels && format == corpus.Tagged && o.Reader.TagCount != 0:
		return option.Invalidf("%s is not supported with %s, which adds a role to each label", option.PartialLabels, option.Tags)
	case o.Templates != nil && o.Templates.ReadsAttributes() != (format == corpus.CRFsuite):
		return option.Invalidf("%s has attribute lists, and takes no templates", from(corpus.CRFsuite))
	}
	if err := o.Reader.Validate(); err != nil {
		return option.Invalidf("%w", err)
	}
	return nil
}
