package tag

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/parallel"
)

// A Printer writes a tagger's results for one batch.
type Printer func(out *Output, t *Tagger) error

// NewSentencePrinter returns a Printer that calls print for each decoded sentence.
func NewSentencePrinter(print func(*Output, *Sentence) error) Printer {
	s := new(Sentence)
	return func(out *Output, t *Tagger) error {
		for i := range t.Len() {
			*s = t.Sentence(i)
			if err := print(out, s); err != nil {
				return err
			}
		}
		return nil
	}
}

// A Stream tags batches on the engine's threads and writes their output in order.
//
// Each worker reads, tags and writes a batch itself. So a single sentence on a pipe
// needs no transfer between goroutines, and memory use is one batch per worker.
type Stream struct {
	Engine     *Engine
	Options    Options
	Next       func(*corpus.Batch) error // as corpus.Reader.Next
	NewPrinter func() Printer            // called once for each worker
	Writer     io.Writer
	Encoding   corpus.Encoding // of the output
	// OnInputError, if not nil, is called in order with an error in a batch's text or decoding. If it returns nil, the stream continues.
	OnInputError func(out *Output, b *corpus.Batch, err error) error

	readMutex     sync.Mutex    // guards Next and the two fields below
	lastBatchDone chan struct{} // Output.done of the last batch read
	hasEnded      bool

	stopped chan struct{} // closed, after err is set, by the batch that ends the stream
	err     error
}

// Run returns at the end of the input, or once all output before the first error
// is written. A worker may then still be blocked in Next, but none will write.
func (s *Stream) Run() error {
	s.lastBatchDone = make(chan struct{})
	s.stopped = make(chan struct{})
	close(s.lastBatchDone)
	for range parallel.WorkerCount(s.Engine.threads) {
		go s.runWorker(s.Engine.NewTagger(s.Options), s.NewPrinter())
	}
	<-s.stopped
	if s.err == io.EOF {
		return nil
	}
	return s.err
}

func (s *Stream) runWorker(t *Tagger, printer Printer) {
	var b corpus.Batch
	out := &Output{stream: s}
	for {
		err := s.readBatch(&b, out)
		if err == nil {
			// Each step keeps the sentences before its error, so a later step's error is earlier in the input.
			parseErr := b.Parse()
			if t.mayExhaustMemory(s.Engine, &b) && out.WaitForPreviousBatch() != nil { // such batches run one at a time
				return
			}
			tagErr := t.Tag(&b)
			err = cmp.Or(printer(out, t), s.handleInputError(out, &b, cmp.Or(tagErr, parseErr)))
		}
		err = cmp.Or(out.flush(), err)
		if out.WaitForPreviousBatch() != nil {
			return
		}
		if err != nil {
			s.err = err
			close(s.stopped)
			return
		}
		close(out.done)
	}
}

func (s *Stream) handleInputError(out *Output, b *corpus.Batch, err error) error {
	if err == nil || s.OnInputError == nil {
		return err
	}
	if waitErr := out.WaitForPreviousBatch(); waitErr != nil {
		return waitErr
	}
	return s.OnInputError(out, b, err)
}

// readBatch fills b, and orders out after the previous batch.
func (s *Stream) readBatch(b *corpus.Batch, out *Output) error {
	s.readMutex.Lock()
	defer s.readMutex.Unlock()
	out.previousDone = s.lastBatchDone
	out.done = make(chan struct{})
	s.lastBatchDone = out.done
	if s.hasEnded {
		return errStopped
	}
	err := s.Next(b)
	s.hasEnded = err != nil
	return err
}

var errStopped = errors.New("the stream has stopped")

// An Output buffers the text of one batch until all earlier batches are written.
type Output struct {
	Text    []byte // a Printer appends to it
	encoded []byte

	stream       *Stream
	previousDone chan struct{} // closed when the previous batch is written
	done         chan struct{}
}

// WaitForPreviousBatch waits until all earlier batches are done. In a later batch it blocks until
// this one is done too. It returns errStopped if an earlier batch failed.
func (o *Output) WaitForPreviousBatch() error {
	select {
	case <-o.previousDone:
		return nil
	case <-o.stream.stopped:
		return errStopped
	}
}

// Write adds text to the output.
func (o *Output) Write(text []byte) (int, error) {
	o.Text = append(o.Text, text...)
	return len(text), o.FlushIfFull()
}

// FlushIfFull flushes once maxBufferedBytes are buffered, which bounds the memory of large n-best output.
func (o *Output) FlushIfFull() error {
	const maxBufferedBytes = 4 << 20
	if len(o.Text) < maxBufferedBytes {
		return nil
	}
	return o.flush()
}

func (o *Output) flush() (err error) {
	text := o.Text
	o.Text = text[:0]
	if len(text) == 0 {
		return nil
	}
	if encoding := o.stream.Encoding; encoding.NeedsConversion() {
		if o.encoded, err = encoding.AppendEncoded(o.encoded[:0], text); err != nil {
			return err
		}
		text = o.encoded
	}
	if err = o.WaitForPreviousBatch(); err == nil {
		_, err = o.stream.Writer.Write(text)
	}
	return err
}

// BatchBytes returns the input size of a batch, in [minBytes, maxBytes]. maxBytes keeps a worker's
// arrays in cache. A token takes at least minTokenBytes of input and 4 bytes per lattice cell,
// so the lattice stays within latticeBudgetBytes even with one transition matrix per token.
func (e *Engine) BatchBytes() int {
	const maxBytes, minBytes, latticeBudgetBytes, minTokenBytes = 32 << 10, 256, 32 << 20, 3
	return max(minBytes, min(maxBytes, minTokenBytes*latticeBudgetBytes/(4*e.countCellsPerToken())))
}
