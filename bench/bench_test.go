package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestTableMarksBoundsAndEstimates(t *testing.T) {
	got := formatMarkdown([]result{
		{Task: "Train", Job: "a", Tool: "crfkit", Seconds: 0.5},
		{Task: "Start", Job: "a", Tool: "crfkit", Seconds: 0.004, Peak: memoryUsage{Bytes: 9 << 20, AtMost: true}},
		{Task: "Train", Job: "b", Tool: "crfkit", Setting: "-p1", Seconds: 2},
		{Task: "Train", Job: "a", Tool: "CRF++", Seconds: 100, Kind: estimate},
		{Task: "Train", Job: "a", Tool: "Wapiti", Seconds: 30, Kind: lowerBound},
		{Task: "Train", Job: "a", Tool: "CRFsuite", Note: "unable"},
	})
	const expected = `### Train

| Job | Tool | Time | Speed-up on CRF++ | On Wapiti | Note |
| --- | --- | --- | --- | --- | --- |
| a | crfkit | 500 ms | about 200× | more than 60.0× |  |
| a | CRF++ | about 100 s |  |  |  |
| a | Wapiti | more than 30.0 s |  |  |  |
| a | CRFsuite |  |  |  | unable |
| b | crfkit -p1 | 2.00 s |  |  |  |

### Start

| Job | Tool | Time | Peak memory |
| --- | --- | --- | --- |
| a | crfkit | 4.00 ms | ≤ 9 MiB |

`
	if got != expected {
		t.Errorf("got\n%s\nexpected\n%s", got, expected)
	}
}

func TestResultsMergeWithEarlierRuns(t *testing.T) {
	dir := t.TempDir()
	for _, r := range []result{{Tool: "crfkit", Seconds: 9}, {Tool: "CRF++", Seconds: 50}, {Tool: "crfkit", Seconds: 2}} {
		rs, err := openResults(dir)
		if err != nil {
			t.Fatal(err)
		}
		r.Task, r.Job = trainTask, "a"
		if err := errors.Join(rs.add(r), rs.saveWithChart()); err != nil {
			t.Fatal(err)
		}
	}
	for expected, name := range map[string]string{"| 2.00 s | 25.0× |": "results.md", ">50.0 s<": "results.svg", ">2.00 s<": "results.svg"} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(got), expected) {
			t.Errorf("%s lacks %q:\n%s", name, expected, got)
		}
	}
}

func TestScalingCountsReadingAndSavingOnce(t *testing.T) {
	const s = time.Second
	// 8 s of reading, three passes of 2 s, and 1 s of saving.
	m := measurement{elapsed: 15 * s, passTimes: []time.Duration{10 * s, 12 * s, 14 * s}}
	if got := extrapolateDuration(m, 100); got != 209*s {
		t.Errorf("got %v, expected 209 s", got)
	}
}

func TestSampleTimeExceedsStartupTime(t *testing.T) {
	for _, c := range []struct {
		size             int
		seconds, startup float64
		expected         int
	}{
		{10, 2, 0.01, 0},    // long enough
		{10, 0.5, 0, 40},    // a quarter of the 2 s target
		{10, 8, 9, 160},     // faster than the startup measurement
		{10, 12, 9, 60},     // 3 s of tagging, after 9 s of starting
		{10, 19, 9, 0},      // 10 s of tagging
		{900, 0.5, 0, 1000}, // capped at the total size
		{1000, 0.5, 9, 0},
	} {
		if got := getNextSampleSize(c.size, 1000, c.seconds, c.startup, 2); got != c.expected {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestPeerPenaltiesAreEquivalent(t *testing.T) {
	for flags, expected := range map[string][2]string{
		"-c 4":          {"--rho1 0 --rho2 0.25", "c1=0 -p c2=0.125"},
		"-a crf-l1 -c2": {"--rho1 0.5 --rho2 0", "c1=0.5 -p c2=0"},
	} {
		var j job
		if err := j.setFlags(flags); err != nil {
			t.Fatal(err)
		}
		for i, peer := range []*tool{wapiti, crfsuite} {
			if got := strings.Join(peer.train(&j, "data", "model", 0), " "); !strings.Contains(got, expected[i]+" ") {
				t.Errorf("%s for %q: %s", peer, flags, got)
			}
		}
	}
}

func TestCRFsuiteArgumentsForAttributeJobs(t *testing.T) {
	jobs, err := readJobs("jobs.tsv", "data")
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]string{
		"esp-l2":      "learn -p c1=0 -p c2=1 -m model data",
		"esp-elastic": "learn -p c1=0.1 -p c2=0.1 -p feature.possible_transitions=1 -p max_iterations=100 -m model data",
		"esp-arow":    "learn -a arow -p max_iterations=20 -m model data",
	} {
		selected, err := selectByName(jobs, []string{name})
		if err != nil {
			t.Fatal(err)
		}
		if actual := strings.Join(crfsuite.train(selected[0], "data", "model", 0), " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", name, actual, expected)
		}
	}
}

func TestMarMoTOutputIsScoredOnJoinedLabels(t *testing.T) {
	directory := t.TempDir()
	j, outputPath := &job{test: filepath.Join(directory, "test")}, filepath.Join(directory, "output")
	const firstRows = "1\ta\t_\t_\t_\tDET\t_\t_\n2\tb\t_\t_\t_\tN\t_\tCase=Acc\n\n"
	err := errors.Join(
		os.WriteFile(j.test, []byte("a\tDET\nb\tN|Case=Nom\n\nc\tN|Case=Acc\n"), 0o666),
		os.WriteFile(outputPath, []byte(firstRows+"1\tc\t_\t_\t_\tN\t_\tCase=Acc\n"), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	if report, err := scoreOutput(j, marmot, outputPath); err != nil || report.Tokens.Count != 2 || report.Tokens.Total != 3 {
		t.Errorf("got %+v and the error %v, expected 2 of 3 tokens", report, err)
	}
	if err := os.WriteFile(outputPath, []byte(firstRows), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := scoreOutput(j, marmot, outputPath); err == nil {
		t.Error("output with a missing row was scored")
	}
}
