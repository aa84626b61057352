// Package cluster defines the collective operations by which several processes train one model.
package cluster

// A Cluster is a set of processes, called ranks. All must call its methods in the same order.
// A method that fails must end the job, so none returns an error.
type Cluster interface {
	Rank() int
	Size() int
	// These replace each element by its sum over the ranks.
	AllReduceFloat32([]float32)
	AllReduceFloat64([]float64)
	AllReduceUint64([]uint64)
	// AllGather copies x[offsets[r]:offsets[r+1]] of each rank r to all the others.
	AllGather(x []float32, offsets []int)
	// AllToAll sends messages[r] to rank r, and returns the message that each rank sent to this one.
	AllToAll(messages [][]byte) [][]byte
}

// AllReduceAnd reports whether condition is true on every rank.
func AllReduceAnd(c Cluster, condition bool) bool {
	falseCount := []uint64{1}
	if condition {
		falseCount[0] = 0
	}
	c.AllReduceUint64(falseCount)
	return falseCount[0] == 0
}

// Broadcast returns rank 0's value. Processors round differently, so ranks
// that branched on a value that each computed itself could deadlock.
func Broadcast(c Cluster, value float64) float64 {
	values := []float64{value}
	if c.Rank() > 0 {
		values[0] = 0
	}
	c.AllReduceFloat64(values)
	return values[0]
}

// Local is the cluster of one process.
type Local struct{}

func (Local) Rank() int                           { return 0 }
func (Local) Size() int                           { return 1 }
func (Local) AllReduceFloat32([]float32)          {}
func (Local) AllReduceFloat64([]float64)          {}
func (Local) AllReduceUint64([]uint64)            {}
func (Local) AllGather([]float32, []int)          {}
func (Local) AllToAll(messages [][]byte) [][]byte { return messages }
