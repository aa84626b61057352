//go:build mpi

package cmd_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
)

var buildForMPI = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-tags", "mpi", "-o", filepath.Join(binDir, "crflearn-mpi"), "./crflearn").CombinedOutput()
})

// newMPICommand returns the command that runs crflearn-mpi on rankCount local ranks. Each writes its process ID to the
// file dir/RANK.
func newMPICommand(t *testing.T, rankCount int, dir string, args ...string) *exec.Cmd {
	buildCommands(t)
	if out, err := buildForMPI(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	launch := []string{"--oversubscribe", "-n", strconv.Itoa(rankCount), "sh", "-c", `echo $$ >"$0/$OMPI_COMM_WORLD_RANK"; exec "$@"`, dir}
	if os.Geteuid() == 0 {
		launch = slices.Insert(launch, 0, "--allow-run-as-root")
	}
	return exec.CommandContext(t.Context(), "mpirun", slices.Concat(launch, []string{filepath.Join(binDir, "crflearn-mpi"), "-p1"}, args)...)
}

func trainOnRanks(t *testing.T, rankCount int, args ...string) (log string) {
	t.Helper()
	out, err := newMPICommand(t, rankCount, t.TempDir(), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%d ranks: %v\n%s", rankCount, err, out)
	}
	return string(out)
}

// writeMultiRankCorpus writes a corpus large enough to give every rank a shard. Its last sentence, which only one rank
// reads, violates the tag scheme and has a token of two characters.
func writeMultiRankCorpus(t *testing.T, copies int) string {
	return writeTemp(t, strings.Repeat(readFile(t, sampleTrain)+"\n", copies)+"甲 M\n乙丙 B\n")
}

func TestClusterMatchesSingleNode(t *testing.T) {
	train, dir := writeMultiRankCorpus(t, 12), t.TempDir()
	singleNodeModel, clusterModel := filepath.Join(dir, "alone"), filepath.Join(dir, "together")
	// With -f 13 a feature of one sentence is dropped, and others reach the count only over several ranks.
	flags := []string{"-f13", "-e1e-5", "-t", "--dev", sampleTest, sampleTemplate, train}
	expected := runCommand(t, "crflearn", append(flags, singleNodeModel)...)
	for _, rankCount := range []int{1, 2, 4} {
		log := trainOnRanks(t, rankCount, append(flags, clusterModel)...)
		for _, line := range []string{"Number of sentences:", "Number of features:"} {
			if parseLoggedNumber(t, log, line) != parseLoggedNumber(t, expected, line) || strings.Count(log, line) != 1 {
				t.Errorf("%d ranks: %q differs from one machine's in\n%s", rankCount, line, log)
			}
		}
		if got := checkObjective(t, clusterModel+".txt", train, log, 0, 1); math.Abs(got/parseLoggedNumber(t, expected, "obj=")-1) > 1e-4 {
			t.Errorf("%d ranks reach %f, and one machine %f", rankCount, got, parseLoggedNumber(t, expected, "obj="))
		}
		got, expected := readModelInfo(t, clusterModel), readModelInfo(t, singleNodeModel)
		if got.Characters != expected.Characters || !slices.Equal(got.Scheme.Exceptions, expected.Scheme.Exceptions) {
			t.Errorf("%d ranks store %+v, and one machine %+v", rankCount, got, expected)
		}
	}
}

func TestClusterMatchesCRFPP(t *testing.T) {
	for _, j := range readJobs(t) {
		for _, rankCount := range []int{2, 4} {
			if j["job"] != "msr" && j["job"] != "chunk" {
				continue
			}
			t.Run(fmt.Sprint(j["job"], "/", rankCount), func(t *testing.T) {
				args := append(strings.Fields(j["flags"]), getCorpusPath(t, j["template"]), getCorpusPath(t, j["train"]), os.DevNull)
				log := trainOnRanks(t, rankCount, args...)
				features, objective := parseLoggedNumber(t, log, "Number of features:"), parseLoggedNumber(t, log, "obj=")
				if features != parseFloat(t, j["features"]) || objective > parseFloat(t, j["objective"])*1.0001 {
					t.Errorf("%.0f features and objective %f; CRF++ has %s and %s", features, objective, j["features"], j["objective"])
				}
			})
		}
	}
}

func TestClusterRejectsUnsupportedOptions(t *testing.T) {
	for flags, message := range map[string]string{
		"-a SGD":  "SGD cannot train across ranks",
		"--cv 3":  "--cv is not supported across ranks",
		"--dev -": "standard input reaches only one rank",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			cmd := newMPICommand(t, 2, t.TempDir(), append(strings.Fields(flags), sampleTemplate, sampleTrain, os.DevNull)...)
			if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), message) {
				t.Errorf("status %d, output\n%s", cmd.ProcessState.ExitCode(), out)
			}
		})
	}
}

// signalRank starts a long training run over an existing model, and sends signal to rank 1 after the second pass.
func signalRank(t *testing.T, signal syscall.Signal, train, model string, flags ...string) {
	dir := t.TempDir()
	cmd := newMPICommand(t, 2, dir, append(flags, "-aCRF-L1", "-c1000", "-e1e-300", sampleTemplate, train, model)...)
	log, err := cmd.StdoutPipe()
	if err := errors.Join(err, os.WriteFile(model, []byte("old"), 0o666), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.HasPrefix(lines.Text(), "iter=1 "); {
	}
	if err := syscall.Kill(int(parseFloat(t, strings.TrimSpace(readFile(t, filepath.Join(dir, "1"))))), signal); err != nil {
		t.Fatal(err)
	}
	io.Copy(io.Discard, log)
	if err := cmd.Wait(); err == nil || readFile(t, model) != "old" {
		t.Fatalf("after %v the job ended with %v, or replaced the old model", signal, err)
	}
}

func TestRankFailureAbortsJobAndInitResumesIt(t *testing.T) {
	train, model := writeMultiRankCorpus(t, 60), filepath.Join(t.TempDir(), "model")
	signalRank(t, syscall.SIGTERM, train, model) // saves a checkpoint, as a long run does periodically
	signalRank(t, syscall.SIGKILL, train, model, "--init", model+".partial")
	log := trainOnRanks(t, 2, "-aCRF-L1", "--init", model+".partial", sampleTemplate, train, model)
	fresh := runCommand(t, "crflearn", "-aCRF-L1", sampleTemplate, train, os.DevNull)
	if got, expected := parseLoggedNumber(t, log, "obj="), parseLoggedNumber(t, fresh, "obj="); math.Abs(got/expected-1) > 0.01 {
		t.Errorf("the resumed job reaches %f, and a fresh one %f", got, expected)
	}
	if got, expected := parseLoggedNumber(t, log, "iter=0 .* obj="), parseLoggedNumber(t, fresh, "iter=0 .* obj="); got >= expected {
		t.Errorf("the resumed job starts at %f, no better than a fresh one's %f", got, expected)
	}
}

func readModelInfo(t *testing.T, path string) model.Info {
	m, err := modelio.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	return m.Info
}
