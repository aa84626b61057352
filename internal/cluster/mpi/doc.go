// Package mpi is a cluster.Cluster on MPI. It needs cgo and the build tag mpi, and
// is empty without them.
package mpi
