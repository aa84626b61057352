package main

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/term"

	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/train"
	"example.com/crfkit/internal/tune"
)

// A trainingLog prints the log lines that scripts written for CRF++ parse. On a terminal, progress bars replace the lines
// that only report progress.
type trainingLog struct {
	out        io.Writer
	isTerminal bool
	options    *pipeline.TrainOptions

	err error // the first write error

	bar        *progressBar // of the current stage
	stageStart time.Time    // of the current stage
	timerStart time.Time
}

func newLog(quiet bool, options *pipeline.TrainOptions) *trainingLog {
	l := &trainingLog{out: io.Discard, options: options, timerStart: time.Now()}
	if !quiet {
		// mpirun gives each rank a terminal, even if its own output is redirected.
		width, _, err := term.GetSize(int(os.Stdout.Fd()))
		l.out, l.isTerminal = os.Stdout, err == nil && width > 0 && os.Getenv("TERM") != "dumb" && options.Trainer.Cluster == nil
	}
	return l
}

// startStage completes the bar that is on the screen, and starts the next.
func (l *trainingLog) startStage(title string) {
	l.endStage(true)
	l.stageStart = time.Now()
	if l.isTerminal {
		l.bar = newBar(l.out, title)
	}
}

func (l *trainingLog) endStage(complete bool) {
	l.bar.finish(complete)
	l.bar = nil
}

func (l *trainingLog) printf(format string, a ...any) {
	l.endStage(true)
	if _, err := fmt.Fprintf(l.out, format, a...); l.err == nil {
		l.err = err
	}
}

func (l *trainingLog) startReading() {
	if l.isTerminal {
		l.startStage("Reading")
	} else {
		l.printf("crfkit %s\n\nreading training data: ", cli.Version())
	}
}

// trackReading starts the reading stage, and returns file wrapped to update the progress bar, if there is one.
func (l *trainingLog) trackReading(file fs.File) fs.File {
	l.startReading()
	if !l.isTerminal {
		return file
	}
	m := &byteCounter{bar: l.bar}
	if info, err := file.Stat(); err == nil {
		m.totalBytes = info.Size()
	}
	return countingFile{file, m}
}

func (l *trainingLog) printSummary(data *dataset.Dataset) {
	if !l.isTerminal {
		l.printElapsed()
	}
	for _, line := range l.options.Templates.Skipped {
		l.printf("Skipped %s:%d, which is neither a template nor a comment: %q\n", line.File, line.Number, line.Text)
	}
	l.printf("Number of sentences: %d\nNumber of features:  %d\n", data.SentenceCount, data.Layout.WeightCount())
}

// startSearch starts the tuning stage, and returns the progress callback for modelCount models.
func (l *trainingLog) startSearch(modelCount int) func(done int) {
	l.startStage("Tuning")
	return func(done int) {
		l.bar.update(float64(done)/float64(modelCount), fmt.Sprintf("model %d of %d", done, modelCount))
	}
}

func (l *trainingLog) printSearchResults(s *tune.Search) {
	for _, t := range s.Trials {
		l.printf("cost=%g score=%.2f", t.Cost, t.Mean())
		if len(t.Scores) > 1 {
			l.printf(" deviation=%.2f", t.StandardDeviation())
		}
		if l.options.TuneBias {
			l.printf(" bias=%g", t.Bias)
		}
		l.printf("\n")
	}
	if len(s.Trials) > 1 {
		l.printf("Best cost: %g\n", s.Best().Cost)
	}
}

func (l *trainingLog) startTraining() {
	if o := l.options.Trainer; !l.isTerminal {
		l.printf("Number of thread(s): %d\nFreq:                %d\neta:                 %.5f\nC:                   %.5f\nshrinking size:      %d\n",
			parallel.WorkerCount(o.Threads), o.MinFreq, o.Eta, o.Cost, o.Shrinking)
	}
	l.startStage("Training")
}

// printPass prints the log line of a pass followed by extraFields, or updates the progress bar.
func (l *trainingLog) printPass(p train.Pass, extraFields string) {
	if l.isTerminal {
		rate := float64(p.Number+1) / time.Since(l.stageStart).Seconds()
		l.bar.update(l.estimateProgress(p), fmt.Sprintf("pass %d, %.1f/s, objective %.2f%s", p.Number+1, rate, p.Objective, extraFields))
		return
	}
	objectiveFields := fmt.Sprintf("obj=%.5f diff=%.5f", p.Objective, p.Change)
	if train.GetCapabilities(l.options.Trainer.Algorithm).ReportsMargins {
		objectiveFields = fmt.Sprintf("uact=%d obj=%.5f kkt=%.5f", p.AtBound, p.Objective, p.Violation)
	}
	l.printf("iter=%d terr=%.5f serr=%.5f act=%d %s%s\n", p.Number, p.TokenError, p.SentenceError, p.Active, objectiveFields, extraFields)
}

// estimateProgress returns max(log(change)/log(eta), passes/MaxPasses) as the completed fraction. The relative change of
// the objective decreases about geometrically, from 1 to eta.
func (l *trainingLog) estimateProgress(p train.Pass) float64 {
	converged := 0.0
	if p.Change > 0 && l.options.Trainer.Eta < 1 {
		converged = math.Log(p.Change) / math.Log(l.options.Trainer.Eta)
	}
	if l.options.Trainer.MaxPasses == 0 {
		return converged
	}
	return max(converged, float64(p.Number+1)/float64(l.options.Trainer.MaxPasses))
}

// printStopReason prints why training stopped, if the trainer gave a reason.
func (l *trainingLog) printStopReason(reason string) {
	if reason != "" {
		l.printf("Stopped: %s\n", reason)
	}
}

// startSaving starts the saving stage, and returns a writer that counts the model's bytes on the progress bar.
func (l *trainingLog) startSaving() io.Writer {
	l.startStage("Saving")
	return &byteCounter{bar: l.bar}
}

func (l *trainingLog) printElapsed() {
	if !l.isTerminal {
		l.printf("\n")
	}
	l.printf("Done!%.2f s\n\n", time.Since(l.timerStart).Seconds())
	l.timerStart = time.Now()
}
