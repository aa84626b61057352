package crf

import (
	"cmp"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
)

// fieldNames has the options that this package offers as fields.
var fieldNames = map[option.ID]string{
	option.Algorithm:      "TrainOptions.Algorithm",
	option.Cost:           "TrainOptions.Cost",
	option.CostFactor:     "Options.CostFactor",
	option.Eta:            "TrainOptions.Eta",
	option.Force:          "Options.Force",
	option.L1:             "TrainOptions.L1",
	option.LabelSeparator: "TrainOptions.LabelSeparator",
	option.Lexicon:        "TrainOptions.Lexicons",
	option.MaxPasses:      "TrainOptions.MaxPasses",
	option.MinFreq:        "TrainOptions.MinFreq",
	option.MinPairFreq:    "TrainOptions.MinPairFreq",
	option.Pairs:          "TrainOptions.Pairs",
	option.Transitions:    "TrainOptions.Transitions",
	option.PartialLabels:  "TrainOptions.PartialLabels",
	option.Encoding:       "Input.Encoding",
	option.InputFormat:    "Input.Format",
	option.LabelColumn:    "Input.LabelColumn",
	option.Tags:           "Input.Tags",
	option.Unit:           "Input.Unit",
	option.KeepGoing:      "Output.KeepGoing",
	option.NBest:          "Output.NBest",
	option.OutputFormat:   "Output.Format",
	option.Select:         "Output.Select",
	option.Verbose:        "Output.Verbose",
	option.Scheme:         "Options.Scheme",
	option.Threads:        "TrainOptions.Threads",
	option.Bias:           "Options.Bias",
	option.TrainScheme:    "TrainOptions.TrainScheme",
	option.TuneBias:       "TrainOptions.TuneBiasFolds",
	option.WordMap:        "TrainOptions.WordMaps",
	option.Words:          "Options.Words",
}

// methodNames has the settings that this package offers as methods.
var methodNames = map[option.Setting]string{
	option.InputFormat.With(corpus.CRFsuite): "TagAttributes",
	option.InputFormat.With(corpus.Tagged):   "Decode",
	option.InputFormat.With(corpus.Text):     "TagText",
	option.InputFormat.With(corpus.Tokens):   "Tag",
	option.OutputFormat.With(output.Words):   "Segment",
}

// formatOption is the option.Syntax of the calls on sentences in memory.
func formatOption(s option.Setting) string { return cmp.Or(methodNames[s], formatFileOption(s)) }

// formatFileOption is the option.Syntax of the calls on files, and of training.
func formatFileOption(s option.Setting) string {
	if s == option.PartialLabels.With(false) {
		return "TrainOptions.LiteralLabels"
	}
	field, isField := fieldNames[s.ID]
	switch {
	case !isField:
		return s.String()
	case s.Value == "" || s.ID == option.Lexicon || s.ID == option.WordMap: // their values name a file
		return field
	}
	return field + " = " + s.Value
}
