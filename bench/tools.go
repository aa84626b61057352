package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A tool is a CRF toolkit and its command lines.
type tool struct {
	name            string
	trainer, tagger string
	supports        func(*job) bool
	// train returns the trainer's arguments, or nil if the tool lacks the job's
	// algorithm. If passes is not 0, training stops after that many.
	train        func(j *job, data, model string, passes int) []string
	tag          []string                   // the tagger's arguments before the model and the input
	formatInput  func(path string) []string // the tagger's arguments for its input; nil is the path alone
	extractLabel func(row string) string    // returns the label in a line of the tagger's output, or ""
	passPattern  *regexp.Regexp             // matches one line of the log for each pass, and in it the objective
}

func (t *tool) String() string { return t.name }

var (
	objectiveField = regexp.MustCompile(` obj=(\S+)`)
	cores          = strconv.Itoa(runtime.GOMAXPROCS(0))

	crfkit = &tool{
		name: "crfkit", trainer: "crflearn", tagger: "crftest", supports: func(*job) bool { return true },
		train: buildCRFPPArguments, tag: []string{"-m"}, extractLabel: extractLastField, passPattern: objectiveField,
	}
	crfpp = &tool{
		name: "CRF++", trainer: "crf_learn", tagger: "crf_test", supports: (*job).hasTemplateFile,
		train: buildCRFPPArguments, tag: []string{"-m"}, extractLabel: extractLastField, passPattern: objectiveField,
	}
	wapiti = &tool{
		name: "Wapiti", trainer: "wapiti", tagger: "wapiti", supports: (*job).hasTemplateFile,
		train: buildWapitiArguments, tag: []string{"label", "-m"}, extractLabel: extractLastField, passPattern: objectiveField,
	}
	crfsuite = &tool{
		name: "CRFsuite", trainer: "crfsuite", tagger: "crfsuite", supports: func(j *job) bool { return j.hasTemplateFile() || j.hasAttributes() },
		train: buildCRFsuiteArguments, tag: []string{"tag", "-m"}, extractLabel: extractLastField, passPattern: regexp.MustCompile(`^Loss: (\S+)`),
	}

	tools = []*tool{crfkit, crfpp, wapiti, crfsuite, marmot}
)

func buildCRFPPArguments(j *job, data, model string, passes int) []string {
	args := append([]string{"-p", cores}, j.flags...)
	if passes > 0 {
		args = append(args, "-m", strconv.Itoa(passes))
	}
	if j.hasAttributes() {
		return append(args, "--from", "crfsuite", data, model)
	}
	return append(args, j.template, data, model)
}

// CRF++ stops after three relative changes in a row under eta. The nearest
// rule that Wapiti and CRFsuite have is a change under 3·eta across three passes.
const stopPasses = 3

func buildWapitiArguments(j *job, data, model string, passes int) []string {
	l1, l2, ok := j.getPenalties()
	if !ok {
		return nil
	}
	flags := fmt.Sprintf("train --nthread %s --rho1 %g --rho2 %g --stopwin 0 --objwin %d --stopeps %g --maxiter %d",
		cores, l1, l2, stopPasses+1, stopPasses*j.eta, passes)
	return append(strings.Fields(flags), "--pattern", j.template, data, model)
}

func buildCRFsuiteArguments(j *job, data, model string, passes int) []string {
	var flags string
	l1, l2, hasPenalty := j.getPenalties()
	switch {
	case hasPenalty:
		flags = fmt.Sprintf("learn -p c1=%g -p c2=%g", l1, l2/2)
	case slices.Contains([]string{"AP", "PA", "AROW"}, j.algorithm):
		flags = "learn -a " + strings.ToLower(j.algorithm)
	default:
		return nil
	}
	if j.hasTemplateFile() { // attribute lists are CRFsuite's own jobs, and keep its defaults
		flags += fmt.Sprintf(" -p feature.minfreq=%d", j.minFreq)
		if hasPenalty {
			flags += fmt.Sprintf(" -p period=%d -p delta=%g", stopPasses, stopPasses*j.eta)
		}
	}
	if j.pairs == "all" {
		flags += " -p feature.possible_states=1"
	}
	if j.transitions == "all" {
		flags += " -p feature.possible_transitions=1"
	}
	args := append(strings.Fields(flags), j.crfsuiteFlags...)
	if passes = cmp.Or(passes, j.maxPasses); passes > 0 {
		args = append(args, "-p", fmt.Sprint("max_iterations=", passes))
	}
	return append(args, "-m", model, data)
}

// findTools enables the selected tools that are installed.
func (b *bench) findTools(selectedNames []string) error {
	selected, err := selectByName(tools, selectedNames)
	if err != nil {
		return err
	}
	for _, t := range selected {
		if _, err := exec.LookPath(b.getProgramPath(t, t.trainer)); err != nil {
			if t == crfkit || len(selectedNames) > 0 {
				return err
			}
			fmt.Printf("%s is not on PATH, so it is left out.\n", t.name)
			continue
		}
		if t == crfpp && isCrfkit(t.trainer) {
			fmt.Println("crf_learn on PATH is crfkit's, so CRF++ is left out.")
			continue
		}
		b.tools = append(b.tools, t)
	}
	return nil
}

func isCrfkit(program string) bool {
	version, _ := exec.Command(program, "--version").Output() // CRF++ fails after printing it
	return strings.Contains(string(version), "crfkit")
}

func (b *bench) isToolEnabled(t *tool, j *job) bool {
	return slices.Contains(b.tools, t) && t.supports(j)
}

func (b *bench) getProgramPath(t *tool, name string) string {
	if t == crfkit {
		return b.binDirectory + string(filepath.Separator) + name
	}
	return name
}

// A configuration is a tool with the flags and environment of one table row.
type configuration struct {
	*tool
	setting    string
	flags, env []string
	rawText    bool // it tags lines of text, not columns
}

// withFlags returns the configuration of t with extra flags.
func (t *tool) withFlags(flags ...string) configuration {
	return configuration{tool: t, setting: strings.Join(flags, " "), flags: flags}
}

// kernelSets are crfkit with the wider x86 kernels disabled.
var kernelSets = []configuration{
	{tool: crfkit, setting: "without AVX-512", env: []string{"GODEBUG=cpu.avx512f=off"}},
	{tool: crfkit, setting: "in plain Go", env: []string{"GODEBUG=cpu.avx512f=off,cpu.avx2=off"}},
}
