package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
)

func TestCheckpointIsSavedPeriodically(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, err := modelio.Load("text", strings.NewReader("version: 100\ncost-factor: 1\nmaxid: 2\nxsize: 1\n\nX\nY\n\nU\n\n0 U\n\n1\n2\n"))
		if err != nil {
			t.Fatal(err)
		}
		p, err := newCheckpoint(filepath.Join(t.TempDir(), "model"), "", 1, nil)
		saveCount := 0
		for minute := 0; minute < 10 && err == nil; minute++ {
			time.Sleep(time.Minute)
			err = p.saveIfDue(func() *model.Model { saveCount++; return m })
		}
		if err != nil || saveCount != 3 {
			t.Fatalf("%d saves in ten minutes, error %v; expected 3", saveCount, err)
		}
		saved, err := modelio.Open(p.path)
		if err != nil || saved.WeightCount() != 2 {
			t.Fatalf("the checkpoint is incomplete: %v", err)
		}
		saved.Close()
		if err := p.remove(); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(p.path); err == nil {
			t.Error("the checkpoint was not removed")
		}
	})
}
