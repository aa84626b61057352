package bridge

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/train"
)

// trainOptions are the keys of crfkit_create_trainer. A zero value means crflearn's default.
type trainOptions struct {
	Template       *string                      `json:"template"` // nil for attribute lists
	Lexicons       map[string][]string          `json:"lexicons"`
	WordMaps       map[string]map[string]string `json:"word_maps"`
	Algorithm      string                       `json:"algorithm"`
	Cost           *float64                     `json:"cost"`
	L1             float64                      `json:"l1"`
	Eta            float64                      `json:"eta"`
	MinFreq        int                          `json:"min_freq"`
	MaxPasses      int                          `json:"max_passes"`
	Patience       int                          `json:"patience"`
	Seed           uint64                       `json:"seed"`
	Threads        int                          `json:"threads"`
	Pairs          string                       `json:"pairs"`
	Transitions    string                       `json:"transitions"`
	MinPairFreq    float64                      `json:"min_pair_freq"`
	PartialLabels  *bool                        `json:"partial_labels"`
	TrainScheme    string                       `json:"train_scheme"`
	LabelSeparator string                       `json:"label_separator"`

	// These are train.PerceptronOptions.
	Epsilon    float64 `json:"epsilon"`
	Slack      string  `json:"slack"`
	UnitMargin bool    `json:"unit_margin"`
	NoAverage  bool    `json:"no_average"`
	Variance   float64 `json:"variance"`
	Gamma      float64 `json:"gamma"`
}

var slackVariants = map[string]train.Slack{"linear": train.LinearSlack, "none": train.NoSlack, "quadratic": train.QuadraticSlack}

// newTraining returns the training that o describes, with its word lists.
func (o *trainOptions) newTraining(initial *model.Model) (*pipeline.Training, error) {
	options := pipeline.DefaultTrainOptions()
	options.IsSet = map[option.ID]bool{
		option.MinFreq: o.MinFreq != 0, option.MaxPasses: o.MaxPasses != 0, option.PartialLabels: o.PartialLabels != nil,
		option.Pairs: o.Pairs != "", option.Transitions: o.Transitions != "", option.Init: initial != nil,
		option.Algorithm: o.Algorithm != "", option.Eta: o.Eta != 0, option.TrainScheme: o.TrainScheme != "",
		option.LabelSeparator: o.LabelSeparator != "", option.Cost: o.Cost != nil,
		option.Dev: o.Patience > 0, // Trainer.EndData checks it
	}
	// A built-in template sets the defaults of the options that IsSet lacks.
	if err := o.applyTo(&options); err != nil {
		return nil, err
	}
	templateText := ""
	if o.Template != nil {
		templateText = *o.Template
	} else {
		options.Reader.Format = corpus.CRFsuite
	}
	if err := options.SetTemplateText(templateText); err != nil {
		return nil, err
	}
	if o.Cost != nil {
		options.Costs = []float64{*o.Cost}
	}
	options.Trainer.Init = initial
	options.MaxPassesSinceBest = o.Patience
	training, err := pipeline.NewTraining(options)
	if err != nil {
		return nil, err
	}
	var lists []pipeline.NamedWordList
	for name, words := range o.Lexicons {
		list, err := pipeline.NewWordList(words)
		if err != nil {
			return nil, fmt.Errorf("lexicon %q: %w", name, err)
		}
		lists = append(lists, pipeline.NamedWordList{Name: name, Words: list})
	}
	for name, values := range o.WordMaps {
		list, err := pipeline.NewWordMap(values)
		if err != nil {
			return nil, fmt.Errorf("word map %q: %w", name, err)
		}
		lists = append(lists, pipeline.NamedWordList{Name: name, Words: list})
	}
	return training, training.SetWordLists(lists)
}

func (o *trainOptions) applyTo(options *pipeline.TrainOptions) error {
	trainer := &options.Trainer
	slack, isKnown := slackVariants[cmp.Or(o.Slack, "linear")]
	if !isKnown {
		return fmt.Errorf("slack must be linear, none or quadratic, got %q", o.Slack)
	}
	if min(o.Epsilon, o.Variance, o.Gamma, float64(o.Patience)) < 0 {
		return errors.New("epsilon, variance, gamma and patience must be >= 0")
	}
	trainer.LabelSeparator = o.LabelSeparator
	trainer.L1 = o.L1
	trainer.Eta = cmp.Or(o.Eta, trainer.Eta)
	trainer.MinFreq = cmp.Or(o.MinFreq, trainer.MinFreq)
	trainer.MaxPasses = cmp.Or(o.MaxPasses, trainer.MaxPasses)
	trainer.Seed = o.Seed
	trainer.Threads = o.Threads
	trainer.PartialLabels = o.PartialLabels != nil && *o.PartialLabels
	trainer.Pairs.MinFreq = o.MinPairFreq
	trainer.Perceptron = train.PerceptronOptions{
		Epsilon: o.Epsilon, Slack: slack, UnitMargin: o.UnitMargin, NoAverage: o.NoAverage, Variance: o.Variance, Gamma: o.Gamma,
	}
	var errs [4]error
	if o.TrainScheme != "" {
		options.TrainScheme, errs[3] = pipeline.ParseTrainScheme(o.TrainScheme)
	}
	trainer.Algorithm, errs[0] = model.ParseAlgorithm(cmp.Or(o.Algorithm, "CRF"))
	trainer.Pairs.ObservedUnigrams, errs[1] = pipeline.ParsePairs(cmp.Or(o.Pairs, "all"))
	trainer.Pairs.ObservedBigrams, errs[2] = pipeline.ParsePairs(cmp.Or(o.Transitions, "all"))
	return cmp.Or(errs[:]...)
}
