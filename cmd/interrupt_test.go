//go:build unix

package cmd_test

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/crfkit/internal/cli"
)

// stopTraining starts a non-terminating training run over an existing model, and calls stop after the second pass. It
// checks that the existing model is unchanged. shellSetup runs in the parent shell.
func stopTraining(t *testing.T, shellSetup string, stop func(p *os.Process, log io.Closer)) (model, stderr string, status int) {
	buildCommands(t)
	model = filepath.Join(t.TempDir(), "model")
	// SGD never converges to this tolerance, and it blocks while its log is not read.
	cmd := exec.CommandContext(t.Context(), "sh", "-c", shellSetup+"\n"+`exec "$@"`, "sh",
		filepath.Join(binDir, "crflearn"), "-aSGD", "-e1e-300", sampleTemplate, sampleTrain, model)
	var message strings.Builder
	cmd.Stderr = &message
	log, err := cmd.StdoutPipe()
	if err := errors.Join(err, os.WriteFile(model, []byte("old"), 0o666), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.HasPrefix(lines.Text(), "iter=1 "); {
	}
	stop(cmd.Process, log)
	io.Copy(io.Discard, log)
	cmd.Wait()
	if readFile(t, model) != "old" {
		t.Error("the old model was replaced")
	}
	return model, message.String(), cmd.ProcessState.ExitCode()
}

func TestSignalSavesCheckpoint(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !slices.Contains(cli.ListStopSignals(), signal) {
			continue // the child would inherit it as ignored
		}
		model, stderr, status := stopTraining(t, "", func(p *os.Process, _ io.Closer) { p.Signal(signal) })
		if status != 1 || !strings.Contains(stderr, "--init "+model+".partial") {
			t.Fatalf("%v: status %d, message %q", signal, status, stderr)
		}
		if accuracy, _ := evaluateModel(t, model+".partial", sampleTrain); accuracy < 90 {
			t.Errorf("%v: the partial model has accuracy %.2f", signal, accuracy)
		}
		runCommand(t, "crflearn", "--init", model+".partial", sampleTemplate, sampleTrain, model)
		if _, err := os.Stat(model + ".partial"); err == nil {
			t.Errorf("%v: the partial model is still there after resuming", signal)
		}
	}
}

// Ctrl-C kills both processes of "crflearn | tee".
func TestClosedStdoutStopsTrainingWithoutMessage(t *testing.T) {
	model, stderr, status := stopTraining(t, "", func(_ *os.Process, log io.Closer) { log.Close() })
	if _, err := os.Stat(model + ".partial"); status != 141 || stderr != "" || err != nil {
		t.Errorf("status %d, message %q, partial model: %v", status, stderr, err)
	}
}

func TestInheritedIgnoredSignalsStayIgnored(t *testing.T) {
	_, stderr, _ := stopTraining(t, `trap "" INT HUP`, func(p *os.Process, _ io.Closer) {
		p.Signal(os.Interrupt)
		p.Signal(syscall.SIGHUP)
		p.Signal(syscall.SIGTERM)
	})
	if !strings.Contains(stderr, syscall.SIGTERM.String()) {
		t.Errorf("expected training to continue until SIGTERM, got message %q", stderr)
	}
}
