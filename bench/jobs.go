package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/corpus"
)

// A job is a corpus, a template and crflearn's flags.
type job struct {
	name, train, test string
	template          string // a path, a built-in name, or noTemplate
	flags             []string
	passes            int            // CRF++'s recorded pass count, or 0 if unknown
	synthetic         *syntheticSpec // nil for a real corpus

	dataDirectory   string             // in which converter runs
	converter       []string           // a command that prints the data for a file; may be empty
	labelColumn     corpus.LabelColumn // if not zero, the files are CoNLL-U
	isMorphological bool               // the tokens are words, and each label is a part of speech and features, joined by "|"
	crfsuiteFlags   []string

	// The parsed flags, for the peers that have other flag names.
	algorithm          string
	cost, l1, eta      float64
	minFreq, maxPasses int
	pairs, transitions string
}

// noTemplate is the template of a job whose files are attribute lists.
const noTemplate = "-"

func (j *job) String() string { return j.name }

func (j *job) hasAttributes() bool { return j.template == noTemplate }

func (j *job) hasTemplateFile() bool {
	return !j.hasAttributes() && !strings.HasPrefix(j.template, builtin.Prefix)
}

func (j *job) getFormat() corpus.Format {
	if j.hasAttributes() {
		return corpus.CRFsuite
	}
	return corpus.Columns
}

func (j *job) setFlags(flags string) error {
	j.flags = strings.Fields(flags)
	set := pflag.NewFlagSet(j.name, pflag.ContinueOnError)
	set.StringVarP(&j.algorithm, "algorithm", "a", "CRF-L2", "")
	set.Float64VarP(&j.cost, "cost", "c", 1, "")
	set.Float64VarP(&j.eta, "eta", "e", 1e-4, "")
	set.IntVarP(&j.minFreq, "freq", "f", 1, "")
	if j.hasAttributes() {
		set.Float64Var(&j.l1, "l1", 0, "")
		set.IntVarP(&j.maxPasses, "maxiter", "m", 0, "")
		set.StringVar(&j.pairs, "pairs", "observed", "")
		set.StringVar(&j.transitions, "transitions", "observed", "")
	}
	if err := set.Parse(j.flags); err != nil {
		return fmt.Errorf("%w; a job may set -a, -c, -e and -f, and one of attribute lists also -m, --l1, --pairs and --transitions", err)
	}
	j.algorithm = strings.ToUpper(j.algorithm)
	if j.algorithm == "CRF" {
		j.algorithm = "CRF-L2"
	}
	return nil
}

// getPenalties returns the coefficients of the penalty l1·|w|₁ + l2·|w|²/2. ok is false if the algorithm has none.
func (j *job) getPenalties() (l1, l2 float64, ok bool) {
	switch j.algorithm {
	case "CRF-L1":
		return 1 / j.cost, 0, true
	case "CRF-L2":
		return j.l1, 1 / j.cost, true
	}
	return 0, 0, false
}

// loadJobs returns the selected jobs, from the job files and the synthetic specifications.
func (b *bench) loadJobs(files, selectedNames []string) ([]*job, error) {
	var all []*job
	for _, file := range files {
		jobs, err := readJobs(file, cmp.Or(b.dataDirectory, filepath.Dir(file)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, jobs...)
	}
	for _, s := range syntheticSpecs {
		all = append(all, &job{name: s.name, synthetic: s, template: b.getWorkPath(s.name, "template"), train: b.getWorkPath(s.name, "train"), test: b.getWorkPath(s.name, "test")})
	}
	for name, specs := range map[string][]*syntheticSpec{"shapes": shapeSpecs, "growth": growthSpecs} {
		if i := slices.Index(selectedNames, name); i >= 0 {
			selectedNames = slices.Replace(selectedNames, i, i+1, listNames(specs)...)
		}
	}
	jobs, err := selectByName(all, selectedNames)
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if j.synthetic != nil {
			err = j.synthetic.generate(j)
		} else {
			err = b.convertJobFiles(j)
		}
		if err != nil {
			return nil, err
		}
	}
	return jobs, nil
}

// readJobs reads a tab-separated table whose first row names the columns. Its paths are relative to dataDirectory.
func readJobs(path, dataDirectory string) ([]*job, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table := csv.NewReader(file)
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"job", "template", "train", "test"} {
		if len(rows) == 0 || !slices.Contains(rows[0], name) {
			return nil, fmt.Errorf("the first row must name a column %q, between tabs", name)
		}
	}
	var jobs []*job
	for _, row := range rows[1:] {
		getCell := func(name string) string {
			if i := slices.Index(rows[0], name); i >= 0 {
				return strings.TrimSpace(row[i])
			}
			return ""
		}
		resolvePath := func(name string) string {
			if filepath.IsAbs(getCell(name)) {
				return getCell(name)
			}
			return filepath.Join(dataDirectory, getCell(name))
		}
		j := &job{
			name: getCell("job"), template: getCell("template"), train: resolvePath("train"), test: resolvePath("test"),
			dataDirectory: dataDirectory, converter: strings.Fields(getCell("converter")), crfsuiteFlags: strings.Fields(getCell("crfsuite")),
		}
		if j.hasTemplateFile() {
			j.template = resolvePath("template")
		}
		if j.labelColumn, err = corpus.ParseLabelColumn(getCell("label")); err != nil {
			return nil, fmt.Errorf("job %s: %w", j.name, err)
		}
		j.isMorphological = j.labelColumn.String() == "upos+feats"
		j.passes, _ = strconv.Atoi(getCell("passes")) // anything else means unknown
		if err := j.setFlags(getCell("flags")); err != nil {
			return nil, fmt.Errorf("job %s: %w", j.name, err)
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}
