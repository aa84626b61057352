package train

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"example.com/crfkit/internal/model"
)

// A goroutineRank is a Cluster whose ranks are goroutines.
type goroutineRank struct {
	rank  int
	pipes [][]chan any // [from][to]
}

func (g goroutineRank) Rank() int { return g.rank }
func (g goroutineRank) Size() int { return len(g.pipes) }

func exchangeMessages[T any](g goroutineRank, part func(to int) []T) (got [][]T) {
	for to, pipe := range g.pipes[g.rank] {
		pipe <- slices.Clone(part(to))
	}
	for _, pipes := range g.pipes {
		got = append(got, (<-pipes[g.rank]).([]T))
	}
	return got
}

func sum[T float32 | float64 | uint64](g goroutineRank, x []T) {
	parts := exchangeMessages(g, func(int) []T { return x })
	clear(x)
	for _, part := range parts {
		for i := range x {
			x[i] += part[i]
		}
	}
}

func (g goroutineRank) AllReduceFloat32(x []float32) { sum(g, x) }
func (g goroutineRank) AllReduceFloat64(x []float64) { sum(g, x) }
func (g goroutineRank) AllReduceUint64(x []uint64)   { sum(g, x) }

func (g goroutineRank) AllGather(x []float32, cuts []int) {
	copy(x, slices.Concat(exchangeMessages(g, func(int) []float32 { return x[cuts[g.rank]:cuts[g.rank+1]] })...))
}

func (g goroutineRank) AllToAll(parts [][]byte) [][]byte {
	return exchangeMessages(g, func(to int) []byte { return parts[to] })
}

func fitOnCluster(size int, data []string, o Options) []*model.Model {
	return runOnCluster(size, o, func(o Options) *model.Model { return fit(templatesWithValues, data, o) })
}

// runOnCluster calls fitRank once for each rank, concurrently, with the rank's options.
func runOnCluster(size int, o Options, fitRank func(Options) *model.Model) []*model.Model {
	pipes := make([][]chan any, size)
	for from := range pipes {
		for range size {
			pipes[from] = append(pipes[from], make(chan any, 1))
		}
	}
	models := make([]*model.Model, size)
	var ranks sync.WaitGroup
	for rank := range size {
		o := o
		o.Cluster = goroutineRank{rank, pipes}
		ranks.Go(func() { models[rank] = fitRank(o) })
	}
	ranks.Wait()
	return models
}

func TestClusterTrainsTheSameModel(t *testing.T) {
	// The second corpus is a single batch, so most ranks get no sentence.
	for _, data := range [][]string{append(drawSentences(1, 150, 8, 4), "w1 c1 0 Rare\n"), drawSentences(2, 8, 5, 3)} {
		for _, a := range []model.Algorithm{model.CRFL2, model.CRFL1, model.MEMM} {
			o := newDefaultOptions(a)
			o.MinFreq, o.Eta = 3, 1e-6
			expected := fit(templatesWithValues, data, o)
			for _, size := range []int{2, 3} {
				got := fitOnCluster(size, data, o)[0]
				description := fmt.Sprint(a, " on ", size, " ranks")
				assertRelativeClose(t, description, newReference(got, data).computeObjective(), expected.Info.Objective, 1e-4)
				if !slices.Equal(slices.Sorted(maps.Keys(listWeights(got))), slices.Sorted(maps.Keys(listWeights(expected)))) ||
					got.Info.Sentences != expected.Info.Sentences {
					t.Errorf("%s: the features or sentences differ", description)
				}
			}
		}
	}
}
