// Bench times crfkit beside CRF++, Wapiti, CRFsuite and MarMoT, as whole processes.
// docs/benchmark.md describes the suites and what makes them fair.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crfkit/internal/cli"
)

// A bench holds the settings and state of one benchmark run.
type bench struct {
	binDirectory, workDirectory, outputDirectory string
	dataDirectory                                string // for the paths in the jobs file; "" is that file's directory
	quick                                        bool
	timeouts                                     map[string]time.Duration // for a peer's training, by tool name
	megabytes                                    float64                  // of text to tag
	tagSeconds                                   float64                  // target duration of a peer's tagging sample
	copies                                       int                      // of a corpus, in the scale suite

	tools   []*tool         // selected and installed
	trained map[string]bool // crfkit's models made in this run, by path
	results *results
}

// quickTimeout is the default timeout for a peer's training in quick mode.
const quickTimeout = 10 * time.Second

func main() {
	b := &bench{megabytes: 50, tagSeconds: 3, copies: 10, timeouts: map[string]time.Duration{}, trained: map[string]bool{}}
	c := &cli.Command{
		Name:    "bench",
		Summary: "time crfkit beside the peers that are on PATH",
		Usage:   []string{"[flags] [JOBS.tsv]"},
		Examples: []string{
			"bench --quick --suites train,tag --jobs msr corpora/jobs.tsv",
			"bench --limit wapiti=60s --jobs shapes",
			"bench --suites none",
		},
	}
	var suiteNames, jobNames, toolNames []string
	selectionFlags := c.AddGroup("What to run (lists with commas; the default is everything)")
	selectionFlags.StringSliceVar(&suiteNames, "suites", nil, "`NAMES` from "+strings.Join(listNames(suites), ", ")+"; none only redraws")
	selectionFlags.StringSliceVar(&jobNames, "jobs", nil, "`NAMES` from the jobs file or "+strings.Join(listNames(syntheticSpecs), ", ")+"; shapes and growth are groups of those")
	selectionFlags.StringSliceVar(&toolNames, "tools", nil, "`NAMES` from "+strings.Join(listNames(tools), ", "))
	durationFlags := c.AddGroup("Duration")
	durationFlags.BoolVar(&b.quick, "quick", false, "scale a few of CRF++'s passes to the recorded count, and stop other training at "+quickTimeout.String())
	durationFlags.Func("limit", "stop a peer's training after `[TOOL=]TIME`; may be repeated", b.setTimeout)
	durationFlags.FloatVar(&b.megabytes, "megabytes", "", cli.ParsePositive, "tag `N` MB of text")
	durationFlags.FloatVar(&b.tagSeconds, "tag-seconds", "", cli.ParsePositive, "time a peer on as much of it as takes `N` seconds")
	durationFlags.IntVarMin(&b.copies, "copies", "", 1, "make the scale suite's corpus `N` times as large")
	directoryFlags := c.AddGroup("Directories")
	directoryFlags.StringVar(&b.binDirectory, "bin", "bin", "`DIR` with crflearn and crftest")
	directoryFlags.StringVar(&b.dataDirectory, "data", "", "`DIR` that the jobs file's paths are relative to (default its own)")
	directoryFlags.StringVar(&b.workDirectory, "work", "bin/bench-work", "`DIR` for models and inputs")
	directoryFlags.StringVar(&b.outputDirectory, "out", "bin/bench-results", "`DIR` for results, which add to those already there")
	c.Main(func(args []string) error { return b.run(args, suiteNames, jobNames, toolNames) })
}

func (b *bench) setTimeout(text string) error {
	selected := tools
	if name, rest, named := strings.Cut(text, "="); named {
		var err error
		if selected, err = selectByName(tools, []string{name}); err != nil {
			return err
		}
		text = rest
	}
	timeout, err := time.ParseDuration(text)
	for _, t := range selected {
		b.timeouts[t.name] = timeout
	}
	return err
}

func (b *bench) run(args, suiteNames, jobNames, toolNames []string) (err error) {
	if len(args) > 1 {
		return cli.Usagef("expected at most one jobs file")
	}
	if b.results, err = openResults(b.outputDirectory); err != nil {
		return err
	}
	if slices.Equal(suiteNames, []string{"none"}) {
		return b.results.saveWithChart()
	}
	selected, err := selectByName(suites, suiteNames)
	if err != nil {
		return err
	}
	if err := b.findTools(toolNames); err != nil {
		return err
	}
	if err := os.MkdirAll(b.workDirectory, 0o777); err != nil {
		return err
	}
	jobs, err := b.loadJobs(args, jobNames)
	if err != nil {
		return err
	}
	for _, s := range selected {
		for _, j := range jobs {
			if !s.supportsEveryJob && !j.hasTemplateFile() {
				continue
			}
			if err := s.run(b, j); err != nil {
				return fmt.Errorf("%s, %s: %w", s.name, j.name, err)
			}
		}
	}
	fmt.Println("The table and the chart are in", b.outputDirectory)
	return b.results.saveWithChart()
}

// getWorkPath returns the path in the work directory whose name is parts joined by dots.
func (b *bench) getWorkPath(parts ...string) string {
	return filepath.Join(b.workDirectory, strings.Join(parts, "."))
}

// A suite measures one kind of work on a job.
type suite struct {
	name string
	run  func(*bench, *job) error
	// supportsEveryJob is false for a suite that needs a template file.
	supportsEveryJob bool
}

func (s suite) String() string { return s.name }

var suites = []suite{
	{name: "train", run: (*bench).runTrainSuite, supportsEveryJob: true},
	{name: "tag", run: (*bench).runTagSuite, supportsEveryJob: true},
	{name: "probabilities", run: (*bench).runProbabilitySuite},
	{name: "start", run: (*bench).runStartupSuite, supportsEveryJob: true},
	{name: "pipe", run: (*bench).runPipeSuite},
	{name: "tiers", run: (*bench).runKernelSetSuite, supportsEveryJob: true},
	{name: "threads", run: (*bench).runThreadSuite, supportsEveryJob: true},
	{name: "sgd", run: (*bench).runSGDSuite},
	{name: "segment", run: (*bench).runSegmentSuite},
	{name: "features", run: (*bench).runFeatureSuite},
	{name: "builtin", run: (*bench).runBuiltinSuite},
	{name: "family", run: (*bench).runAlgorithmSuite},
	{name: "search", run: (*bench).runSearchSuite},
	{name: "init", run: (*bench).runInitSuite},
	{name: "package", run: (*bench).runPackageSuite},
	{name: "scale", run: (*bench).runScaleSuite},
}

func listNames[T fmt.Stringer](items []T) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = item.String()
	}
	return list
}

// selectByName returns the items with selectedNames, in that order, or all items if selectedNames is empty.
func selectByName[T fmt.Stringer](items []T, selectedNames []string) ([]T, error) {
	if len(selectedNames) == 0 {
		return items, nil
	}
	known := listNames(items)
	var selected []T
	for _, name := range selectedNames {
		i := slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, name) })
		if i < 0 {
			return nil, cli.Usagef("%q is not one of %s", name, strings.Join(known, ", "))
		}
		selected = append(selected, items[i])
	}
	return selected, nil
}
