// Crflearn trains a model, or converts one. It takes the flags, templates and
// corpora of CRF++'s crf_learn.
package main

import (
	"os"

	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/pipeline"
)

func main() {
	c := &cli.Command{
		Name:             "crflearn",
		Summary:          "train a model that labels sequences",
		VersionShorthand: "v",
		Usage:            []string{"[flags] TEMPLATE TRAIN MODEL", "--from crfsuite [flags] TRAIN MODEL", "-C [--format FORMAT] IN [IN...] OUT"},
		Examples: []string{
			"crflearn -f 3 -c 4 template train.txt model",
			"crflearn --from segmented builtin:cws words.txt model",
			"crflearn --from conllu --label-column upos+feats builtin:morph train.conllu model",
			"crflearn -c 0.5,2,8 --dev dev.txt --report report.html template train.txt model",
			"crflearn -C --format crfpp model model.crfpp",
		},
	}
	f := newFlags(c)
	// Training allocates a few large pointer-free arrays, so frequent garbage collection is cheap.
	cli.SetInitialGCThreshold(16, 15)
	c.Main(func(args []string) error { return runAsRank(f, func() error { return dispatch(f, args) }) })
}

func dispatch(f *flags, args []string) error {
	if err := f.validateCluster(args); err != nil {
		return err
	}
	switch {
	case f.command.IsFlagSet("show"):
		return printBuiltinTemplate(f, args)
	case f.convert:
		return convertModels(f, args)
	}
	return trainModel(f, args)
}

func printBuiltinTemplate(f *flags, args []string) error {
	if len(args) > 0 {
		return cli.Usagef("--show prints a template and takes no files")
	}
	t, err := builtin.Find(f.showTemplate)
	if err != nil {
		return cli.Usagef("%v", err)
	}
	lists, err := f.readLists(func(string) (bool, error) { return t.ForCharacters, nil })
	if err != nil {
		return err
	}
	text, err := pipeline.FormatBuiltin(t, cli.FormatFlag, lists)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(text)
	return err
}
