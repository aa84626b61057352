package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/dataset"
)

// A dualSchedule chooses the blocks of each pass of dual ascent. The duality gap soon lies in a minority of
// them, so it visits those more often (Le Priol, Piché and Lacoste-Julien 2018).
type dualSchedule struct {
	blocks []dataset.Block
	random *rand.Rand
	latest []dualVisit // [block]; nil before the first pass
}

// A dualVisit is the state of a block before its step.
type dualVisit struct {
	stats passStats
	gap   float32
}

// drawPass returns the indexes of the blocks to visit, which have about as many tokens as the corpus. The first pass
// visits each once. Then a block's rate is in proportion to its gap per token, to the power 3/4, above a floor.
// Its visits are evenly spaced, from a random phase, and at least minSpacing apart.
func (s *dualSchedule) drawPass(minSpacing int) []int {
	const minRate, maxRate = 0.2, 16
	if s.latest == nil {
		s.latest = make([]dualVisit, len(s.blocks))
		return s.random.Perm(len(s.blocks))
	}
	priorities := make([]float64, len(s.blocks))
	tokenCount, total := 0.0, math.SmallestNonzeroFloat32
	for i, block := range s.blocks {
		length := float64(block.Len())
		root := math.Sqrt(float64(s.latest[i].gap) / length)
		priorities[i] = root * math.Sqrt(root)
		tokenCount += length
		total += priorities[i] * length
	}
	type visit struct {
		time  float64 // as a fraction of the pass
		index int
	}
	var visits []visit
	for i, priority := range priorities {
		rate := minRate
		if share := priority / total * tokenCount; share > 0 { // false for NaN
			rate = min(minRate+(1-minRate)*share, maxRate)
		}
		for time := s.random.Float64() / rate; time < 1; time += 1 / rate {
			visits = append(visits, visit{time, i})
		}
	}
	slices.SortFunc(visits, func(a, b visit) int { return cmp.Compare(a.time, b.time) })
	order, nextPositions := make([]int, 0, len(visits)), make([]int, len(s.blocks))
	for _, v := range visits {
		if len(order) >= nextPositions[v.index] {
			nextPositions[v.index] = len(order) + minSpacing
			order = append(order, v.index)
		}
	}
	return order
}

// sumLatest returns the statistics and the duality gap of the corpus, from each block's latest visit.
func (s *dualSchedule) sumLatest() (stats passStats, dualityGap float64) {
	for _, visit := range s.latest {
		stats.add(visit.stats)
		dualityGap += float64(visit.gap)
	}
	return stats, dualityGap
}
