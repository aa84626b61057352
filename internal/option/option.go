// Package option lets an error refer to a user's option without naming a flag or a struct field.
// Each front end formats the references in its own syntax, with [Describe].
package option

import "fmt"

// An ID identifies an option in every front end. Its value is the name that an unformatted error shows.
type ID string

// The options that errors refer to.
const (
	Algorithm      ID = "algorithm"
	Bias           ID = "bias"
	Cost           ID = "cost"
	CostFactor     ID = "cost_factor"
	Dev            ID = "dev"
	Encoding       ID = "encoding"
	Eta            ID = "eta"
	Evaluate       ID = "evaluate"
	Folds          ID = "folds"
	Force          ID = "force"
	Gamma          ID = "gamma"
	Init           ID = "init"
	InputFormat    ID = "input_format"
	KeepGoing      ID = "keep_going"
	L1             ID = "l1"
	LabelColumn    ID = "label_column"
	LabelSeparator ID = "label_separator"
	Lexicon        ID = "lexicon"
	MaxPasses      ID = "max_passes"
	MinFreq        ID = "min_freq"
	Model          ID = "model"
	NBest          ID = "nbest"
	OutputFormat   ID = "output_format"
	Patience       ID = "patience"
	PAType         ID = "pa_type"
	Report         ID = "report"
	Scheme         ID = "scheme"
	Seed           ID = "seed"
	PartialLabels  ID = "partial_labels"
	Select         ID = "select"
	Transitions    ID = "transitions"
	Pairs          ID = "pairs"
	MinPairFreq    ID = "min_pair_freq"
	Shrinking      ID = "shrinking"
	Tags           ID = "tags"
	Threads        ID = "threads"
	TrainScheme    ID = "train_scheme"
	TuneBias       ID = "tune_bias"
	Unit           ID = "unit"
	Variance       ID = "variance"
	Verbose        ID = "verbose"
	Vocabulary     ID = "vocabulary"
	WordMap        ID = "word_map"
	Words          ID = "words"

	// Convert is model conversion, and Cluster is distributed training. Both are modes of a front end, and take no value.
	Convert ID = "convert"
	Cluster ID = "cluster"
)

// A Setting is an option and a value for it. An empty Value refers to the option itself.
type Setting struct {
	ID    ID
	Value string
}

// With returns the setting of the option to value, which is formatted as by %v.
func (id ID) With(value any) Setting { return Setting{id, fmt.Sprint(value)} }

// String returns "id" or "id=value".
func (s Setting) String() string {
	if s.Value == "" {
		return string(s.ID)
	}
	return string(s.ID) + "=" + s.Value
}

// A Syntax formats a setting as the users of one front end write it, such as "--encoding gbk".
type Syntax func(Setting) string
