package main

import (
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/scheme"
)

type flags struct {
	command *cli.Command
	options pipeline.TagOptions

	modelPath, outputPath, reportPath string
	wordsPath, vocabularyPath         string
	threads                           int
	showInfo, keepsGoing              bool
}

func newFlags(c *cli.Command) *flags {
	f := &flags{command: c, options: pipeline.TagOptions{CostFactor: 1}}
	o := &f.options

	g := c.AddGroup("Model")
	g.StringVarP(&f.modelPath, "model", "m", "", "read the model from `FILE`: native, CRF++'s, CRFsuite's or Wapiti's")
	g.FloatVar(&o.CostFactor, "cost-factor", "c", cli.ParsePositive, "multiply every score by `X`")
	g.Func("bias", "add to a label's score, given as `LABEL=X`; O=-1 finds more spans; may be repeated", f.addBias)
	g.IntVarMin(&f.threads, "thread", "p", 0, "use `N` threads (default all cores)")

	g = c.AddGroup("Input")
	cli.ParsedVar(g, &o.InputFormat, "from", "", corpus.ParseFormat, "read a `FORMAT`: columns (default), text, segmented, tokens, tagged, conllu, jsonl or crfsuite")
	cli.ParsedVar(g, &o.LabelColumn, "label-column", "", corpus.ParseLabelColumn, "the label is `COLUMN`: an index, or CoNLL-U fields as in upos+feats (default the model's)")
	cli.ParsedVar(g, &o.Unit, "unit", "", corpus.ParseUnit, "split raw text by `UNIT`: character or word (default the model's)")
	cli.ParsedVar(g, &o.Encoding, "encoding", "", corpus.ParseEncoding, "read and write in the encoding `NAME`, such as gbk")
	g.BoolVar(&f.keepsGoing, "keep-going", false, "write an error record for an invalid sentence, and continue")

	g = c.AddGroup("Output")
	g.StringVarP(&f.outputPath, "output", "o", "", "write to `FILE`")
	cli.ParsedVar(g, &o.Style.Format, "to", "", output.ParseFormat, "write a `FORMAT`: columns, words, tagged or json; conllu, jsonl and crfsuite are the defaults for their input")
	g.IntVarMin(&o.Style.Verbose, "verbose", "v", 0, "at `LEVEL` 1 add probabilities; at 2, those of all labels")
	g.IntVarMin(&o.Style.Paths, "nbest", "n", 0, "write the `N` best paths")
	g.IntVarMin(&o.SelectCount, "select", "", 1, "write the `N` sentences that are most worth labelling, as the input has them")

	g = c.AddGroup("Constraints")
	g.BoolVar(&o.Constrain, "constrain", false, "forbid what the tag scheme forbids, such as O then I-PER")
	cli.ParsedVar(g, &o.Scheme, "scheme", "", scheme.ParseKind, "constrain by the scheme `NAME`: "+scheme.KindChoices)
	g.BoolVar(&o.Force, "force", false, "keep the labels in the last column: A, A|B, or _ for any")
	g.StringVar(&f.wordsPath, "words", "", "keep the words listed in `FILE` whole")

	g = c.AddGroup("Evaluation and inspection")
	g.BoolVar(&o.Evaluate, "eval", false, "score the model against the input's labels; without -m, compare the last two columns")
	g.StringVar(&f.vocabularyPath, "vocabulary", "", "with --eval, also score the words that are not in `FILE`")
	g.StringVar(&f.reportPath, "report", "", "with --eval, also write an HTML page to `FILE`")
	g.BoolVar(&o.Explain, "explain", false, "show each feature's contribution to each label and its runner-up")
	g.BoolVar(&f.showInfo, "info", false, "describe the model, and read no input")
	return f
}

// completeOptions sets the options that follow from the parsed flags.
func (f *flags) completeOptions() {
	f.options.IsInputFormatSet = f.command.IsFlagSet("from")
	f.options.IsOutputFormatSet = f.command.IsFlagSet("to")
	f.options.IsUnitSet = f.command.IsFlagSet("unit")
	if f.keepsGoing {
		f.options.OnInputError = func(err error) error {
			err = option.Translate(err, cli.FormatFlag)
			printNotice(err)
			return err
		}
	}
	f.options.Words = newWordListLoader(f.wordsPath, f.options.Encoding)
	f.options.Vocabulary = newWordListLoader(f.vocabularyPath, f.options.Encoding)
	f.options.Report = f.reportPath != ""
}

// validate rejects the combinations of flags that are invalid for every model.
func (f *flags) validate(files []string) error {
	o := &f.options
	switch {
	case f.modelPath == "" && !o.Evaluate:
		return cli.Usagef("name a model with -m")
	case f.modelPath == "" && f.findModelFlag() != "":
		return cli.Usagef("--%s needs a model: without -m, --eval compares the last two columns", f.findModelFlag())
	case o.Evaluate && o.Explain || f.showInfo && (o.Evaluate || o.Explain):
		return cli.Usagef("choose one of --eval, --explain and --info")
	case (o.Evaluate || o.Explain || f.showInfo) && (o.Style.HasProbabilities() || o.Style.Format != output.Columns && o.Style.Format != output.JSON):
		return cli.Usagef("--eval, --explain and --info print no labelled text, so they take no -v, -n or --to other than json")
	case f.showInfo && len(files) > 0:
		return cli.Usagef("--info reads no input, but %s is named", files[0])
	}
	return o.Validate()
}

// findModelFlag returns the name of a flag that is set and has no effect without a model, or "".
func (f *flags) findModelFlag() string {
	if f.options.InputFormat != corpus.Columns {
		return "from"
	}
	for _, name := range []string{"label-column", "cost-factor", "bias", "constrain", "scheme", "words", "report"} {
		if f.command.IsFlagSet(name) {
			return name
		}
	}
	return ""
}
