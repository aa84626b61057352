//go:build mpi

package main

import (
	"fmt"
	"time"

	"example.com/crfkit/internal/cluster/mpi"
)

// workerErrorDelay is how long a rank above 0 waits before it reports an error. Most errors occur on all ranks, and mpirun
// kills the job within this time of rank 0's exit, so the error is printed once.
const workerErrorDelay = 3 * time.Second

// runAsRank calls work as one rank of an MPI job. After an error it skips MPI_Finalize, because other ranks may be blocked
// in a collective; mpirun then aborts them.
func runAsRank(f *flags, work func() error) error {
	world, err := mpi.Start()
	if err != nil {
		return err
	}
	f.options.Trainer.Cluster = world
	f.options.RanksOnMachine = world.RanksOnMachine()
	if err = work(); err == nil {
		world.Finish()
	} else if f.isWorkerRank() {
		time.Sleep(workerErrorDelay)
		err = fmt.Errorf("rank %d: %w", world.Rank(), err)
	}
	return err
}
