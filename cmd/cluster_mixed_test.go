//go:build mpi

package cmd_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// Ranks whose kernels round differently must take the same branches, or they deadlock.
func TestClusterWithMixedInstructionSets(t *testing.T) {
	const timeout = time.Minute
	train := writeMultiRankCorpus(t, 12)
	for _, flags := range []string{"-a MEMM -c 4", "-c 0.3", "-c 4 -e 1e-7", "-a MAXENT", "-a CRF-L1"} {
		args := newMPICommand(t, 2, t.TempDir(), append(strings.Fields(flags), sampleTemplate, train, os.DevNull)...).Args
		for i, arg := range args {
			args[i] = strings.Replace(arg, `exec "$@"`, `[ $OMPI_COMM_WORLD_RANK = 0 ] || export GODEBUG=cpu.avx2=off; exec "$@"`, 1)
		}
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", flags, err, out)
		}
		cancel()
	}
}
