package lbfgs

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

const (
	chunkSize     = 4096 // variables that a sweep holds in cache
	chunksPerTask = 16   // consecutive chunks, so that the hardware prefetcher is effective
)

// A chunk is the variables [from, to), which have one L1 coefficient.
type chunk struct {
	from, to int
	l1       float32
	scratch  [3][]float32 // of the chunk's length, during a sweep
}

func (c *chunk) slice(v []float32) []float32 { return v[c.from:c.to] }

func (c *chunk) computeL1Penalty(x []float32) float64 {
	return float64(c.l1) * float64(vec.SumAbs(c.slice(x)))
}

func splitIntoChunks(variableCount int, ranges []L1Range) (chunks []chunk) {
	if ranges == nil {
		ranges = []L1Range{{End: variableCount}}
	}
	from := 0
	for _, r := range ranges {
		for from < r.End {
			to := min(from+chunkSize, r.End)
			chunks = append(chunks, chunk{from: from, to: to, l1: r.Coefficient})
			from = to
		}
	}
	return chunks
}

// sweep visits every chunk in parallel. Each visit sets sumCount sums, whose totals sweep returns.
func (m *Minimizer) sweep(sumCount int, visit func(c *chunk, sums []float64)) []float64 {
	m.partialSums = alloc.Resize(m.partialSums, len(m.chunks)*sumCount)
	clear(m.partialSums)
	taskCount := (len(m.chunks) + chunksPerTask - 1) / chunksPerTask
	parallel.For(m.options.Threads, taskCount, func(worker, task int) {
		for i := task * chunksPerTask; i < min((task+1)*chunksPerTask, len(m.chunks)); i++ {
			c := &m.chunks[i]
			for k, scratch := range m.scratch[worker] {
				c.scratch[k] = scratch[:c.to-c.from]
			}
			visit(c, m.partialSums[i*sumCount:][:sumCount])
		}
	})
	totals := make([]float64, sumCount)
	for i := range m.chunks {
		for k, sum := range m.partialSums[i*sumCount:][:sumCount] {
			totals[k] += sum
		}
	}
	if m.options.AllReduce != nil {
		m.options.AllReduce(totals)
	}
	return totals
}
