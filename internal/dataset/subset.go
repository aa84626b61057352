package dataset

import (
	"slices"

	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/vec"
)

// ExcludeSentences returns the dataset without the sentences for whose index isExcluded is true. It has
// the labels of the other sentences alone, and the features that occur minFreq times in them, as if the
// excluded ones had never been read. d must have been read with a MinFreq no higher.
func (d *Dataset) ExcludeSentences(isExcluded func(sentence int) bool, minFreq int) (*Dataset, error) {
	subset := &Dataset{
		Layout: new(*d.Layout), Cluster: d.Cluster, ClassCount: d.ClassCount, LabelSets: d.LabelSets,
		Nodes: d.Nodes.newEmpty(len(d.Nodes.IDs)), Edges: d.Edges, pairFilter: d.pairFilter, hasFixedLabels: d.hasFixedLabels,
	}
	subset.Edges.IDs = slices.Clone(d.Edges.IDs)
	for i, sentence := range d.ListSentences() {
		if isExcluded(i) {
			continue
		}
		subset.Gold = append(subset.Gold, d.Gold[sentence.From:sentence.To]...)
		subset.Classes = append(subset.Classes, d.Classes[sentence.From:sentence.To]...)
		subset.Nodes.appendItems(&d.Nodes, sentence.From, sentence.To)
		if d.Weights != nil {
			subset.Weights = append(subset.Weights, d.Weights[sentence.From:sentence.To]...)
		}
	}
	subset.countSentences()
	subset.dropRareFeatures(clampMinFreq(minFreq))
	if !d.hasFixedLabels {
		subset.dropUnusedLabels()
	}
	subset.selectPairs(subset.newPairSet())
	return subset, validateCorpus(subset.Layout.Labels, subset.Layout.FeatureCount() > 0, minFreq)
}

// CountOccurrences returns, for the first row of each feature, how often it occurs on this rank.
func (d *Dataset) CountOccurrences() []uint32 {
	counts := make([]uint32, len(d.Layout.Copies))
	for _, row := range d.Nodes.IDs {
		counts[row]++
	}
	classSizes := make([]uint32, d.ClassCount)
	for _, class := range d.Classes {
		classSizes[class]++
	}
	classSizes[lattice.Start] = 0
	for i, row := range d.Edges.IDs {
		counts[row] += classSizes[i/d.Edges.Count]
	}
	return counts
}

// dropRareFeatures removes the features that occur under minFreq times. Their rows stay, unused.
func (d *Dataset) dropRareFeatures(minFreq uint32) {
	counts, layout := d.CountOccurrences(), d.Layout
	for _, table := range []*SlotTable{&d.Nodes, &d.Edges} {
		for i, row := range table.IDs {
			if counts[row] < minFreq {
				table.IDs[i] = layout.findBlank(row)
			}
		}
	}
	isFrequent := func(_ []byte, row uint32) bool { return counts[row] >= minFreq }
	layout.Unigrams, layout.Bigrams = layout.Unigrams.Filter(isFrequent), layout.Bigrams.Filter(isFrequent)
}

// findBlank returns the blank row of the group that holds row.
func (l *Layout) findBlank(row uint32) uint32 {
	group, _ := slices.BinarySearchFunc(l.Groups, int(row), func(g GroupRows, row int) int { return g.To - 1 - row })
	return uint32(l.Groups[group].From)
}

// dropUnusedLabels narrows the rows to the labels that some token has.
func (d *Dataset) dropUnusedLabels() {
	layout := d.Layout
	isUsed := make([]bool, len(layout.Labels))
	for _, label := range d.Gold {
		isUsed[label] = true
	}
	var usedLabels []string
	newIndexes := make([]int32, len(layout.Labels))
	for i, label := range layout.Labels {
		newIndexes[i] = int32(len(usedLabels))
		if isUsed[i] {
			usedLabels = append(usedLabels, label)
		}
	}
	for token, label := range d.Gold {
		d.Gold[token] = newIndexes[label]
	}
	oldStride := layout.Shape.Stride
	layout.Labels, layout.Shape = usedLabels, vec.NewShape(len(usedLabels))
	layout.Segments = slices.Clone(layout.Segments)
	for i := range layout.Segments {
		s := &layout.Segments[i]
		s.From, s.To = s.From/oldStride*layout.Shape.Stride, s.To/oldStride*layout.Shape.Stride
	}
}
