package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/train"
)

type flags struct {
	command *cli.Command
	options pipeline.TrainOptions

	devPath, initPath, reportPath string
	lexicons, wordMaps            []namedFile
	showTemplate                  string

	format                         model.Format
	writeTextModel, convert, quiet bool
}

func newFlags(c *cli.Command) *flags {
	f := &flags{command: c, options: pipeline.DefaultTrainOptions()}
	o := &f.options
	// Scripts that call crf_learn pass the model to libcrfpp.
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == "crf_learn" {
		f.format = model.CRFPP
	}

	g := c.AddGroup("Training")
	cli.ParsedVar(g, &o.Trainer.Algorithm, "algorithm", "a", model.ParseAlgorithm, "train by `NAME`: CRF-L2 (default), CRF-L1, SPARSE, SGD, MIRA, AP, PA, AROW, HMM, NB, MAXENT or MEMM")
	cli.ParsedVar(g, &o.Costs, "cost", "c", parseCosts, "fit the data more closely as `C` grows (default 1)")
	g.FloatVar(&o.Trainer.L1, "l1", "", cli.ParseNonNegative, "add `X` times the L1 norm to CRF-L2's penalty")
	g.IntVarMin(&o.Trainer.MinFreq, "freq", "f", 0, "keep features that occur at least `N` times")
	g.StringVar(&o.Trainer.LabelSeparator, "label-separator", "", "share weights among labels' parts, split at `SEP`; implies -a SPARSE")
	cli.ParsedVar(g, &o.Trainer.Pairs.ObservedUnigrams, "pairs", "", pipeline.ParsePairs, "give weights to a `SET` of feature-label pairs: all, or observed (the default for crfsuite)")
	cli.ParsedVar(g, &o.Trainer.Pairs.ObservedBigrams, "transitions", "", pipeline.ParsePairs, "the same for the `SET` of label pairs")
	g.FloatVar(&o.Trainer.Pairs.MinFreq, "min-pair-freq", "", cli.ParseNonNegative, "keep the pairs that occur at least `X` times")
	cli.ParsedVar(g, &o.TrainScheme, "train-scheme", "", pipeline.ParseTrainScheme, "learn spans in a `SCHEME`: bioes, or none for the data's own; tagging gives the data's")
	g.FloatVar(&o.Trainer.Eta, "eta", "e", cli.ParsePositive, "stop when the objective changes by less than `X`")
	g.IntVarMin(&o.Trainer.MaxPasses, "maxiter", "m", 0, "stop after `N` passes; 0 is no limit; 100 for AP, PA and AROW; 5 for SPARSE")
	g.IntVarMin(&o.Trainer.Shrinking, "shrinking-size", "H", 1, "MIRA skips a sentence after `N` consecutive correct passes")
	cli.ParsedVar(g, &o.Trainer.Perceptron.Slack, "pa-type", "", parseSlack, "PA's variant `N`: 0 has no slack, 1 linear (default) and 2 quadratic")
	g.FloatVar(&o.Trainer.Perceptron.Variance, "variance", "", cli.ParsePositive, "AROW starts each weight with the variance `X` (default 1)")
	g.FloatVar(&o.Trainer.Perceptron.Gamma, "gamma", "", cli.ParsePositive, "AROW takes shorter steps as `X` grows (default 1)")
	g.Uint64Var(&o.Trainer.Seed, "seed", 0, "seed the sentence order of CRF-L2 and the online algorithms with `N`")

	g = c.AddGroup("Tuning (with --dev or --cv, -c may be a list to choose from)")
	g.StringVar(&f.devPath, "dev", "", "score the held-out `FILE` after each pass")
	g.IntVarMin(&o.MaxPassesSinceBest, "patience", "", 1, "stop after `N` passes with no better score, and keep the best")
	g.StringVar(&f.reportPath, "report", "", "write an HTML page about --dev to `FILE`")
	g.IntVarMin(&o.FoldCount, "cv", "", 2, "cross-validate on `K` folds")
	g.BoolVar(&o.TuneBias, "tune-bias", false, "store the bias on O that gives the best F1")
	g.StringVar(&f.initPath, "init", "", "start from the weights of `MODEL`, such as a MODEL.partial")

	g = c.AddGroup("Input")
	cli.ParsedVar(g, &o.Reader.Format, "from", "", corpus.ParseFormat, "read a `FORMAT`: columns (default), segmented, tagged, conllu, jsonl or crfsuite")
	cli.ParsedVar(g, &o.Reader.LabelColumn, "label-column", "", corpus.ParseLabelColumn, "the label is `COLUMN`: an index, or CoNLL-U fields as in upos+feats (default the last, or upos)")
	g.BoolVar(&o.Trainer.PartialLabels, "partial-labels", false, "read the label _ as unknown, and A|B as either")
	cli.ParsedVar(g, &o.Reader.Unit, "unit", "", corpus.ParseUnit, "split the text of jsonl by `UNIT`: word (default) or character")
	g.IntVarMin(&o.Reader.TagCount, "tags", "", 0, "label the characters of segmented or tagged text with `N` tags: 4 or 6")
	g.Func("lexicon", "give templates the word list `NAME=FILE`; may be repeated", newNamedFileParser(&f.lexicons))
	g.Func("word-map", "give templates the word map `NAME=FILE`, such as clusters; may be repeated", newNamedFileParser(&f.wordMaps))
	cli.ParsedVar(g, &o.Reader.Encoding, "encoding", "", corpus.ParseEncoding, "decode all text from `NAME`, such as gbk")
	g.StringVar(&f.showTemplate, "show", "", "print a built-in `TEMPLATE`: builtin:cws, pos, morph, ner, ner-document or ner-char")

	g = c.AddGroup("Output")
	cli.ParsedVar(g, &f.format, "format", "", modelio.ParseFormat, "write a `FORMAT`: native, crfpp, text or crfsuite (default "+f.format.String()+")")
	g.BoolVarP(&f.writeTextModel, "textmodel", "t", false, "also write CRF++'s text model, as MODEL.txt")
	g.BoolVarP(&f.convert, "convert", "C", false, "convert a model, or average several")

	g = c.AddGroup("Running")
	g.IntVarMin(&o.Trainer.Threads, "thread", "p", 0, "use `N` threads (default all cores)")
	cli.ParsedVar(g, &o.Trainer.Memory, "memory", "", parseSize, "refuse a job that needs more than `SIZE` (default all available)")
	g.BoolVarP(&f.quiet, "quiet", "q", false, "print only errors")
	return f
}

func parseCosts(list string) ([]float64, error) {
	var costs []float64
	for text := range strings.SplitSeq(list, ",") {
		cost, err := cli.ParsePositive(text)
		if err != nil {
			return nil, err
		}
		costs = append(costs, cost)
	}
	return costs, nil
}

func parseSlack(text string) (train.Slack, error) {
	slack, found := map[string]train.Slack{"0": train.NoSlack, "1": train.LinearSlack, "2": train.QuadraticSlack}[text]
	if !found {
		return 0, errors.New("expected 0, 1 or 2")
	}
	return slack, nil
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 {
		return 0, errors.New("expected a size such as 8GiB")
	}
	return int64(size), nil
}

// completeOptions sets the options that follow from the parsed flags.
func (f *flags) completeOptions() {
	f.options.IsSet = map[option.ID]bool{
		option.Algorithm:      f.command.IsFlagSet("algorithm"),
		option.LabelSeparator: f.command.IsFlagSet("label-separator"),
		option.MinFreq:        f.command.IsFlagSet("freq"),
		option.Tags:           f.command.IsFlagSet("tags"),
		option.InputFormat:    f.command.IsFlagSet("from"),
		option.Unit:           f.command.IsFlagSet("unit"),
		option.MaxPasses:      f.command.IsFlagSet("maxiter"),
		option.Pairs:          f.command.IsFlagSet("pairs"),
		option.Transitions:    f.command.IsFlagSet("transitions"),
		option.PartialLabels:  f.command.IsFlagSet("partial-labels"),
		option.Cost:           f.command.IsFlagSet("cost"),
		option.Eta:            f.command.IsFlagSet("eta"),
		option.TrainScheme:    f.command.IsFlagSet("train-scheme"),
		option.Variance:       f.command.IsFlagSet("variance"),
		option.Gamma:          f.command.IsFlagSet("gamma"),
		option.Dev:            f.devPath != "",
		option.Init:           f.initPath != "",
		option.Report:         f.reportPath != "",
	}
}

type namedFile struct{ name, path string }

// newNamedFileParser returns a flag function that appends NAME=FILE to files.
func newNamedFileParser(files *[]namedFile) func(string) error {
	return func(text string) error {
		name, path, _ := strings.Cut(text, "=")
		if name == "" || path == "" {
			return errors.New("expected NAME=FILE")
		}
		*files = append(*files, namedFile{name, path})
		return nil
	}
}

// listInputs appends the --lexicon, --word-map and --dev paths to paths. It omits the --init model, which may be retrained in place.
func (f *flags) listInputs(paths ...string) []string {
	for _, list := range slices.Concat(f.lexicons, f.wordMaps) {
		paths = append(paths, list.path)
	}
	return append(paths, f.devPath)
}

// validateTraining checks the arguments and flag combinations, without reading any file.
func (f *flags) validateTraining(args []string) error {
	readsAttributes := f.options.Reader.Format == corpus.CRFsuite
	switch {
	case readsAttributes && len(args) != 2:
		return cli.Usagef("--from crfsuite takes no template: expected the 2 arguments TRAIN MODEL, but got %d", len(args))
	case !readsAttributes && len(args) != 3:
		return cli.Usagef("expected the 3 arguments TEMPLATE TRAIN MODEL, but got %d", len(args))
	case len(slices.DeleteFunc(f.listInputs(slices.Clone(args[:len(args)-1])...), func(path string) bool { return path != stdinPath })) > 1:
		return cli.Usagef("only one file can come from standard input")
	}
	return f.options.Validate()
}

func (f *flags) validateConversion(args []string) error {
	if len(args) < 2 {
		return cli.Usagef("-C expects the arguments IN OUT, or several models to average before OUT")
	}
	for _, name := range f.command.ListSetFlags() {
		if !slices.Contains([]string{"convert", "format", "textmodel", "encoding", "thread", "quiet"}, name) {
			return cli.Usagef("--%s is a training flag, and is not supported with -C", name)
		}
	}
	return nil
}
