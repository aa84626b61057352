package bridge

import (
	"context"
	"errors"
	"io"
	"maps"
	"runtime/debug"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/pipeline"
)

const (
	batchCellCount   = 8 << 10 // a batch is passed on when it has this many cells
	queuedBatchCount = 6       // the caller may be this many batches ahead of the indexing
)

// A Trainer runs a pipeline.Training in a goroutine, so that its caller needs no callbacks. The goroutine
// indexes batches as they arrive, and then runs one pass for each call of RunPass.
type Trainer struct {
	training *pipeline.Training
	layout   layout
	cancel   context.CancelFunc

	// The caller's state.
	pending, pendingHeldOut *corpus.Batch // being filled
	hasEndedData            bool
	inputErr                error // the first error of a call; every later call returns it

	// The caller writes these before it closes batches.
	heldOut []*corpus.Batch
	labels  map[string]bool // of attribute lists

	batches, spareBatches chan *corpus.Batch
	weightCount           int64              // set before indexed is closed
	indexed               chan struct{}      // closed when the data is ready for the first pass
	resume                chan struct{}      // requests a pass
	passes                chan pipeline.Pass // answers the request, unless training ends
	done                  chan struct{}      // closed after model and err are set
	model                 *model.Model
	err                   error
}

// NewTrainer starts a trainer with the options in a JSON object. initial may be nil. Close it after use.
func NewTrainer(optionsJSON string, initial *model.Model) (*Trainer, error) {
	var options trainOptions
	if err := parseOptions(optionsJSON, &options); err != nil {
		return nil, err
	}
	training, err := options.newTraining(initial)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	t := &Trainer{
		training: training, cancel: cancel, labels: map[string]bool{},
		layout:  layout{hasAttributes: options.Template == nil, hasLabel: true, minCellCount: 1},
		batches: make(chan *corpus.Batch, queuedBatchCount), spareBatches: make(chan *corpus.Batch, queuedBatchCount),
		indexed: make(chan struct{}), resume: make(chan struct{}), passes: make(chan pipeline.Pass, 1), done: make(chan struct{}),
	}
	t.pending, t.pendingHeldOut = t.newBatch(0), t.newBatch(0)
	go func() {
		defer close(t.done)
		t.err = CatchPanic(func() error { return t.run(ctx) })
	}()
	return t, nil
}

func (t *Trainer) newBatch(firstSentence int) *corpus.Batch {
	b := new(corpus.Batch)
	select {
	case b = <-t.spareBatches:
	default:
	}
	t.layout.resetBatch(b)
	b.FirstSentence = firstSentence
	return b
}

// AddBatch copies training sentences.
func (t *Trainer) AddBatch(b *Batch) error { return t.addSentences(b, &t.pending, t.sendPending) }

// AddHeldOutBatch copies sentences that are scored after each pass.
func (t *Trainer) AddHeldOutBatch(b *Batch) error {
	return t.addSentences(b, &t.pendingHeldOut, t.storePendingHeldOut)
}

// addSentences appends to *pending, and calls flush, which replaces it, whenever it is full and a document ends.
func (t *Trainer) addSentences(b *Batch, pending **corpus.Batch, flush func() error) error {
	if t.hasEndedData {
		return errors.New("cannot add a batch after the end of the training data")
	}
	if t.inputErr == nil {
		t.inputErr = b.validate()
	}
	for sentence := 0; sentence < b.SentenceCount && t.inputErr == nil; sentence++ {
		t.inputErr = t.layout.appendSentence(*pending, b, sentence)
		if t.inputErr == nil && len((*pending).Cells) >= batchCellCount && b.startsDocument(sentence+1) {
			t.inputErr = flush()
		}
	}
	return t.inputErr
}

func (t *Trainer) sendPending() error {
	b := t.pending
	for token := 0; token < b.TokenCount() && t.layout.hasAttributes; token++ {
		if !t.labels[string(b.Label(token))] {
			t.labels[string(b.Label(token))] = true
		}
	}
	t.pending = t.newBatch(b.FirstSentence + b.Len())
	select {
	case t.batches <- b:
		return nil
	case <-t.done:
		return t.err
	}
}

func (t *Trainer) storePendingHeldOut() error {
	b := t.pendingHeldOut
	if b.Len() > 0 {
		t.heldOut = append(t.heldOut, b)
	}
	t.pendingHeldOut = t.newBatch(b.FirstSentence + b.Len())
	return nil
}

// EndData waits until the data is indexed, and returns the number of weights.
func (t *Trainer) EndData() (weightCount int64, err error) {
	if !t.hasEndedData && t.inputErr == nil {
		t.inputErr = errors.Join(t.storePendingHeldOut(), t.sendPending())
		t.hasEndedData = true
		t.pending, t.pendingHeldOut = nil, nil
		close(t.batches)
	}
	if t.inputErr != nil {
		return 0, t.inputErr
	}
	select {
	case <-t.indexed:
		return t.weightCount, nil
	case <-t.done:
		return t.weightCount, t.err
	}
}

// RunPass runs one pass over the data. It returns nil once training has ended.
func (t *Trainer) RunPass() (*pipeline.Pass, error) {
	if _, err := t.EndData(); err != nil {
		return nil, err
	}
	select {
	case t.resume <- struct{}{}:
	case <-t.done:
	}
	select {
	case pass := <-t.passes:
		return &pass, nil
	case <-t.done:
		return nil, t.err
	}
}

// Finish runs the remaining passes, and returns the model.
func (t *Trainer) Finish() (*model.Model, error) {
	for {
		if pass, err := t.RunPass(); err != nil {
			return nil, err
		} else if pass == nil {
			return t.model, nil
		}
	}
}

// Close cancels training, and waits until its goroutine has ended.
func (t *Trainer) Close() {
	t.cancel()
	<-t.done
	// The host program may never allocate in Go again, so no collection would return the dataset's memory.
	const minTokenCountToCollect = 50_000
	isLarge := t.training != nil && t.training.Data != nil && t.training.Data.TokenCount >= minTokenCountToCollect
	t.training, t.model, t.heldOut = nil, nil, nil
	if isLarge {
		go debug.FreeOSMemory()
	}
}

// run is the trainer's goroutine.
func (t *Trainer) run(ctx context.Context) error {
	err := t.training.ReadStream(ctx, func(b *corpus.Batch) error { return t.receiveBatch(ctx, b) })
	if t.layout.hasAttributes && (errors.Is(err, dataset.ErrOneLabel) || errors.Is(err, dataset.ErrNoFeatures)) {
		t.model, err = t.training.NewZeroModel(slices.Sorted(maps.Keys(t.labels)))
		return err
	}
	if err == nil && (len(t.heldOut) > 0 || t.training.Options.MaxPassesSinceBest > 0) {
		err = t.training.SetDevBatches(t.openHeldOut)
	}
	if err != nil {
		return err
	}
	for len(t.spareBatches) > 0 {
		<-t.spareBatches
	}
	t.weightCount = t.training.Data.Layout.WeightCount()
	close(t.indexed)

	waitForRequest := func() {
		select {
		case <-t.resume:
		case <-ctx.Done():
		}
	}
	waitForRequest()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t.model, err = t.training.Fit(ctx, func(pass pipeline.Pass) {
		if ctx.Err() == nil {
			t.passes <- pass
			waitForRequest()
		}
	})
	return err
}

// receiveBatch swaps the caller's next batch into dst, and returns the arrays of dst for reuse.
func (t *Trainer) receiveBatch(ctx context.Context, dst *corpus.Batch) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case b, isOpen := <-t.batches:
		if !isOpen {
			return io.EOF
		}
		*dst, *b = *b, *dst
		select {
		case t.spareBatches <- b:
		default:
		}
		return nil
	}
}

// openHeldOut returns a source of shallow copies of the held-out batches. Their arrays are only read.
func (t *Trainer) openHeldOut() corpus.BatchSource {
	remaining := t.heldOut
	return func(dst *corpus.Batch) error {
		if len(remaining) == 0 {
			return io.EOF
		}
		*dst, remaining = *remaining[0], remaining[1:]
		return nil
	}
}
