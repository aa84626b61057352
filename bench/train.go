package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

const trainTask = "Train"

// quickPasses is how many of CRF++'s passes quick mode times.
const quickPasses = 4

func (b *bench) runTrainSuite(j *job) error {
	for _, t := range b.tools {
		if err := b.train(j, t.withFlags()); err != nil {
			return err
		}
	}
	return nil
}

// runKernelSetSuite adds rows to the tables of the train and tag suites.
func (b *bench) runKernelSetSuite(j *job) error {
	for _, kernelSet := range kernelSets {
		if err := errors.Join(b.train(j, kernelSet), b.tag(j, kernelSet)); err != nil {
			return err
		}
	}
	return nil
}

// runThreadSuite shows whether memory stays flat as threads are added.
func (b *bench) runThreadSuite(j *job) error {
	return errors.Join(b.train(j, crfkit.withFlags("-p1")), b.train(j, crfkit.withFlags("-p16")))
}

func (b *bench) runSGDSuite(j *job) error {
	if j.algorithm != "CRF-L2" {
		return nil
	}
	return b.train(j, crfkit.withFlags("-a", "SGD"))
}

// errUnsupported means that a tool does not support a job.
var errUnsupported = errors.New("unable")

// prepareTraining converts the input, which is not timed, and returns the training process.
func (b *bench) prepareTraining(j *job, c configuration, model string, passes int) (process, error) {
	data, err := b.prepareInput(c.tool, j, j.train)
	if err != nil {
		return process{}, err
	}
	args := c.train(j, data, model, passes)
	if args == nil {
		return process{}, fmt.Errorf("%w to train by %s", errUnsupported, j.algorithm)
	}
	return process{args: slices.Concat([]string{b.getProgramPath(c.tool, c.trainer)}, args, c.flags), env: c.env, passPattern: c.passPattern}, nil
}

// train times one training and scores its model.
func (b *bench) train(j *job, c configuration) error {
	if !b.isToolEnabled(c.tool, j) {
		return nil
	}
	r := newResult(trainTask, j, c)
	model := b.getWorkPath(j.name, c.name, "timed")
	defer os.Remove(model)
	passes := 0
	if b.quick && c.tool == crfpp && j.passes > quickPasses && j.algorithm != "MIRA" { // MIRA's passes get shorter
		passes = quickPasses
	}
	p, err := b.prepareTraining(j, c, model, passes)
	if errors.Is(err, errUnsupported) {
		r.Note = err.Error()
		return b.results.add(r)
	} else if err != nil {
		return err
	}
	if c.tool != crfkit && passes == 0 {
		p.timeout = b.getTimeout(c.tool)
	}
	m, err := p.runMedian()
	if err != nil {
		return err
	}
	r.Seconds, r.Peak, r.Passes, r.Objective = m.elapsed.Seconds(), m.peak, len(m.passTimes), m.objective
	r.PassSeconds = m.getLatePassDuration().Seconds()
	switch {
	case m.timedOut:
		r.Kind, r.Note = lowerBound, "stopped unfinished"
	case len(m.passTimes) == quickPasses && passes > 0:
		r.Seconds, r.Passes, r.Objective = extrapolateDuration(m, j.passes).Seconds(), j.passes, 0
		r.Kind, r.Note = estimate, fmt.Sprintf("scaled from %d passes", quickPasses)
	default:
		err = b.recordModelMetrics(&r, j, c, model)
	}
	return cmp.Or(err, b.results.add(r))
}

func (b *bench) getTimeout(t *tool) time.Duration {
	if timeout, set := b.timeouts[t.name]; set || !b.quick {
		return timeout
	}
	return quickTimeout
}

// extrapolateDuration estimates the time of a run with more passes than m had.
func extrapolateDuration(m measurement, passes int) time.Duration {
	return m.elapsed + m.getLatePassDuration()*time.Duration(passes-len(m.passTimes))
}

// recordModelMetrics sets the size and scores of a trained model in r, and caches the model for the tagging suites if it
// was trained with the job's own settings.
func (b *bench) recordModelMetrics(r *result, j *job, c configuration, model string) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	r.ModelBytes = info.Size()
	r.Accuracy, r.F1, err = b.evaluateModel(j, c.tool, model)
	if err != nil || c.setting != "" {
		return err
	}
	cachedPath := b.getWorkPath(j.name, c.name, "model")
	b.trained[cachedPath] = true
	return os.Rename(model, cachedPath)
}

// getOrTrainModel returns the path of a model for t. Tagging time depends on a model's size and not on its weight values,
// so CRF++ uses a conversion of crfkit's model, and under L2 other peers train for two passes, after which all weights
// exist.
func (b *bench) getOrTrainModel(j *job, t *tool) (string, error) {
	model := b.getWorkPath(j.name, t.name, "model")
	_, err := os.Stat(model)
	if b.trained[model] || err == nil && t != crfkit && t != crfpp {
		return model, nil
	}
	var p process
	switch {
	case t == crfpp:
		var nativeModel string
		nativeModel, err = b.getOrTrainModel(j, crfkit)
		p.args = []string{b.getProgramPath(crfkit, crfkit.trainer), "-C", "--format", "crfpp", nativeModel, model}
	case t != crfkit && j.algorithm == "CRF-L2" && j.l1 == 0:
		p, err = b.prepareTraining(j, t.withFlags(), model, 2)
	default:
		p, err = b.prepareTraining(j, t.withFlags(), model, 0)
	}
	if err == nil {
		_, err = p.run()
	}
	b.trained[model] = err == nil
	return model, err
}
