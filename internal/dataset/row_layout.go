package dataset

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/native"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/vec"
)

// A groupLayout maps one group's feature ids to rows. Feature 0 is the blank, and feature i+1 has the id keptIDs[i].
type groupLayout struct {
	group      *group
	features   []uint32 // [id]; nil after indexRows
	rowsByID   []uint32 // [id] the row that its slots name
	signatures []uint64 // [feature] a hash of the set of tokens where it occurs; nil if the group is not merged
	copies     []uint32 // [feature] the number of features that its row serves; 0 for a duplicate
	rows       []uint32 // [feature] the row that its slots name
	duplicates []duplicateFeature
}

// indexRows turns features into rowsByID.
func (g *groupLayout) indexRows() {
	g.rowsByID, g.features = g.features, nil
	for id, feature := range g.rowsByID {
		g.rowsByID[id] = g.rows[feature]
	}
}

// A featureLocation is a feature of a groupLayout.
type featureLocation struct{ group, feature uint32 }

// A duplicateFeature uses the row of an earlier feature that occurs at the same tokens.
type duplicateFeature struct {
	feature  uint32
	original featureLocation
}

// buildLayout gives each kept feature its row.
func (r *reader) buildLayout(labels []string) (*Layout, []groupLayout, error) {
	layout := &Layout{
		Shape:     vec.NewShape(len(labels)),
		Labels:    labels,
		Templates: r.options.Templates,
		Columns:   cmp.Or(r.options.Templates.Columns(), r.columnCount),
	}
	for _, g := range r.groups {
		g.dictionary.release()
	}
	r.cells = nil
	seed := []uint64{rand.Uint64()}
	r.options.Cluster.AllReduceUint64(seed)
	groups := make([]groupLayout, len(r.groups))
	parallel.For(r.options.Threads, len(groups), func(_, i int) {
		g := r.groups[i]
		groups[i] = newGroupLayout(g)
		if r.options.MergeDuplicates && !g.isBigram && !g.hasValues() && r.attributes == nil {
			r.computeSignatures(&groups[i], seed[0])
		}
	})
	for _, g := range groups {
		r.options.Cluster.AllReduceUint64(g.signatures)
	}
	mergeDuplicateFeatures(groups)
	if err := layout.assignRows(groups); err != nil {
		return nil, nil, err
	}
	parallel.For(r.options.Threads, len(groups), func(_, i int) { groups[i].indexRows() })
	labelCount := len(layout.Labels)
	return layout, groups, native.CheckKeyLimits(
		native.KeySet{Keys: &layout.Unigrams.Keys, Width: labelCount},
		native.KeySet{Keys: &layout.Bigrams.Keys, Width: labelCount * labelCount})
}

func newGroupLayout(g *group) groupLayout {
	featureCount := len(g.keptIDs) + 1
	g.growCounts()
	clear(g.counts)
	layout := groupLayout{
		group:    g,
		features: g.counts, // whose memory is free now
		copies:   make([]uint32, featureCount),
		rows:     make([]uint32, featureCount),
	}
	g.counts = nil
	for i, id := range g.keptIDs {
		layout.features[id] = uint32(i + 1)
		layout.copies[i+1] = 1
	}
	layout.features[0] = 0 // the id of features that only other ranks have
	return layout
}

// computeSignatures sums, over each feature's occurrences, one pseudorandom number for each token: the output of
// SplitMix64 from seed, at the token's index. The seed is random per job and equal on all ranks, so no corpus
// can choose two different sets of tokens with equal sums. Only the equality of signatures affects the model.
func (r *reader) computeSignatures(g *groupLayout, seed uint64) {
	const splitMixIncrement = 0x9e3779b97f4a7c15
	g.signatures = make([]uint64, len(g.copies))
	for _, p := range r.pages {
		first := uint64(r.options.Cluster.Rank())<<40 + uint64(p.firstToken) + 1
		for _, ids := range p.ids[g.group.firstSlot:][:len(g.group.templates)] {
			for token := range p.tokenCount() {
				g.signatures[g.features[ids.get(token)]] += mix64(seed + (first+uint64(token))*splitMixIncrement)
			}
		}
	}
}

// mix64 is the finaliser of SplitMix64.
func mix64(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// mergeDuplicateFeatures makes each feature a duplicate of the first one with its signature.
func mergeDuplicateFeatures(groups []groupLayout) {
	var seen idTable
	featureCount := 0
	for _, g := range groups {
		featureCount += len(g.signatures)
	}
	seen.reserve(featureCount + featureCount/4)
	defer alloc.Release(seen.entries)
	originals := make([]featureLocation, 0, featureCount) // [id in seen - 1]
	for i := range groups {
		g := &groups[i]
		for feature := 1; feature < len(g.signatures); feature++ {
			if feature%prefetchCount == 1 {
				seen.prefetchEntries(g.signatures[feature:min(feature+prefetchCount, len(g.signatures))])
			}
			tag := computeTag(g.signatures[feature])
			e := seen.findEntry(tag, g.signatures[feature])
			if e.id == 0 {
				seen.insert(e, tag, g.signatures[feature])
				originals = append(originals, featureLocation{uint32(i), uint32(feature)})
				continue
			}
			original := originals[e.id-1]
			groups[original.group].copies[original.feature]++
			g.copies[feature] = 0
			g.duplicates = append(g.duplicates, duplicateFeature{uint32(feature), original})
		}
	}
}

// assignRows lays the groups out one after another: a blank, then the features by their number of
// copies, and otherwise by first appearance, so that a pass reads the rare ones in the order of their addresses.
func (l *Layout) assignRows(groups []groupLayout) error {
	rowCount, keyParts := 0, map[*Features][]model.Keys{}
	for i := range groups {
		g := &groups[i]
		rowsPerFeature, features := 1, &l.Unigrams
		if g.group.isBigram {
			rowsPerFeature, features = l.Shape.Rows, &l.Bigrams
		}
		rowCounts := make([]int, slices.Max(g.copies)+1) // [copies]
		for _, copies := range g.copies {
			rowCounts[copies] += rowsPerFeature
		}
		rowCounts[0] = rowsPerFeature // the blank
		nextRows := make([]int, len(rowCounts))
		for copies, count := range rowCounts {
			nextRows[copies] = rowCount
			rowCount += count
			if int64(rowCount) > math.MaxUint32 || int64(rowCount)*int64(len(l.Labels)) > model.MaxWeights {
				return option.Errorf("more than %d weights; raise %s, or use fewer templates", model.MaxWeights, option.MinFreq)
			}
			l.appendSegments(nextRows[copies], rowCount, float32(copies))
		}
		l.Groups = append(l.Groups, GroupRows{g.group.templates, g.group.isBigram, nextRows[0], rowCount, len(g.group.keptIDs)})
		for feature, copies := range g.copies {
			g.rows[feature] = uint32(nextRows[copies])
			if copies > 0 {
				nextRows[copies] += rowsPerFeature
			}
		}
		offset := len(features.Rows) - 1
		features.Rows = append(features.Rows, g.rows[1:]...)
		for _, duplicate := range g.duplicates {
			features.Rows[offset+int(duplicate.feature)] = groups[duplicate.original.group].rows[duplicate.original.feature]
		}
		keyParts[features] = append(keyParts[features], g.group.keptKeys)
		g.group.keptKeys = model.Keys{}
	}
	for features, parts := range keyParts {
		features.Keys = model.ConcatenateKeys(parts)
	}
	l.Copies = alloc.MakeFloats(rowCount)
	for _, s := range l.Segments {
		for row := s.From / l.Shape.Stride; row < s.To/l.Shape.Stride; row++ {
			l.Copies[row] = s.Copies
		}
	}
	return nil
}
