package main

import (
	"io"
	"io/fs"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// A progressBar shows one stage of the work on a terminal. A nil bar shows nothing.
type progressBar struct {
	container *mpb.Progress
	bar       *mpb.Bar
	detail    atomic.Pointer[string]
}

const barSteps = 1000

func newBar(out io.Writer, title string) *progressBar {
	b := &progressBar{container: mpb.New(mpb.WithOutput(out), mpb.WithWidth(18))}
	b.detail.Store(new(""))
	// The padding is part of the decorators, which remain when the terminal is too narrow for the bar.
	b.bar = b.container.New(barSteps, mpb.BarStyle(), mpb.BarFillerTrim(),
		mpb.PrependDecorators(decor.Name(title, decor.WC{W: 9, C: decor.DindentRight})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return " " + *b.detail.Load() })))
	return b
}

// update advances the bar to fraction, in [0, 1]. The bar never moves backwards, and only finish fills it.
func (b *progressBar) update(fraction float64, detail string) {
	if b != nil {
		b.detail.Store(&detail)
		b.bar.SetCurrent(max(b.bar.Current(), int64(min(max(fraction, 0), 1)*(barSteps-1))))
	}
}

// finish leaves the bar on the screen, full if its stage is complete.
func (b *progressBar) finish(complete bool) {
	if b == nil {
		return
	}
	if complete {
		b.bar.SetCurrent(barSteps)
	} else {
		b.bar.Abort(false)
	}
	b.container.Wait()
}

// A byteCounter is a writer that shows the number of bytes written on a progress bar.
type byteCounter struct {
	bar                   *progressBar
	byteCount, totalBytes int64 // total is 0 if unknown
}

func (m *byteCounter) Write(p []byte) (int, error) {
	m.byteCount += int64(len(p))
	fraction := 0.0
	if m.totalBytes > 0 {
		fraction = float64(m.byteCount) / float64(m.totalBytes)
	}
	m.bar.update(fraction, humanize.Bytes(uint64(m.byteCount)))
	return len(p), nil
}

// A countingFile counts the bytes read. It implements fs.File, so that the reader can distinguish a regular file from a
// pipe.
type countingFile struct {
	fs.File
	counter *byteCounter
}

func (f countingFile) Read(p []byte) (int, error) { return io.TeeReader(f.File, f.counter).Read(p) }
