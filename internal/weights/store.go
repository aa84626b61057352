package weights

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A Store holds a model's features of one kind, unigram or bigram, and decides when to load them.
// It is safe for concurrent use.
type Store struct {
	templates   []*template.Template
	shiftGroups []template.ShiftGroup
	stored      model.Table
	sparse      *model.SparseTable // a view of stored, if the features are held as sparseRows
	layout      featureLayout
	step        float32 // if not 0, the weights may be held as Rows.steps
	threads     int
	policy      lookupPolicy

	memberPrefixes  func() []memberPrefix // of shiftGroups, listed on first use
	readsAttributes bool                  // the features are the cells of each row

	expectedLookups int64        // announced by ExpectTokens; 0 if the input's size is unknown
	lookupCount     atomic.Int64 // lookups requested before loading
	isLoading       atomic.Bool  // a background goroutine is loading, or deciding whether to

	loadOnce sync.Once
	loaded   atomic.Pointer[loadedTable]
}

// NewUnigramStore returns the store of m's unigram features, each one row of weights.
// It uses the given number of threads; 0 means all cores.
func NewUnigramStore(m *model.Model, threads int) *Store {
	shape := vec.NewShape(len(m.Labels))
	s := newStore(m.Unigrams, m.Templates.Unigram, featureLayout{shape, 1, 1}, m.Format, threads)
	s.readsAttributes = m.Templates.ReadsAttributes()
	if hasExactSums(m) {
		s.step = float32(m.Info.Step)
	}
	// Under L2 with all pairs most weights are nonzero, and 16-bit steps are then no larger than sparse rows.
	const maxDenseStepLabels = 512
	hasDenseSteps := s.step != 0 && m.Info.Algorithm == model.CRFL2 && m.Info.L1 == 0 && !m.Info.ObservedPairs && shape.Labels <= maxDenseStepLabels
	_, isSparse := m.Unigrams.(*model.SparseTable)
	if isExpandable := shape.Labels <= maxExpandedLabels && hasExactSums(m); isSparse && !isExpandable || shape.Labels >= minSparseLabels && !hasDenseSteps {
		s.sparse = model.ViewAsSparse(m.Unigrams)
	}
	return s
}

// hasExactSums reports whether the sum of a token's unigram weights does not depend on their order.
// It holds for rounded weights that no real value multiplies.
func hasExactSums(m *model.Model) bool {
	return m.Info.Step != 0 && !m.Templates.ReadsAttributes() && !slices.ContainsFunc(m.Templates.Unigram, (*template.Template).HasValue)
}

// NewBigramStore is NewUnigramStore for bigram features, each a matrix with a row for each previous label.
func NewBigramStore(m *model.Model, threads int) *Store {
	shape := vec.NewShape(len(m.Labels))
	return newStore(m.Bigrams, m.Templates.Bigram, featureLayout{shape, shape.Labels, shape.Rows}, m.Format, threads)
}

func newStore(stored model.Table, templates []*template.Template, layout featureLayout, format model.Format, threads int) *Store {
	shiftGroups := template.ShiftGroups(templates)
	return &Store{
		templates: templates, shiftGroups: shiftGroups, stored: stored,
		memberPrefixes: sync.OnceValue(func() []memberPrefix { return listMemberPrefixes(shiftGroups) }),
		layout:         layout, threads: threads, policy: selectLookupPolicy(format),
	}
}

// Load loads every weight now. The store then never reads the stored model again.
func (s *Store) Load() error { return s.loadWeights(s.threads).err }

// ExpectTokens announces the size of the input, so that a large one skips the lazy lookups.
// It must be called before any Find.
func (s *Store) ExpectTokens(tokenCount int64) {
	s.expectedLookups = tokenCount * int64(max(len(s.templates), 1))
}

// A featureLayout describes one feature's weights, as stored and as padded for the vector kernels.
type featureLayout struct {
	shape      vec.Shape
	storedRows int // rows of shape.Labels weights
	paddedRows int // rows of shape.Stride weights
}

// copyPadded copies a stored feature's weights to the zeroed, padded rows at the start of dst.
func (l *featureLayout) copyPadded(dst, stored []float32) {
	for row := range l.storedRows {
		copy(dst[row*l.shape.Stride:], stored[row*l.shape.Labels:][:l.shape.Labels])
	}
}

const (
	lazyLookupCost    = 5       // the cost of one lazy lookup, in units of loading one feature
	smallBatchLookups = 1 << 12 // the lookups of about two sentences
	idleCoreDiscount  = 32      // divides the cost of loading when it runs on cores that would be idle
)

// A lookupPolicy holds the thresholds that depend on the cost of searching a model's format.
type lookupPolicy struct {
	minLookupsBeforeLoad int64 // up to this count, lookups are lazy whatever the model's size
	maxSerialLookups     int   // a batch up to this size finishes before another core could start
}

func selectLookupPolicy(format model.Format) lookupPolicy {
	// CRF++'s binary format is fast to search, but must be read whole even to count its features.
	if format == model.CRFPP {
		return lookupPolicy{minLookupsBeforeLoad: 64 * smallBatchLookups, maxSerialLookups: smallBatchLookups / 2}
	}
	return lookupPolicy{minLookupsBeforeLoad: 4 * smallBatchLookups, maxSerialLookups: 16}
}

// selectTable returns the loaded table for a batch of requestedCount lookups, or nil while the lazy lookups
// have cost less than loading would. A small batch of an input of unknown size may be a request over a pipe,
// where latency matters. So it stays lazy, and the spare cores load in the background.
func (s *Store) selectTable(requestedCount int) (*loadedTable, error) {
	if table := s.loaded.Load(); table != nil {
		return table, table.err
	}
	lookupCount := s.lookupCount.Add(int64(requestedCount))
	if s.expectedLookups > 0 {
		// The count is halved because loading just before the end of the input would pay both costs.
		lookupCount = max(s.expectedLookups, lookupCount/2)
	}
	isLoadingCheaper := func(lookupCost int64) bool { return lookupCount*lookupCost > int64(s.stored.Len()) }
	spareWorkers := parallel.WorkerCount(s.threads) - 1
	switch {
	case requestedCount <= smallBatchLookups && spareWorkers > 0 && s.expectedLookups == 0:
		isFirstBatch := lookupCount == int64(requestedCount)
		if !isFirstBatch && lookupCount > s.policy.minLookupsBeforeLoad/idleCoreDiscount && s.isLoading.CompareAndSwap(false, true) {
			go func() {
				defer s.isLoading.Store(false)
				if isLoadingCheaper(lazyLookupCost * idleCoreDiscount) {
					s.loadWeights(spareWorkers)
				}
			}()
		}
	case lookupCount > s.policy.minLookupsBeforeLoad && isLoadingCheaper(lazyLookupCost):
		table := s.loadWeights(s.threads)
		return table, table.err
	}
	return nil, nil
}

// loadWeights builds the loaded table on the first call, and returns it.
func (s *Store) loadWeights(threads int) *loadedTable {
	s.loadOnce.Do(func() {
		table := new(loadedTable)
		if s.sparse != nil {
			table.err = s.fillSparseTable(table, threads)
		} else {
			table.err = s.fillTable(table, threads)
		}
		s.loaded.Store(table)
	})
	return s.loaded.Load()
}
