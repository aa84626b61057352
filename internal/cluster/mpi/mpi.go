//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#include <mpi.h>

// MPI's handles are macros, which cgo cannot name.
static MPI_Comm world(void) { return MPI_COMM_WORLD; }
static MPI_Datatype floatType(void) { return MPI_FLOAT; }
static MPI_Datatype doubleType(void) { return MPI_DOUBLE; }
static MPI_Datatype uint64Type(void) { return MPI_UINT64_T; }
static void allReduceSum(void *x, int n, MPI_Datatype type) { MPI_Allreduce(MPI_IN_PLACE, x, n, type, MPI_SUM, MPI_COMM_WORLD); }
static int countLocalRanks(void) {
	int n;
	MPI_Comm machine;
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
	MPI_Comm_size(machine, &n);
	MPI_Comm_free(&machine);
	return n;
}
static void sendReceive(void *out, int outCount, int to, void *in, int inCount, int from) {
	MPI_Sendrecv(out, outCount, MPI_BYTE, to, 0, in, inCount, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
*/
import "C"

import (
	"errors"
	"slices"
	"unsafe"
)

// maxChunkLength is the maximum number of elements in one call. MPI counts in 32 bits, and a
// reduction takes a buffer as large as its message.
const maxChunkLength = 1 << 20

// A World is all the processes that mpirun started. MPI's default error handler
// ends the whole job when a call fails or a rank is lost, so no call checks for it.
type World struct{ rank, size, localRankCount int }

// Start joins the job. The World's methods must not be called concurrently.
func Start() (*World, error) {
	var provided, rank, size C.int
	// A goroutine may move from one thread to another between calls.
	C.MPI_Init_thread(nil, nil, C.MPI_THREAD_SERIALIZED, &provided)
	if provided < C.MPI_THREAD_SERIALIZED {
		return nil, errors.New("this MPI library was built without support for threads")
	}
	C.MPI_Comm_rank(C.world(), &rank)
	C.MPI_Comm_size(C.world(), &size)
	return &World{int(rank), int(size), int(C.countLocalRanks())}, nil
}

// RanksOnMachine returns how many ranks share this one's memory, itself included.
func (w *World) RanksOnMachine() int { return w.localRankCount }

// Finish waits for the other ranks, and leaves the job. A rank that exits without it ends the job with an error.
func (w *World) Finish() { C.MPI_Finalize() }

// The methods of cluster.Cluster.

func (w *World) Rank() int                    { return w.rank }
func (w *World) Size() int                    { return w.size }
func (w *World) AllReduceFloat32(x []float32) { allReduceSum(x, C.floatType()) }
func (w *World) AllReduceFloat64(x []float64) { allReduceSum(x, C.doubleType()) }
func (w *World) AllReduceUint64(x []uint64)   { allReduceSum(x, C.uint64Type()) }

func address[T any](x []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(x)) }

func allReduceSum[T float32 | float64 | uint64](x []T, dataType C.MPI_Datatype) {
	for part := range slices.Chunk(x, maxChunkLength) {
		C.allReduceSum(address(part), C.int(len(part)), dataType)
	}
}

func (w *World) AllGather(x []float32, cuts []int) {
	for rank := range w.size {
		for part := range slices.Chunk(x[cuts[rank]:cuts[rank+1]], maxChunkLength) {
			C.MPI_Bcast(address(part), C.int(len(part)), C.floatType(), C.int(rank), C.world())
		}
	}
}

func (w *World) AllToAll(parts [][]byte) [][]byte {
	lengths := make([]uint64, w.size*w.size) // [from][to]
	for to, part := range parts {
		lengths[w.rank*w.size+to] = uint64(len(part))
	}
	w.AllReduceUint64(lengths)
	maxLength, received := int(slices.Max(lengths)), make([][]byte, w.size)
	for distance := range w.size {
		to, from := (w.rank+distance)%w.size, (w.rank-distance+w.size)%w.size
		received[from] = make([]byte, lengths[from*w.size+w.rank])
		for offset := 0; offset < maxLength; offset += maxChunkLength {
			out, in := sliceChunk(parts[to], offset), sliceChunk(received[from], offset)
			C.sendReceive(address(out), C.int(len(out)), C.int(to), address(in), C.int(len(in)), C.int(from))
		}
	}
	return received
}

func sliceChunk(b []byte, offset int) []byte {
	return b[min(offset, len(b)):min(offset+maxChunkLength, len(b))]
}
