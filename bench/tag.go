package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

func (b *bench) runTagSuite(j *job) error {
	for _, t := range b.tools {
		if err := b.tag(j, t.withFlags()); err != nil {
			return err
		}
	}
	return b.tag(j, crfkit.withFlags("-p1"))
}

// runProbabilitySuite times the outputs that only CRF++ shares with crfkit.
func (b *bench) runProbabilitySuite(j *job) error {
	for _, flag := range []string{"-v1", "-v2", "-n10"} {
		if err := errors.Join(b.tag(j, crfkit.withFlags(), flag), b.tag(j, crfpp.withFlags(), flag)); err != nil {
			return err
		}
	}
	return nil
}

// buildTagCommand returns the command that tags the file input, or standard input if that is "".
func (b *bench) buildTagCommand(j *job, c configuration, model, input string, extraFlags ...string) []string {
	args := slices.Concat([]string{b.getProgramPath(c.tool, c.tagger)}, c.tag, []string{model}, c.flags, extraFlags)
	if c.tool == crfkit && j.hasAttributes() {
		args = append(args, "--from", "crfsuite")
	}
	switch {
	case input == "":
		return args
	case c.formatInput != nil:
		return append(args, c.formatInput(input)...)
	}
	return append(args, input)
}

// withModel calls measure if c's tool is enabled and supports the job, and records the result.
func (b *bench) withModel(task string, j *job, c configuration, measure func(r *result, model string) error) error {
	if !b.isToolEnabled(c.tool, j) {
		return nil
	}
	r := newResult(task, j, c)
	model, err := b.getOrTrainModel(j, c.tool)
	if errors.Is(err, errUnsupported) {
		return nil
	}
	if err == nil {
		err = measure(&r, model)
	}
	if err != nil {
		return err
	}
	return b.results.add(r)
}

// timeTagging times the tagging of the first size bytes of the job's text, and counts their tokens.
func (b *bench) timeTagging(j *job, c configuration, model string, size int, flags []string, timer func(process) (measurement, error)) (measurement, int, error) {
	text := b.getWorkPath("text")
	tokens, err := writeText(text, j, size)
	if err != nil {
		return measurement{}, 0, err
	}
	input, err := b.prepareInput(c.tool, j, text)
	if c.rawText {
		input = b.getWorkPath("raw")
		err = writeRawText(input, text)
	}
	defer os.Remove(input)
	if err != nil {
		return measurement{}, 0, err
	}
	m, err := timer(process{args: b.buildTagCommand(j, c, model, input, flags...), env: c.env})
	return m, tokens, err
}

func (b *bench) formatTagTask(flags ...string) string {
	return strings.TrimSpace(fmt.Sprintf("Tag %g MB %s", b.megabytes, strings.Join(flags, " ")))
}

// probeBytes is the size of the first sample on which a peer is timed.
const probeBytes = 250_000

// tag times the tagging of b.megabytes of text. A slow peer tags a sample, and its time is estimated as startup + (elapsed
// - startup) × total tokens / sample tokens.
func (b *bench) tag(j *job, c configuration, flags ...string) error {
	return b.withModel(b.formatTagTask(flags...), j, c, func(r *result, model string) error {
		totalBytes := int(b.megabytes * 1e6)
		size, timer := totalBytes, process.runMedian
		var startup, m measurement
		var firstTokens, tokens int
		var err error
		if c.tool != crfkit && totalBytes > probeBytes {
			size, timer = probeBytes, process.run
			startup, firstTokens, err = b.timeTagging(j, c, model, 1, flags, timer)
		}
		for next := size; err == nil && next > 0; next = getNextSampleSize(size, totalBytes, m.elapsed.Seconds(), startup.elapsed.Seconds(), b.tagSeconds) {
			size = next
			m, tokens, err = b.timeTagging(j, c, model, size, flags, timer)
		}
		r.Seconds, r.Peak, r.Tokens = m.elapsed.Seconds(), m.peak, tokens
		if err != nil || size == totalBytes {
			return err
		}
		r.Tokens, err = writeText(os.DevNull, j, totalBytes)
		scale := float64(r.Tokens-firstTokens) / float64(max(tokens-firstTokens, 1))
		r.Seconds = startup.elapsed.Seconds() + (m.elapsed-startup.elapsed).Seconds()*scale
		r.Kind, r.Note = estimate, fmt.Sprintf("scaled from %.1f MB", float64(size)/1e6)
		return err
	})
}

// getNextSampleSize returns the next sample size in bytes, given that size took seconds, or 0 if that sample suffices. The
// tagging time must exceed startup, whose variance would otherwise dominate the estimate.
func getNextSampleSize(size, totalBytes int, seconds, startup, targetSeconds float64) int {
	taggingSeconds := seconds - startup
	if size >= totalBytes || taggingSeconds >= max(startup, targetSeconds/2) {
		return 0
	}
	const maxGrowthFactor = 16
	targetSeconds = max(targetSeconds, 2*startup)
	return int(min(float64(totalBytes), float64(size)*targetSeconds/max(taggingSeconds, targetSeconds/maxGrowthFactor)))
}

func (b *bench) runStartupSuite(j *job) error {
	for _, t := range b.tools {
		err := b.withModel("Start, tag one sentence, exit", j, t.withFlags(), func(r *result, model string) error {
			m, _, err := b.timeTagging(j, t.withFlags(), model, 1, nil, process.runMedian)
			r.Seconds, r.Peak = m.elapsed.Seconds(), m.peak
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// runPipeSuite leaves out CRFsuite, which waits for a full buffer of input.
func (b *bench) runPipeSuite(j *job) error {
	sentences, err := readPipeSentences(j)
	if err != nil || len(sentences) < 2 {
		return err
	}
	for _, c := range []configuration{crfkit.withFlags(), crfpp.withFlags(), wapiti.withFlags()} {
		err := b.withModel("One sentence at a time over a pipe", j, c, func(r *result, model string) error {
			var latencies [3]time.Duration
			var err error
			for i := 0; i < len(latencies) && err == nil; i++ {
				latencies[i], err = measurePipeLatency(b.buildTagCommand(j, c, model, ""), sentences)
			}
			slices.SortFunc(latencies[:], cmp.Compare)
			r.Seconds, r.Note = latencies[1].Seconds(), fmt.Sprintf("mean of %d sentences", len(sentences)-1)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
