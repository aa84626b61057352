package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/model"
)

// checkpointInterval bounds the training time that SIGKILL can lose, to within one pass.
const checkpointInterval = 3 * time.Minute

// A checkpoint is the file MODEL.partial, which holds the weights of unfinished training.
type checkpoint struct {
	path         string // empty if the model goes to a pipe or a device, or another rank saves it
	threads      int
	nextSaveTime time.Time
	isOwned      bool // this run wrote it or resumed from it, and so may remove it
}

func newCheckpoint(modelPath, initPath string, threads int, inputs []string) (*checkpoint, error) {
	info, err := os.Stat(modelPath)
	if err == nil && !info.Mode().IsRegular() || strings.HasPrefix(modelPath, "/dev/std") || strings.HasPrefix(modelPath, "/dev/fd/") {
		return new(checkpoint), nil
	}
	p := &checkpoint{path: modelPath + ".partial", threads: threads, nextSaveTime: time.Now().Add(checkpointInterval)}
	p.isOwned = filepath.Clean(initPath) == filepath.Clean(p.path)
	return p, atomicfile.Check(p.path, inputs...)
}

func (p *checkpoint) save(m *model.Model) error {
	err := outputs{{p.path, model.Native}}.save(m, p.threads, io.Discard)
	p.nextSaveTime = time.Now().Add(checkpointInterval)
	p.isOwned = p.isOwned || err == nil
	return err
}

func (p *checkpoint) saveIfDue(snapshot func() *model.Model) error {
	if p.path == "" || time.Now().Before(p.nextSaveTime) {
		return nil
	}
	return p.save(snapshot())
}

// saveOnError saves m, whose training stopped with the error cause, and returns the error to report. m may be nil.
func (p *checkpoint) saveOnError(m *model.Model, cause error) error {
	if m == nil || p.path == "" {
		return cause
	}
	if err := p.save(m); err != nil {
		return fmt.Errorf("%w, and the weights so far are lost: %w", cause, err)
	}
	return fmt.Errorf("%w, so training stopped after pass %d\nTo resume, run the same command with --init %s", cause, m.Info.Passes, p.path)
}

// remove deletes the checkpoint if this run wrote it or resumed from it.
func (p *checkpoint) remove() error {
	if !p.isOwned {
		return nil
	}
	return os.Remove(p.path)
}
