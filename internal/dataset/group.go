package dataset

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// A featureSource finds the features of some groups in the rows of a corpus.
type featureSource interface {
	// numberFeatures counts the groups' features in a batch, and stores their ids in its page.
	numberFeatures(b *parsedBatch, scratch *workerScratch)
	// fillNodeSlots writes the rows of those ids to the slots of the page's tokens.
	fillNodeSlots(nodes *SlotTable, p *page, g *groupLayout)
}

// A group is all attributes, or the features of templates that may expand to the same strings.
// Groups share no row of weights, so their gradients are summed in parallel.
type group struct {
	source    featureSource
	templates []*template.Template
	offsets   []patternOffset // [template]
	isBigram  bool
	firstSlot int // the index of its first template among those of all groups

	dictionary  *featureDictionary // the source's
	counts      []uint32           // [id]
	maxCount    uint32             // counting stops here
	keepAtCount uint32             // the count at which a feature's string is kept
	keptIDs     []uint32           // the ids that reached keepAtCount, in that order
	keptKeys    model.Keys         // their strings
}

func (g *group) hasValues() bool {
	return slices.ContainsFunc(g.templates, (*template.Template).HasValue)
}

func (g *group) isConstant() bool {
	return !slices.ContainsFunc(g.templates, func(t *template.Template) bool { return !t.IsConstant() })
}

// growCounts gives each id of the dictionary a count. Unlike append, it returns an outgrown array to the system at once.
func (g *group) growCounts() {
	length := int(g.dictionary.table.size) + 1
	if old := g.counts; length > cap(old) {
		g.counts = append(make([]uint32, 0, max(length, 2*len(old))), old...)
		alloc.Release(old)
	}
	g.counts = g.counts[:length]
	g.counts[0] = g.maxCount // the id 0 is no feature
}

// countOccurrence counts one occurrence of a feature, and reports whether the caller must now pass its string to keepFeature.
func (g *group) countOccurrence(id uint32) bool {
	count := g.counts[id]
	g.counts[id] = min(count+1, g.maxCount)
	return count+1 == g.keepAtCount
}

func (g *group) keepFeature(id uint32, key []byte) {
	g.keptIDs = append(g.keptIDs, id)
	g.keptKeys.Append(key)
}
