package weights

import (
	"cmp"
	"sync"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A lazyLookup reads each feature from the stored model at its first occurrence, and caches it.
// Most of the time goes to reading and searching the model's blocks. Templates seldom share
// a block, so they are looked up in parallel, even for one sentence.
type lazyLookup struct {
	store    *Store
	rowCache []map[uint64]uint32 // [template], or one for all attributes: from a feature's template.Hash to its first row
	errs     []error             // [template]
	scratch  []lazyScratch       // [worker]

	rowsMutex sync.Mutex
	rows      Rows // a feature of zeros, and then the features found so far
}

type lazyScratch struct {
	hashes        []uint64
	key           []byte
	storedWeights []float32
	entries       []model.Entry
}

func newLazyLookup(s *Store) *lazyLookup {
	l := &lazyLookup{
		store:    s,
		rowCache: make([]map[uint64]uint32, max(len(s.templates), 1)),
		errs:     make([]error, len(s.templates)),
		scratch:  make([]lazyScratch, parallel.WorkerCount(s.threads)),
	}
	if s.sparse != nil {
		l.rows.sparse = s.newSparseRows()
	} else {
		l.rows.Dense = make([]float32, s.layout.paddedRows*s.layout.shape.Stride)
	}
	for i := range l.rowCache {
		l.rowCache[i] = map[uint64]uint32{}
	}
	return l
}

func (l *lazyLookup) findRows(slots vec.Slots, frame *template.Frame, b *corpus.Batch, tokenCount int) (Rows, error) {
	threads := l.store.threads
	// During a background load the other cores are busy.
	if len(slots.IDs) <= l.store.policy.maxSerialLookups || l.store.isLoading.Load() {
		threads = 1
	}
	l.reserveRows(len(slots.IDs))
	parallel.For(threads, len(l.store.templates), func(worker, templateIndex int) {
		s := l.scratch[worker]
		s.hashes = alloc.Resize(s.hashes, b.TokenCount())
		l.errs[templateIndex] = l.findTemplateRows(&s, slots, frame, templateIndex, tokenCount)
		l.scratch[worker] = s
	})
	return l.rows, cmp.Or(l.errs...)
}

// reserveRows reserves capacity for featureCount more features. Spare capacity takes no physical
// memory, where growing in steps would fault in the pages of each copy.
func (l *lazyLookup) reserveRows(featureCount int) {
	const maxReservedFloats = 1 << 20
	layout, old := &l.store.layout, l.rows.Dense
	if size := min(featureCount*layout.paddedRows*layout.shape.Stride, maxReservedFloats); old != nil && size > cap(old)-len(old) {
		l.rows.Dense = append(make([]float32, 0, 2*len(old)+size), old...)
	}
}

func (l *lazyLookup) findTemplateRows(s *lazyScratch, slots vec.Slots, frame *template.Frame, templateIndex, tokenCount int) error {
	if len(l.rowCache[templateIndex]) == 0 {
		l.rowCache[templateIndex] = make(map[uint64]uint32, tokenCount/2)
	}
	t, cache := l.store.templates[templateIndex], l.rowCache[templateIndex]
	frame.ComputeHashes(t, s.hashes)
	for token, hash := range s.hashes[:tokenCount] {
		row, cached := cache[hash]
		if !cached {
			s.key = frame.AppendKey(s.key[:0], t, token)
			var err error
			if row, err = l.readFeature(s, s.key); err != nil {
				return err
			}
			cache[hash] = row
		}
		slots.IDs[token*slots.Step+templateIndex] = row
	}
	return nil
}

// readFeature copies a feature from the stored model, and returns its first row, or 0 if the model lacks it.
func (l *lazyLookup) readFeature(s *lazyScratch, key []byte) (uint32, error) {
	if l.store.sparse != nil {
		return l.readSparseFeature(s, key)
	}
	s.storedWeights = alloc.Resize(s.storedWeights, l.store.stored.Width())
	if isFound, err := l.store.stored.Lookup(key, s.storedWeights); !isFound || err != nil {
		return 0, err
	}
	return l.appendWeights(s.storedWeights), nil
}

// appendWeights adds a stored feature to l.rows.Dense, and returns its first row.
func (l *lazyLookup) appendWeights(stored []float32) uint32 {
	l.rowsMutex.Lock()
	defer l.rowsMutex.Unlock()
	layout, offset := &l.store.layout, len(l.rows.Dense)
	l.rows.Dense = append(l.rows.Dense, make([]float32, layout.paddedRows*layout.shape.Stride)...)
	layout.copyPadded(l.rows.Dense[offset:], stored)
	return uint32(offset / layout.shape.Stride)
}
