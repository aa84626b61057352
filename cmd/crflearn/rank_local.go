//go:build !mpi

package main

// runAsRank calls work directly in a build without MPI.
func runAsRank(_ *flags, work func() error) error { return work() }
