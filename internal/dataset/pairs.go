package dataset

import (
	"math"
	"math/bits"
	"slices"

	"example.com/crfkit/internal/lattice"
)

// A PairFilter says which weights exist. The zero value keeps all.
//
// A pair is a unigram feature with a label, or a bigram feature with two. It is
// observed if the feature occurs, even with the value 0, at a token with that gold label.
type PairFilter struct {
	ObservedUnigrams, ObservedBigrams bool // keep only the observed pairs of that kind

	// MinFreq, if positive, keeps only the pairs of either kind for which
	// the sum of sentence weight times |value| over their occurrences reaches it.
	MinFreq float64
}

// A pairSet has a bit for each offset of the weight table.
type pairSet []byte

func (s pairSet) add(offset int) { s[uint(offset)/8] |= 1 << (uint(offset) % 8) }

func (s pairSet) addAll(other pairSet) {
	for i, mask := range other {
		s[i] |= mask
	}
}

// newPairSet returns an empty set, or nil if all pairs are kept.
func (d *Dataset) newPairSet() pairSet {
	if d.pairFilter == (PairFilter{}) {
		return nil
	}
	return make(pairSet, (d.Layout.TableSize()+7)/8)
}

// selectPairs sets Layout.Pairs. isKept is from newPairSet, and has the observed pairs that the slots do not show.
func (d *Dataset) selectPairs(isKept pairSet) {
	if isKept == nil {
		return
	}
	filter, layout, keep := d.pairFilter, d.Layout, isKept.add
	d.forEachObservation(func(rows []uint32, _ []float32, offset int, _ float32) {
		for _, row := range rows {
			isKept.add(int(row)*layout.Shape.Stride + offset)
		}
	})
	if !filter.ObservedUnigrams && filter.MinFreq <= 0 {
		layout.forEachPair(&layout.Unigrams, 1, keep)
	}
	if !filter.ObservedBigrams && filter.MinFreq <= 0 {
		layout.forEachPair(&layout.Bigrams, len(layout.Labels), keep)
	}
	for _, other := range sendToAll(d.Cluster, isKept) {
		isKept.addAll(other)
	}
	layout.Pairs = []int{}
	for i, mask := range isKept {
		for ; mask != 0; mask &= mask - 1 {
			if offset := 8*i + bits.TrailingZeros8(mask); layout.Copies[offset/layout.Shape.Stride] > 0 {
				layout.Pairs = append(layout.Pairs, offset)
			}
		}
	}
	if filter.MinFreq > 0 {
		d.dropRarePairs(filter.MinFreq)
	}
}

// forEachPair visits the offset of every weight of features that have rowCount rows each.
func (l *Layout) forEachPair(features *Features, rowCount int, visit func(offset int)) {
	for _, firstRow := range features.Rows {
		for row := range rowCount {
			for label := range l.Labels {
				visit((int(firstRow)+row)*l.Shape.Stride + label)
			}
		}
	}
}

// forEachObservation visits the unigram slots of each token on this rank, and then its bigram slots, with the offset of
// the gold weight from a row's start, and the sentence's weight. values is nil if all are 1. It skips partially labelled tokens.
func (d *Dataset) forEachObservation(visit func(rows []uint32, values []float32, offset int, weight float32)) {
	for token, label := range d.Gold {
		if label < 0 {
			continue
		}
		weight, values := d.GetWeight(Block{token, token + 1}), d.Nodes.Values
		if values != nil {
			values = values[d.Nodes.getStart(token):]
		}
		visit(d.Nodes.GetIDs(token, token+1), values, int(label), weight)
		if class := int(d.Classes[token]); class != lattice.Start && d.Gold[token-1] >= 0 {
			visit(d.Edges.GetIDs(class, class+1), nil, int(d.Gold[token-1])*d.Layout.Shape.Stride+int(label), weight)
		}
	}
}

func (d *Dataset) dropRarePairs(minFreq float64) {
	pairs := d.Layout.Pairs
	frequencies := make([]float64, len(pairs))
	d.forEachObservation(func(rows []uint32, values []float32, offset int, weight float32) {
		for slot, row := range rows {
			magnitude := 1.0
			if values != nil {
				magnitude = math.Abs(float64(values[slot] * d.Layout.GetScale(int(row))))
			}
			if i, isFound := slices.BinarySearch(pairs, int(row)*d.Layout.Shape.Stride+offset); isFound {
				frequencies[i] += float64(weight) * magnitude
			}
		}
	})
	d.Cluster.AllReduceFloat64(frequencies)
	d.Layout.Pairs = pairs[:0]
	for i, offset := range pairs {
		if frequencies[i] >= minFreq {
			d.Layout.Pairs = append(d.Layout.Pairs, offset)
		}
	}
}
