package main

import (
	"slices"

	"example.com/crfkit/internal/cli"
)

// isWorkerRank reports whether this process has a rank above 0. Only rank 0 logs and saves.
func (f *flags) isWorkerRank() bool {
	return f.options.IsDistributed() && f.options.Trainer.Cluster.Rank() > 0
}

// validateCluster rejects the modes and inputs that are not supported on more than one rank.
func (f *flags) validateCluster(args []string) error {
	switch {
	case !f.options.IsDistributed():
		return nil
	case f.convert || f.command.IsFlagSet("show"):
		return cli.Usagef("-C and --show are not supported on a cluster; use crflearn")
	case slices.Contains(f.listInputs(args...), stdinPath):
		return cli.Usagef("standard input reaches only one rank; name a file that all can read")
	}
	return nil
}
