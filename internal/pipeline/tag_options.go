package pipeline

import (
	"cmp"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/scheme"
)

// TagOptions configure tagging. The zero value tags columns as CRF++ does.
type TagOptions struct {
	InputFormat       corpus.Format
	IsInputFormatSet  bool // the user chose InputFormat, so input that looks like another format is accepted
	Encoding          corpus.Encoding
	IsOutputFormatSet bool // the user chose Style.Format, which otherwise follows InputFormat
	Style             output.Style
	CostFactor        float64            // 0 means 1
	Bias              map[string]float64 // by label; added to its score, with the model's own bias

	LabelColumn corpus.LabelColumn // the default is the model's
	Unit        corpus.Unit        // of raw text, if IsUnitSet; the default is the model's
	IsUnitSet   bool

	// SelectCount, if not 0, writes that many of the input's sentences instead of labels: the least confident ones.
	SelectCount int
	// OnInputError, if not nil, makes Run continue after an invalid sentence. It is called
	// in order, and returns the error to record in the output.
	OnInputError func(error) error

	Constrain bool           // apply the model's tag scheme
	Scheme    scheme.Kind    // apply this scheme instead
	Force     bool           // the last column has the allowed labels
	Words     WordListLoader // words to keep whole; may be nil

	Evaluate   bool           // the input has gold labels to score against
	Vocabulary WordListLoader // with Evaluate, the known words; may be nil
	Report     bool           // with Evaluate, also build the HTML page
	Explain    bool           // print explanations instead of labels
}

// Validate rejects the values and combinations that are invalid for every model.
func (o *TagOptions) Validate() error {
	format := option.OutputFormat.With(o.Style.Format)
	switch {
	case o.Style.Paths > output.MaxPaths:
		return option.Invalidf("%s is past the limit of %d paths", option.NBest.With(o.Style.Paths), output.MaxPaths)
	case o.Style.Format == output.CoNLLU && o.InputFormat != corpus.CoNLLU, o.Style.Format == output.JSONL && o.InputFormat != corpus.JSONL:
		return option.Invalidf("%s writes the input back, so it needs %s", format, option.InputFormat.With(o.Style.Format))
	case o.SelectCount > 0 && (o.Evaluate || o.Explain || o.IsOutputFormatSet || o.Style.HasProbabilities()):
		return option.Invalidf("%s writes sentences as the input has them, so it takes no other output option", option.Select)
	case o.OnInputError != nil && (o.Evaluate || o.SelectCount > 0):
		return option.Invalidf("%s is not supported with %s or %s", option.KeepGoing, option.Evaluate, option.Select)
	case o.IsUnitSet && !o.InputFormat.HasRawText():
		return option.Invalidf("%s needs %s or %s", option.Unit, option.InputFormat.With(corpus.Text), option.InputFormat.With(corpus.JSONL))
	case !o.Style.IsSupported() && o.Style.Format == output.JSONL:
		return option.Invalidf("%s does not support %s or %s; use %s", format, option.Verbose.With(2), option.NBest, option.OutputFormat.With(output.JSON))
	case !o.Style.IsSupported():
		return option.Invalidf("%s does not support %s or %s; use %s or %s",
			format, option.Verbose, option.NBest, option.OutputFormat.With(output.JSON), option.OutputFormat.With(output.Columns))
	case o.Style.Format == output.JSON && o.Encoding.IsRaw():
		return option.Invalidf("%s needs text, so name the encoding instead of %s", format, option.Encoding.With("raw"))
	case o.Evaluate && o.Force:
		return option.Invalidf("%s and %s both read the last column; choose one", option.Evaluate, option.Force)
	case o.Vocabulary != nil && !o.Evaluate:
		return option.Invalidf("%s needs %s", option.Vocabulary, option.Evaluate)
	case o.Report && !o.Evaluate:
		return option.Invalidf("%s needs %s", option.Report, option.Evaluate)
	}
	return cmp.Or(
		checkNonNegative(option.CostFactor, o.CostFactor),
		checkNonNegative(option.Select, o.SelectCount),
		checkNonNegative(option.Verbose, o.Style.Verbose),
		checkNonNegative(option.NBest, o.Style.Paths),
	)
}
