package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/cli"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/report"
	"example.com/crfkit/internal/template"
)

// A trainingRun holds the paths and state of one training command.
type trainingRun struct {
	flags                             *flags
	templatePath, dataPath, modelPath string

	training    *pipeline.Training
	outputFiles outputs
	checkpoint  *checkpoint
	log         *trainingLog
	curve       []report.Point

	// The training file, if peekData has buffered it, and its name for messages.
	dataName    string
	dataContent []byte
}

func trainModel(f *flags, args []string) error {
	f.completeOptions()
	if err := f.validateTraining(args); err != nil {
		return err
	}
	r := &trainingRun{flags: f, dataPath: args[len(args)-2], modelPath: args[len(args)-1]}
	if len(args) == 3 {
		r.templatePath = args[0]
	}
	if err := r.prepare(); err != nil {
		return err
	}
	r.log = newLog(f.quiet || f.isWorkerRank() || r.outputFiles.includeStdout(), &r.training.Options)
	defer r.log.endStage(false)
	if err := r.readInputs(); err != nil {
		return err
	}
	if err := r.chooseCost(); err != nil {
		return err
	}

	// Before this point there are no weights to save. From here the first signal stops training and the second kills the
	// process.
	ctx, stop := signal.NotifyContext(context.Background(), cli.ListStopSignals()...)
	defer stop()
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a closed terminal sends it twice: through the shell and from the kernel
		stop()
	})
	signal.Ignore(syscall.SIGPIPE) // Ctrl-C also kills the process that reads the log
	m, err := r.fit(ctx)
	if m != nil && f.isWorkerRank() {
		return nil // rank 0 saves the model and reports an interruption
	}
	if err != nil {
		return r.checkpoint.saveOnError(m, err)
	}
	r.log.printStopReason(m.Info.Stop)
	if f.options.TuneBias {
		r.log.printf("Best bias: %g\n", m.Info.OutsideBias)
	}
	return r.saveResults(m)
}

// prepare validates the outputs, and loads the templates, word lists and initial model.
func (r *trainingRun) prepare() (err error) {
	if err := r.prepareOutputs(); err != nil {
		return err
	}
	if err := r.loadTemplates(); err != nil {
		return err
	}
	if r.training, err = pipeline.NewTraining(r.flags.options); err != nil {
		return err
	}
	if err := r.readLexicons(); err != nil {
		return err
	}
	if r.flags.initPath != "" {
		if r.training.Options.Trainer.Init, err = pipeline.OpenModel(r.flags.initPath, r.flags.options.Reader.Encoding); err != nil {
			return err
		}
	}
	return r.outputFiles.checkFormats(r.training.CheckFormat)
}

func (r *trainingRun) prepareOutputs() (err error) {
	if r.flags.isWorkerRank() {
		r.checkpoint = new(checkpoint)
		return nil
	}
	inputs := r.flags.listInputs(r.templatePath, r.dataPath)
	if r.outputFiles, err = r.flags.resolveOutputs(r.modelPath, inputs...); err != nil {
		return err
	}
	if r.checkpoint, err = newCheckpoint(r.modelPath, r.flags.initPath, r.flags.options.Trainer.Threads, inputs); err != nil {
		return err
	}
	if atomicfile.SameFile(r.flags.reportPath, r.checkpoint.path) {
		return cli.Usagef("--report would overwrite the checkpoint %s", r.checkpoint.path)
	}
	if r.flags.quiet {
		return nil
	}
	return atomicfile.CheckStdout(append(inputs, r.flags.initPath)...)
}

func (r *trainingRun) loadTemplates() (err error) {
	options := &r.flags.options
	if options.Reader.Format == corpus.CRFsuite {
		options.Templates = template.NewAttributeSet()
		return nil
	}
	if strings.HasPrefix(r.templatePath, builtin.Prefix) {
		return options.UseBuiltin(r.templatePath)
	}
	if options.Templates, err = readTemplates(r.templatePath, options.Reader.Encoding); err != nil {
		return detectSwappedArguments(err, r.dataPath, options.Reader.Encoding)
	}
	return nil
}

func (r *trainingRun) readInputs() (err error) {
	var devName string
	var devContent []byte
	if r.flags.devPath != "" {
		if devName, devContent, err = r.bufferInput(r.flags.devPath); err != nil {
			return err
		}
	}
	if err := r.readData(); err != nil {
		return detectSwappedArguments(err, r.dataPath, r.flags.options.Reader.Encoding)
	}
	if err := r.outputFiles.checkFormats(r.training.CheckFormat); err != nil {
		return err
	}
	if r.flags.devPath != "" {
		if err := r.training.SetDevSet(devName, devContent); err != nil {
			return err
		}
	}
	r.log.printSummary(r.training.Data)
	for _, warning := range r.training.Warnings {
		r.log.endStage(true)
		fmt.Fprintln(os.Stderr, "crflearn:", warning)
	}
	return nil
}

func (r *trainingRun) readData() error {
	if content := r.dataContent; content != nil {
		r.dataContent = nil
		r.log.startReading()
		return r.training.Read(context.Background(), bytes.NewReader(content), r.dataName)
	}
	file, name, err := openInput(r.dataPath)
	if err != nil {
		return err
	}
	defer file.Close()
	return r.training.Read(context.Background(), r.log.trackReading(file), name)
}

func (r *trainingRun) chooseCost() error {
	search, err := r.training.SearchCosts(context.Background(), r.log.startSearch)
	if search != nil {
		r.log.printSearchResults(search)
	}
	return err
}

func (r *trainingRun) fit(ctx context.Context) (*model.Model, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r.log.startTraining()
	return r.training.Fit(ctx, func(p pipeline.Pass) {
		extraFields := ""
		if p.HasDevScore {
			r.curve = append(r.curve, report.Point{Pass: p.Trainer.Number, Objective: p.Trainer.Objective, Score: p.DevScore})
			extraFields = fmt.Sprintf(" dev=%.2f", p.DevScore)
		}
		r.log.printPass(p.Trainer, extraFields)
		if r.log.err != nil {
			stop(r.log.err)
		}
		if err := r.checkpoint.saveIfDue(func() *model.Model { return p.Trainer.Model(nil) }); err != nil {
			r.log.printf("Training continues, but %s\n", option.Describe(err, cli.FormatFlag))
			r.log.startStage("Training")
		}
	})
}

func (r *trainingRun) saveResults(m *model.Model) error {
	if initial := r.training.Options.Trainer.Init; initial != nil {
		initial.Close() // the output may replace its file
	}
	if err := r.outputFiles.save(m, r.flags.options.Trainer.Threads, r.log.startSaving()); err != nil {
		return err
	}
	err := r.checkpoint.remove()
	if r.flags.devPath != "" {
		err = cmp.Or(r.evaluateDevSet(m), err)
	}
	r.log.printElapsed()
	return cmp.Or(err, r.log.err)
}

// evaluateDevSet scores the saved model on the --dev file, and writes the report.
func (r *trainingRun) evaluateDevSet(m *model.Model) error {
	evaluation, err := r.training.EvaluateDevSet(m, r.flags.reportPath != "")
	if err != nil {
		return err
	}
	r.log.printf("Held-out score: %.2f, from pass %d\n", evaluation.Scores.SelectionMetric(), m.Info.Passes)
	page := evaluation.Page
	if page == nil {
		return nil
	}
	page.Title = r.modelPath + " on " + r.flags.devPath
	page.Curve = r.curve
	return atomicfile.Write(r.flags.reportPath, page.Write)
}
