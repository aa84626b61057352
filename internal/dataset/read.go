package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/template"
)

// Options are the parameters of Read.
type Options struct {
	Templates *template.Set
	// Bigrams are the members of Templates.Bigram that are indexed.
	Bigrams []*template.Template
	// CheckColumns returns an error if the templates do not fit rows with that many cells before the label.
	CheckColumns func(columnCount int) error

	MinFreq         int  // features that occur less often are dropped
	MergeDuplicates bool // features that occur at the same tokens share a row
	Pairs           PairFilter

	// PartialLabels reads the label "_" as any label, and "A|B" as either.
	PartialLabels bool
	// Relabel, if not nil, is called once on every rank, with the sorted labels, unless some token is partially
	// labelled. It may overwrite the sequences with indexes into the sorted labels that it returns.
	Relabel func(labels []string, sequences iter.Seq[[]int32]) []string

	Threads     int             // default all cores
	MemoryLimit int64           // in bytes; 0 for none. Read refuses more with a *MemoryError
	Cluster     cluster.Cluster // all its ranks must read the same input
}

// maxOccurrences bounds the tokens times the templates of one group, which are counted in 32 bits.
const maxOccurrences = math.MaxUint32 - 1

func clampMinFreq(minFreq int) uint32 { return uint32(min(int64(max(minFreq, 1)), maxOccurrences)) }

// Read indexes the labelled sentences that next puts in batches, until io.EOF.
func Read(ctx context.Context, next func(*corpus.Batch) error, options Options) (*Dataset, error) {
	r := newReader(options)
	if err := r.readBatches(ctx, shardBatches(options.Cluster, next)); err != nil {
		return nil, err
	}
	if options.Cluster.Size() > 1 {
		if err := r.mergeVocabularies(); err != nil {
			return nil, err
		}
	}
	d := &Dataset{Cluster: options.Cluster, pairFilter: options.Pairs}
	labels, err := r.assignLabels(d)
	if err != nil {
		return nil, err
	}
	hasFeatures := slices.ContainsFunc(r.groups, func(g *group) bool { return len(g.keptIDs) > 0 })
	if err := validateCorpus(labels, hasFeatures, options.MinFreq); err != nil {
		return nil, err
	}
	var groups []groupLayout
	d.Layout, groups, err = r.buildLayout(labels)
	if err != nil {
		return nil, err
	}
	r.fillSlots(d, groups)
	return d, nil
}

// Errors for a corpus from which nothing can be learned.
var (
	ErrNoSentences = errors.New("no sentences")
	ErrOneLabel    = errors.New("only one label")
	ErrNoFeatures  = errors.New("no features")
)

func validateCorpus(labels []string, hasFeatures bool, minFreq int) error {
	switch {
	case len(labels) == 0:
		return fmt.Errorf("%w in the training data", ErrNoSentences)
	case len(labels) == 1:
		return fmt.Errorf("%w in the training data: every token has the label %q", ErrOneLabel, labels[0])
	case !hasFeatures && minFreq > 1:
		return option.Errorf("%w occur %d times or more; lower %s", ErrNoFeatures, minFreq, option.MinFreq)
	case !hasFeatures:
		return fmt.Errorf("%w: the templates expand to nothing in this data", ErrNoFeatures)
	}
	return nil
}

// A reader numbers the features and labels of a corpus, batch by batch.
// It keeps no text but the distinct cells and the string of each feature that occurs often enough.
type reader struct {
	options   Options
	groups    []*group // of unigram templates, then of bigram ones
	sources   []featureSource
	slotCount int // templates in all groups
	hasValues bool

	attributes *attributeSource // the source of the first group, if the rows are attribute lists

	cells       *template.CellTable
	labelIDs    template.Interner
	labels      []string // by first appearance
	columnCount int
	tokenCount  int
	cellCount   int64
	pages       []*page
}

func newReader(options Options) *reader {
	r := &reader{options: options, cells: template.NewCellTable(options.Templates)}
	minFreq := clampMinFreq(options.MinFreq)
	// Some rank has at least an even share of a feature's count, and keeps the string for all.
	keepAtCount := (minFreq-1)/uint32(options.Cluster.Size()) + 1
	if options.Templates.ReadsAttributes() {
		r.groups = []*group{{maxCount: minFreq, keepAtCount: keepAtCount}}
		r.attributes = newAttributeSource(r.groups[0], parallel.WorkerCount(options.Threads))
		r.sources = append(r.sources, r.attributes)
	}
	for kind, templates := range [][]*template.Template{options.Templates.Unigram, options.Bigrams} {
		firstGroup, members := len(r.groups), template.GroupByPrefix(templates)
		for _, indexes := range members {
			g := &group{isBigram: kind == 1, firstSlot: r.slotCount, maxCount: minFreq, keepAtCount: keepAtCount}
			for _, i := range indexes {
				g.templates = append(g.templates, templates[i])
			}
			r.groups = append(r.groups, g)
			r.slotCount += len(indexes)
			r.hasValues = r.hasValues || g.hasValues()
		}
		// Ranks merge their dictionaries by whole strings, so there each group needs its own.
		for _, source := range newTemplateSources(r.cells, templates, r.groups[firstGroup:], members, options.Cluster.Size() == 1) {
			r.sources = append(r.sources, source)
		}
	}
	return r
}

// A parsedBatch is a batch with the page that is being built from it.
type parsedBatch struct {
	batch corpus.Batch
	frame *template.Frame
	page  *page
	err   error

	attributes attributeBatch
}

// A workerScratch holds one worker's arrays for a batch.
type workerScratch struct {
	hashes, tuples  []uint64
	ids, patternIDs []uint32
}

// readBatches reads several batches at a time, and processes them in three parallel stages. They are parsed;
// each column, and the labels, are interned over them in order; each source counts its features over them in order.
func (r *reader) readBatches(ctx context.Context, next func(*corpus.Batch) error) error {
	const minBatchesPerRound, maxBatchesPerRound = 6, 32
	scratch := make([]workerScratch, parallel.WorkerCount(r.options.Threads))
	buffers := make([]parsedBatch, min(max(len(scratch), minBatchesPerRound), maxBatchesPerRound))
	for readErr := error(nil); readErr != io.EOF; {
		batchCount := 0
		for ; batchCount < len(buffers); batchCount++ {
			readErr = cmp.Or(ctx.Err(), next(&buffers[batchCount].batch))
			if readErr != nil {
				break
			}
		}
		batches := buffers[:batchCount]
		parallel.For(r.options.Threads, batchCount, func(worker, i int) { batches[i].err = r.parseBatch(&batches[i], worker) })
		for i := range batches {
			if err := r.appendPage(&batches[i]); err != nil {
				return err
			}
		}
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		if err := cmp.Or(r.numberBatches(batches, scratch), r.checkMemory()); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) parseBatch(b *parsedBatch, worker int) error {
	if err := b.batch.Parse(); err != nil {
		return err
	}
	if r.attributes == nil && b.batch.TokenCount() > 0 {
		if err := r.options.CheckColumns(b.batch.Width(0) - 1); err != nil {
			return err
		}
	}
	if b.frame == nil {
		b.frame = template.NewFrame(r.options.Templates)
	}
	b.page = &page{
		sentenceStarts: slices.Compact(slices.Clone(b.batch.Sentences)),
		ids:            make([]packedArray, r.slotCount),
		values:         make([][]float32, r.slotCount),
	}
	if r.attributes != nil {
		r.attributes.internNames(b, worker)
	}
	for sentence, weight := range b.batch.Weights {
		b.page.weights = append(b.page.weights, slices.Repeat([]float32{weight}, int(b.batch.Sentences[sentence+1]-b.batch.Sentences[sentence]))...)
	}
	return b.frame.Load(&b.batch)
}

func (r *reader) appendPage(b *parsedBatch) error {
	if b.err != nil || b.batch.TokenCount() == 0 {
		return b.err
	}
	b.page.firstToken = r.tokenCount
	if r.attributes == nil {
		r.columnCount = b.batch.Width(0) - 1
	}
	r.cellCount += int64(len(b.batch.Cells))
	r.tokenCount += b.batch.TokenCount()
	r.pages = append(r.pages, b.page)
	if r.attributes != nil && r.cellCount > maxOccurrences {
		return b.batch.Errorf(0, "more than the limit of %d attributes and tokens in all", int64(maxOccurrences))
	}
	for _, g := range r.groups {
		if limit := maxOccurrences / int64(max(len(g.templates), 1)); int64(r.tokenCount) > limit {
			return b.batch.Errorf(0, "more than %d tokens, the limit for these templates", limit)
		}
	}
	return nil
}

// numberBatches fills the batches' pages with the ids of their labels and features.
func (r *reader) numberBatches(batches []parsedBatch, scratch []workerScratch) (labelErr error) {
	parallel.For(r.options.Threads, r.cells.TaskCount()+1, func(worker, task int) {
		for i := range batches {
			if task < r.cells.TaskCount() {
				r.cells.Intern(batches[i].frame, task)
			} else if labelErr == nil {
				labelErr = r.numberLabels(&batches[i], &scratch[worker])
			}
		}
	})
	parallel.For(r.options.Threads, len(r.sources), func(worker, task int) {
		source := r.sources[len(r.sources)-1-task] // the later templates of a file tend to be the longer ones
		for i := range batches {
			source.numberFeatures(&batches[i], &scratch[worker])
		}
	})
	return labelErr
}
