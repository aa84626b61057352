package cmd_test

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/eval"
)

// The small corpus in the repository.
const (
	sampleTemplate = "../testdata/msr/template"
	sampleTrain    = "../testdata/msr/train.txt"
	sampleTest     = "../testdata/msr/test.txt"
)

// writeTemp returns the path of a new file with the content.
func writeTemp(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// getCorpusPath returns a path inside the directory of real corpora, or skips the test.
func getCorpusPath(t *testing.T, path ...string) string {
	t.Helper()
	dir := os.Getenv("CRFKIT_CORPORA")
	if dir == "" {
		t.Skip("CRFKIT_CORPORA is not set")
	}
	return filepath.Join(dir, filepath.Join(path...))
}

// runCommand runs crflearn or crftest, requires exit status 0 and an empty stderr, and returns stdout.
func runCommand(t *testing.T, command string, args ...string) string {
	t.Helper()
	buildCommands(t)
	var stderr bytes.Buffer
	cmd := exec.Command(filepath.Join(binDir, command), args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("%s %s: %v\n%s", command, args, err, &stderr)
	}
	return string(out)
}

// A job is a row of jobs.tsv, by column name: a corpus, flags, and the results of CRF++ 0.59.
type job map[string]string

func readJobs(t *testing.T) []job {
	lines := strings.Split(strings.TrimSpace(readFile(t, getCorpusPath(t, "jobs.tsv"))), "\n")
	var jobs []job
	for _, line := range lines[1:] {
		j := job{}
		for i, name := range strings.Split(lines[0], "\t") {
			j[name] = strings.Split(line, "\t")[i]
		}
		jobs = append(jobs, j)
	}
	return jobs
}

// train returns the path of the job's model, and the log.
func (j job) train(t *testing.T, flags ...string) (model, log string) {
	model = filepath.Join(t.TempDir(), "model")
	args := slices.Concat(strings.Fields(j["flags"]), flags, []string{getCorpusPath(t, j["template"]), getCorpusPath(t, j["train"]), model})
	return model, runCommand(t, "crflearn", args...)
}

// parseLoggedNumber returns the last number that follows prefix in a log.
func parseLoggedNumber(t *testing.T, log, prefix string) float64 {
	t.Helper()
	matches := regexp.MustCompile(prefix+` *([\d.]+)`).FindAllStringSubmatch(log, -1)
	if matches == nil {
		t.Fatalf("no %q in\n%s", prefix, log)
	}
	return parseFloat(t, matches[len(matches)-1][1])
}

// checkObjective recomputes the objective from the text model, compares it with the last logged value, and returns it.
func checkObjective(t *testing.T, textModel, train, log string, l1, l2 float64) float64 {
	t.Helper()
	objective := readTextModel(t, textModel).computeObjective(readFile(t, train), l1, l2)
	if last := parseLoggedNumber(t, log, "obj="); math.Abs(objective/last-1) > 1e-4 {
		t.Errorf("the saved model's objective is %.5f, but the log ends with %.5f", objective, last)
	}
	return objective
}

// evaluateModel returns a model's accuracy and span F1 on a labelled file.
func evaluateModel(t *testing.T, model, test string) (accuracy, f1 float64) {
	scorer := eval.NewScorer(nil, nil)
	// The recorded F1 of the recipes job counts runs of OTHER as spans, as conlleval does.
	tagged := strings.ReplaceAll(runCommand(t, "crftest", "-m", model, test), "\tOTHER", "\tI-OTHER")
	for _, rows := range splitSentences(tagged) {
		var gold, predicted []int32
		for _, row := range rows {
			gold = append(gold, scorer.InternLabel([]byte(row[len(row)-2])))
			predicted = append(predicted, scorer.InternLabel([]byte(row[len(row)-1])))
		}
		scorer.AddSentence(gold, predicted)
	}
	report := scorer.Report()
	return report.Tokens.Percent, report.SelectionMetric()
}

// checkScores checks that the model's test scores are at most margin below CRF++'s.
func (j job) checkScores(t *testing.T, model string, margin float64) {
	t.Helper()
	accuracy, f1 := evaluateModel(t, model, getCorpusPath(t, j["test"]))
	t.Logf("accuracy %.2f, F1 %.2f; CRF++ has %s and %s", accuracy, f1, j["accuracy"], j["f1"])
	if accuracy < parseFloat(t, j["accuracy"])-margin || j["f1"] != "-" && f1 < parseFloat(t, j["f1"])-margin {
		t.Errorf("the scores are more than %g below CRF++'s", margin)
	}
}

func TestJobsMatchCRFPP(t *testing.T) {
	for _, j := range readJobs(t) {
		t.Run(j["job"], func(t *testing.T) {
			model, log := j.train(t, "-t")
			if got := parseLoggedNumber(t, log, "Number of features:"); got != parseFloat(t, j["features"]) {
				t.Errorf("%.0f features, expected %s", got, j["features"])
			}
			if strings.Contains(j["flags"], "MIRA") {
				j.checkScores(t, model, 0.2)
				return
			}
			j.checkScores(t, model, 0.1)

			l1, l2 := 0.0, 1/parseLoggedNumber(t, "-c 1 "+j["flags"], "-c")
			if strings.Contains(j["flags"], "CRF-L1") {
				l1, l2 = l2, l1
			}
			objective := checkObjective(t, model+".txt", getCorpusPath(t, j["train"]), log, l1, l2)
			t.Logf("objective %.5f; CRF++ has %s", objective, j["objective"])
			if objective > parseFloat(t, j["objective"])*1.0001 {
				t.Error("the objective is above CRF++'s")
			}

			sizeRatio := map[string]float64{"msr": 5, "chunk": 8}[j["job"]]
			if size := float64(len(readFile(t, model))); size*sizeRatio > parseFloat(t, j["model_bytes"]) {
				t.Errorf("the model has %.0f bytes, which is not %g times less than CRF++'s %s", size, sizeRatio, j["model_bytes"])
			}
		})
	}
}

func TestSGDScoresWithinToleranceOfCRFPP(t *testing.T) {
	for _, j := range readJobs(t) {
		if j["job"] == "msr" || j["job"] == "chunk" {
			t.Run(j["job"], func(t *testing.T) {
				model, _ := j.train(t, "-a", "SGD")
				j.checkScores(t, model, 0.15)
			})
		}
	}
}

var algorithms = []string{"CRF-L2", "CRF-L1", "MIRA", "SGD"}

func TestModelIndependentOfThreadCount(t *testing.T) {
	for _, j := range []job{
		{"template": "msr/template", "train": "msr/msr4000.train", "flags": "-f 2 -m 8"},
		{"template": "conll2000/edges.template", "train": "conll2000/train2000.txt", "flags": "-f 2 -m 4"},
	} {
		for _, algorithm := range algorithms {
			t.Run(j["template"]+"/"+algorithm, func(t *testing.T) {
				expected, _ := j.train(t, "-a", algorithm, "-p1")
				for _, threads := range []string{"-p2", "-p7"} {
					if got, _ := j.train(t, "-a", algorithm, threads); readFile(t, got) != readFile(t, expected) {
						t.Errorf("%s and -p1 give different models", threads)
					}
				}
			})
		}
	}
}

// forEachExample runs a test on the examples that ship with CRF++.
func forEachExample(t *testing.T, test func(t *testing.T, j job)) {
	for _, name := range []string{"JapaneseNE", "basenp", "chunking", "seg"} {
		dir := "crfpp-examples/" + name
		t.Run(name, func(t *testing.T) {
			test(t, job{"template": dir + "/template", "train": dir + "/train.data", "test": dir + "/test.data"})
		})
	}
}

func TestCRFPPExamples(t *testing.T) {
	forEachExample(t, func(t *testing.T, j job) {
		test := getCorpusPath(t, j["test"])
		counts, tokens := map[string]int{}, 0
		for _, row := range slices.Concat(splitSentences(readFile(t, test))...) {
			counts[row[len(row)-1]]++
			tokens++
		}
		for _, algorithm := range algorithms {
			model, _ := j.train(t, "-a", algorithm)
			accuracy, _ := evaluateModel(t, model, test)
			for label, count := range counts {
				if accuracy <= 100*float64(count)/float64(tokens) {
					t.Errorf("%s has accuracy %.2f, which is no better than always predicting %s", algorithm, accuracy, label)
				}
			}
		}
	})
}

// runCRFPP runs one of the real CRF++'s programs, or skips the test.
func runCRFPP(t *testing.T, program string, args ...string) string {
	t.Helper()
	version, _ := exec.Command(program, "--version").Output() // its exit status is always nonzero
	if !bytes.HasPrefix(version, []byte("CRF++")) {
		t.Skipf("CRF++'s %s is not on PATH", program)
	}
	out, err := exec.Command(program, args...).Output()
	if err != nil {
		t.Fatalf("%s %s: %v", program, args, err)
	}
	return string(out)
}

func TestCRFPPReadsExportedModels(t *testing.T) {
	check := func(t *testing.T, j job) {
		test := getCorpusPath(t, j["test"])
		binary, _ := j.train(t, "--format", "crfpp", "-t")
		expected := runCommand(t, "crftest", "-m", binary, test)
		if runCRFPP(t, "crf_test", "-m", binary, test) != expected {
			t.Error("crf_test tags differently with our binary model")
		}
		runCRFPP(t, "crf_learn", "-C", binary+".txt", binary+".converted")
		if runCRFPP(t, "crf_test", "-m", binary+".converted", test) != expected {
			t.Error("crf_test tags differently with its conversion of our text model")
		}
	}
	forEachExample(t, check)
	t.Run("edges", func(t *testing.T) {
		check(t, job{"template": "conll2000/edges.template", "train": "crfpp-examples/chunking/train.data", "test": "crfpp-examples/chunking/test.data", "flags": "-a CRF-L1"})
	})
}

// TestLoggedObjectiveMatchesSavedModel needs no external corpus.
func TestLoggedObjectiveMatchesSavedModel(t *testing.T) {
	for flags, penalties := range map[string][2]float64{
		"-c 4":           {0, 0.25},
		"-a CRF-L1 -c 2": {0.5, 0},
		"--l1 0.25":      {0.25, 1},
	} {
		t.Run(flags, func(t *testing.T) {
			model := filepath.Join(t.TempDir(), "model")
			log := runCommand(t, "crflearn", append(strings.Fields(flags), "--format", "text", sampleTemplate, sampleTrain, model)...)
			checkObjective(t, model, sampleTrain, log, penalties[0], penalties[1])
		})
	}
}

// The pass count is 24, and varies by a few with the processor's rounding.
func TestInitAfterAddingSentencesSavesPasses(t *testing.T) {
	j := job{"template": "msr/template", "train": "msr/msr.train", "flags": "-f 3 -c 4"}
	all := strings.SplitAfter(readFile(t, getCorpusPath(t, j["train"])), "\n\n")
	earlier := filepath.Join(t.TempDir(), "earlier")
	runCommand(t, "crflearn", "-f3", "-c4", getCorpusPath(t, j["template"]), writeTemp(t, strings.Join(all[:len(all)*20/21], "")), earlier)
	_, fresh := j.train(t)
	_, resumed := j.train(t, "--init", earlier)
	if got, expected := strings.Count(resumed, "iter="), strings.Count(fresh, "iter="); got > 26 || got >= expected {
		t.Errorf("%d passes from the earlier model, and %d from zero weights", got, expected)
	}
	if got, expected := parseLoggedNumber(t, resumed, "obj="), parseLoggedNumber(t, fresh, "obj="); math.Abs(got/expected-1) > 5e-4 {
		t.Errorf("the objective is %f from the earlier model, and %f from zero weights", got, expected)
	}
}
