package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A process is a command to measure.
type process struct {
	args, env   []string
	timeout     time.Duration  // after which it is killed; 0 for none
	passPattern *regexp.Regexp // if set, its output is a training log
	output      io.Writer      // receives stdout if passPattern is nil; nil is the null device
}

// A measurement is the result of one run of a process.
type measurement struct {
	elapsed   time.Duration
	timedOut  bool
	peak      memoryUsage
	passTimes []time.Duration // when each was logged
	objective float64         // at the last pass
}

// getLatePassDuration returns the mean duration of up to four final passes, or 0 if fewer than two were logged.
func (m measurement) getLatePassDuration() time.Duration {
	last := m.passTimes[max(len(m.passTimes)-5, 0):]
	if len(last) < 2 {
		return 0
	}
	return (last[len(last)-1] - last[0]) / time.Duration(len(last)-1)
}

func (p process) run() (measurement, error) {
	resetPeakRSS()
	ctx := context.Background()
	if p.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.timeout)
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
	cmd.Env = append(os.Environ(), p.env...)
	log := &logReader{passPattern: p.passPattern}
	cmd.Stdout, cmd.Stderr = p.output, log
	if p.passPattern != nil {
		cmd.Stdout = log
	}
	log.start = time.Now()
	err := cmd.Run()
	m := measurement{elapsed: time.Since(log.start), timedOut: err != nil && ctx.Err() != nil, passTimes: log.passTimes, objective: log.objective}
	if err != nil && !m.timedOut {
		return m, fmt.Errorf("%s: %w: %s", strings.Join(p.args, " "), err, log.lastLine)
	}
	m.peak = getPeakRSS(cmd.ProcessState)
	return m, nil
}

// runMedian returns the median of 21 runs if the first takes under 50 ms, of 3 if under 2.5 s, and otherwise the first
// run.
func (p process) runMedian() (measurement, error) {
	var runs []measurement
	for runCount := 1; len(runs) < runCount; {
		m, err := p.run()
		if err != nil || m.timedOut {
			return m, err
		}
		runs = append(runs, m)
		switch first := runs[0].elapsed; {
		case first < 50*time.Millisecond:
			runCount = 21
		case first < 2500*time.Millisecond:
			runCount = 3
		}
	}
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return runs[len(runs)/2], nil
}

// A logReader records the time and objective of each pass as the log is written.
type logReader struct {
	passPattern *regexp.Regexp
	start       time.Time
	pending     []byte
	lastLine    string
	passTimes   []time.Duration
	objective   float64
}

func (l *logReader) Write(p []byte) (int, error) {
	l.pending = append(l.pending, p...)
	for {
		line, rest, hasNewline := bytes.Cut(l.pending, []byte("\n"))
		if !hasNewline {
			return len(p), nil
		}
		l.pending, l.lastLine = rest, cmp.Or(string(line), l.lastLine)
		if l.passPattern == nil {
			continue
		}
		if match := l.passPattern.FindSubmatch(line); match != nil {
			l.passTimes = append(l.passTimes, time.Since(l.start))
			l.objective, _ = strconv.ParseFloat(string(match[1]), 64) // 0 is shown as unknown
		}
	}
}

// measurePipeLatency sends a tagger one sentence at a time and waits for each response. It returns the mean latency,
// excluding the first sentence, which includes startup.
func measurePipeLatency(args []string, sentences [][]byte) (time.Duration, error) {
	cmd := exec.Command(args[0], args[1:]...)
	in, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	responses := bufio.NewReader(out)
	var start time.Time
	for i, sentence := range sentences {
		if i == 1 {
			start = time.Now()
		}
		if err = sendAndReceive(in, responses, sentence); err != nil {
			break
		}
	}
	elapsed := time.Since(start)
	in.Close()
	return elapsed / time.Duration(len(sentences)-1), cmp.Or(cmd.Wait(), err)
}

func sendAndReceive(in io.Writer, responses *bufio.Reader, sentence []byte) error {
	_, err := in.Write(sentence)
	for line := []byte(nil); err == nil && len(line) != 1; {
		line, err = responses.ReadBytes('\n')
	}
	return err
}
