package weights

import (
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A lookup maps features to rows of weights. Its implementations are lazyLookup and loadedLookup.
type lookup interface {
	// findRows sets slots.IDs for the first tokenCount tokens of b, which is loaded in frame,
	// and returns the rows that they index. A feature that the model lacks gets rows of zeros.
	findRows(slots vec.Slots, frame *template.Frame, b *corpus.Batch, tokenCount int) (Rows, error)
	// findCellRows is findRows for attribute lists. It sets rows[cell] for the given cells of b.
	findCellRows(rows []uint32, b *corpus.Batch, cells []uint32) (Rows, error)
}

// Rows are the weights that a Finder's slots index.
type Rows struct {
	Dense  []float32 // rows of Shape.Stride weights
	steps  []int16   // replaces Dense for loaded unigrams, if each weight is a 16-bit multiple of step
	step   float32
	sparse *sparseRows // replaces Dense for the unigrams of a model that is sparse or has many labels
}

// A Finder is one goroutine's access to a Store. Its exported fields are read-only.
type Finder struct {
	Templates []*template.Template
	Slots     vec.Slots // [token][template] the features of the last Find, as indexes of Rows
	Rows      Rows

	store     *Store
	lookup    lookup
	isLoaded  bool
	summer    sparseSummer
	sumsParts bool      // SumUnigrams gives the scores of the label parts, for rows that have no other weights
	values    []float32 // [token] for one template
	cells     []uint32  // the attributes to look up
}

// NewFinder returns a finder that has not looked anything up.
func (s *Store) NewFinder() Finder { return Finder{Templates: s.templates, store: s} }

// Find sets Slots and Rows for the first tokenCount tokens of b, which is loaded in frame.
func (f *Finder) Find(frame *template.Frame, b *corpus.Batch, tokenCount int) error {
	if f.store.readsAttributes {
		return f.findAttributes(b, tokenCount)
	}
	count := len(f.Templates)
	err := f.selectLookup(tokenCount * count)
	if err != nil {
		return err
	}
	f.Slots = vec.Slots{IDs: alloc.Resize(f.Slots.IDs, tokenCount*count), Values: f.Slots.Values, Count: count, Step: count}
	f.Rows, err = f.lookup.findRows(f.Slots, frame, b, tokenCount)
	return err
}

func (f *Finder) selectLookup(lookupCount int) error {
	table, err := f.store.selectTable(lookupCount)
	if err != nil {
		return err
	}
	if table != nil && !f.isLoaded {
		f.lookup, f.isLoaded = &loadedLookup{store: f.store, table: table}, true
	} else if f.lookup == nil {
		f.lookup = newLazyLookup(f.store)
	}
	return nil
}

// AppendKey appends the string of the feature in a slot of a token.
func (f *Finder) AppendKey(dst []byte, frame *template.Frame, b *corpus.Batch, token, slot int) []byte {
	if f.store.readsAttributes {
		return append(dst, b.Bytes(b.Cells[slot])...)
	}
	return frame.AppendKey(dst, f.Templates[slot%f.Slots.Step], token)
}

// IsLoaded reports whether the last Find used the loaded table.
func (f *Finder) IsLoaded() bool { return f.isLoaded }

// FindValues sets Slots.Values after Find, for a model with real-valued templates. Other templates get 1.
func (f *Finder) FindValues(frame *template.Frame) {
	if slotCount := len(f.Slots.IDs); slotCount > cap(f.Slots.Values) {
		f.Slots.Values = slices.Repeat([]float32{1}, slotCount+slotCount/4)
	}
	f.Slots.Values = f.Slots.Values[:len(f.Slots.IDs)]
	for i, t := range f.Templates {
		if !t.HasValue() {
			continue
		}
		f.values = alloc.Resize(f.values, len(f.Slots.IDs)/f.Slots.Step)
		frame.ComputeValues(t, f.values)
		values, step := f.Slots.Values[i:], f.Slots.Step
		for token, value := range f.values {
			values[token*step] = value
		}
	}
}

// PrefetchFirst starts loading the first rows that SumUnigrams reads.
func (f *Finder) PrefetchFirst() {
	if shape := &f.store.layout.shape; f.Rows.steps != nil {
		vec.PrefetchFirst(shape, f.Rows.steps, f.Slots)
	} else if f.Rows.sparse == nil {
		vec.PrefetchFirst(shape, f.Rows.Dense, f.Slots)
	}
}

// SumUnigrams sets each token's row of nodes to the sum of its features' weights, with zeros for padding.
func (f *Finder) SumUnigrams(nodes []float32) {
	shape := &f.store.layout.shape
	if f.Rows.steps != nil {
		shape.GatherInt16(nodes, f.Rows.steps, f.Slots, f.Rows.step)
		return
	}
	if f.Rows.sparse == nil {
		shape.Gather(nodes, f.Rows.Dense, f.Slots, 1)
		return
	}
	f.summer.load(f.Rows.sparse, &f.Slots)
	if f.sumsParts {
		f.summer.sumParts(nodes)
		return
	}
	if f.summer.scorer == nil {
		f.summer.scorer = f.store.newColumnScorer()
	}
	f.summer.scorer.Score(nodes, shape.Stride, f.Rows.sparse.hasLabelWeights, f.summer.addWeights)
}

// WeightsAt returns the labels' weights in one row of the feature Slots.IDs[slot].
// The row is 0 for a unigram feature, and the previous label for a bigram feature.
func (f *Finder) WeightsAt(slot, row int) []float32 {
	if f.Rows.sparse != nil {
		return f.Rows.sparse.expandRow(f.Slots.IDs[slot], f.store.sparse.LabelParts)
	}
	shape := &f.store.layout.shape
	offset := (int(f.Slots.IDs[slot]) + row) * shape.Stride
	if f.Rows.steps == nil {
		return f.Rows.Dense[offset:][:shape.Labels]
	}
	weights := make([]float32, shape.Labels)
	for label := range weights {
		weights[label] = float32(f.Rows.steps[offset+label]) * f.Rows.step
	}
	return weights
}
