//go:build unix

package cmd_test

import (
	"bufio"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func trainSample(t *testing.T, model string, flags ...string) {
	runCommand(t, "crflearn", append(flags, sampleTemplate, sampleTrain, model)...)
}

// The kill times are uniform over the duration of one run, most of which is spent saving the text model.
func TestKillNeverLeavesTruncatedModel(t *testing.T) {
	buildCommands(t)
	dir := t.TempDir()
	model := filepath.Join(dir, "model")
	start := time.Now()
	trainSample(t, model, "-m2", "--format", "text")
	duration, finished := time.Since(start), readFile(t, model)
	random := rand.New(rand.NewPCG(1, 0))
	for range 40 {
		cmd := exec.Command(filepath.Join(binDir, "crflearn"), "-m2", "--format", "text", sampleTemplate, sampleTrain, model)
		if err := errors.Join(os.WriteFile(model, []byte("old"), 0o666), cmd.Start()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Float64() * 1.2 * float64(duration)))
		cmd.Process.Kill()
		succeeded := cmd.Wait() == nil
		if got := readFile(t, model); got != finished && (succeeded || got != "old") {
			t.Fatalf("the model is neither the old nor the new one: it has %d bytes, and success is %v", len(got), succeeded)
		}
	}
}

// tagAcrossModelChange tags the sample's first sentence over a pipe, calls change, and tags the rest.
func tagAcrossModelChange(t *testing.T, model string, change func()) (output, stderr string, status int) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(binDir, "crftest"), "-m", model)
	var message strings.Builder
	cmd.Stderr = &message
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	first, rest, _ := strings.Cut(readFile(t, sampleTest), "\n\n")
	io.WriteString(in, first+"\n\n")
	outputReader := bufio.NewReader(out)
	for line := ""; line != "\n"; output += line {
		var err error
		if line, err = outputReader.ReadString('\n'); err != nil {
			t.Fatal(err, &message)
		}
	}
	change()
	go func() {
		io.WriteString(in, rest)
		in.Close()
	}()
	later, _ := io.ReadAll(outputReader)
	cmd.Wait()
	return output + string(later), message.String(), cmd.ProcessState.ExitCode()
}

func TestModelFileChangedDuringTagging(t *testing.T) {
	for _, format := range []string{"native", "crfpp", "text"} {
		dir := t.TempDir()
		model, other := filepath.Join(dir, "model"), filepath.Join(dir, "other")
		trainSample(t, other, "--format", format, "-m1", "-c0.001") // the same features, with poor weights
		for name, change := range map[string]func(){
			"retrained":   func() { trainSample(t, model, "-m1", "-c0.001") },
			"overwritten": func() { os.WriteFile(model, []byte(readFile(t, other)), 0o666) },
			"emptied":     func() { os.Truncate(model, 0) },
		} {
			trainSample(t, model, "--format", format)
			expected := runCommand(t, "crftest", "-m", model, sampleTest)
			if expected == runCommand(t, "crftest", "-m", other, sampleTest) {
				t.Fatal("the two models tag alike, so a mix of them could not be seen")
			}
			got, stderr, status := tagAcrossModelChange(t, model, change)
			isUnchanged := status == 0 && got == expected
			refused := status == 1 && strings.HasPrefix(expected, got) && strings.Contains(stderr, model)
			if !isUnchanged && (name == "retrained" || !refused) {
				t.Errorf("%s model %s: status %d, %d bytes of %d, message %q", format, name, status, len(got), len(expected), stderr)
			}
		}
	}
}

// The marginals of a periodic sentence are periodic away from its ends. Those of a short sentence, which accumulates
// little rounding error, are the reference for a long one.
func TestMarginalsOfAMillionTokens(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	trainSample(t, model)
	period := strings.Join(strings.SplitAfter(strings.ReplaceAll(readFile(t, sampleTest), "\n\n", "\n"), "\n")[:100], "")
	marginals := func(periods int) []string {
		return strings.Split(runCommand(t, "crftest", "-m", model, "-v1", writeTemp(t, strings.Repeat(period, periods))), "\n")[1:]
	}
	short, long := marginals(3), marginals(10_000)
	for token := 100; token < 1_000_000-100; token++ {
		row, got, _ := strings.Cut(long[token], "/")
		expectedRow, expected, _ := strings.Cut(short[100+token%100], "/")
		if row != expectedRow || got != expected && math.Abs(parseFloat(t, got)-parseFloat(t, expected)) > 2e-6 {
			t.Fatalf("token %d is %q, expected %q", token, long[token], short[100+token%100])
		}
	}
}

// The command is that of docs/scale.md, with smaller blocks.
func TestTaggingThroughGNUParallel(t *testing.T) {
	if version, _ := exec.Command("parallel", "--version").Output(); !strings.HasPrefix(string(version), "GNU parallel") {
		t.Skip("GNU parallel is not on PATH")
	}
	model, input := filepath.Join(t.TempDir(), "model"), readFile(t, sampleTrain)
	trainSample(t, model)
	cmd := exec.Command("parallel", "--pipe", "--keep-order", "--recend", `\n\n`, "--block", "4k", "--halt", "now,fail=1",
		filepath.Join(binDir, "crftest"), "-m", model)
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(os.Environ(), "PARALLEL_HOME="+t.TempDir())
	if got, err := cmd.Output(); err != nil || string(got) != runCommand(t, "crftest", "-m", model, sampleTrain) {
		t.Errorf("the output differs from one process's; error: %v", err)
	}
}
