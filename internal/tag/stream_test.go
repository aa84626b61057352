package tag_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/tag/tagtest"
)

func newStream(e *tag.Engine, in io.Reader, batchBytes int, style output.Style, to io.Writer) *tag.Stream {
	reader := tagtest.Must(corpus.NewReader(in, "input", corpus.Options{MinColumnCount: e.Model.Columns, BatchBytes: batchBytes}))
	return &tag.Stream{Engine: e, Next: reader.Next, NewPrinter: func() tag.Printer { return output.NewPrinter(e, style) }, Writer: to}
}

func drawInput(r *rand.Rand, sentenceCount int) string {
	var text strings.Builder
	for i := range sentenceCount {
		for range 1 + r.IntN(8) {
			fmt.Fprintf(&text, "%c b 1 %d\n", 'a'+r.IntN(5), i)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func TestOutputIndependentOfThreadsAndBatchSize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	m, input := tagtest.DrawSample(r, 3, 40, 40).Model, drawInput(r, 300)
	for _, style := range []output.Style{{}, {Verbose: 2}, {Verbose: 1, Paths: 4}, {Format: output.JSON, Paths: 2}, {Format: output.Tagged}} {
		var expected, actual strings.Builder
		err := errors.Join(
			newStream(tag.NewEngine(m, 1), strings.NewReader(input), 1<<20, style, &expected).Run(),
			newStream(tag.NewEngine(m, 4), strings.NewReader(input), 50, style, &actual).Run())
		if err != nil || actual.String() != expected.String() || strings.Count(actual.String(), "\n") < 300 {
			t.Errorf("%+v: the outputs differ (%v)", style, err)
		}
	}
}

func TestPartialFlushPreservesOrder(t *testing.T) {
	m := tagtest.DrawSample(rand.New(rand.NewPCG(1, 2)), 3, 40).Model
	input := strings.Repeat("a b 1 first\n", 30) + "\n" + strings.Repeat("a b 1 second\n", 30) + "\n"
	var out strings.Builder
	if err := newStream(tag.NewEngine(m, 2), strings.NewReader(input), 400, output.Style{Paths: 20000}, &out).Run(); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Count(text, "#") != 40000 || strings.LastIndex(text, "first") > strings.Index(text, "second") {
		t.Error("paths are missing or out of order")
	}
}

func TestErrorFollowsEarlierSentences(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	m, validInput := tagtest.DrawSample(r, 3, 40).Model, drawInput(r, 100)
	var out strings.Builder
	err := newStream(tag.NewEngine(m, 4), strings.NewReader(validInput+"a b 1\nshort\n\n"+validInput+"short\n"), 64, output.Style{}, &out).Run()
	lines := strings.Count(validInput, "\n")
	if expected := fmt.Sprintf("input:%d: ", lines+2); err == nil || !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("error %v, expected one at %s", err, expected)
	}
	if actual := strings.Count(out.String(), "\n"); actual != lines {
		t.Errorf("%d lines written, expected %d", actual, lines)
	}
}

// A stream that waited for more input, before writing or failing, would hang here.
func TestPipeOutputDoesNotWaitForMoreInput(t *testing.T) {
	m := tagtest.DrawSample(rand.New(rand.NewPCG(1, 2)), 3, 40).Model
	in, inputWriter := io.Pipe()
	outputReader, out := io.Pipe()
	defer inputWriter.Close()
	result := make(chan error)
	go func() {
		result <- newStream(tag.NewEngine(m, 4), in, 0, output.Style{Format: output.Tagged}, out).Run()
	}()
	lines := bufio.NewScanner(outputReader)
	for i := range 20 {
		fmt.Fprintf(inputWriter, "w%d b 1\n\n", i)
		lines.Scan()
		if !strings.HasPrefix(lines.Text(), fmt.Sprintf("w%d/L", i)) {
			t.Fatalf("output line %d is %q", i, lines.Text())
		}
	}
	fmt.Fprint(inputWriter, "short\n\n")
	if err := <-result; err == nil {
		t.Error("a short row gave no error")
	}
}

func TestWriteErrorStopsStream(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	closed, out := io.Pipe()
	closed.Close()
	err := newStream(tag.NewEngine(tagtest.DrawSample(r, 3, 40).Model, 4), strings.NewReader(drawInput(r, 100)), 64, output.Style{}, out).Run()
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("error %v, expected %v", err, io.ErrClosedPipe)
	}
}

func BenchmarkStream(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	e, input := tag.NewEngine(tagtest.DrawSample(r, 22, 200).Model, 1), drawInput(r, 20000)
	for _, style := range []output.Style{{}, {Verbose: 2}, {Paths: 10}, {Format: output.JSON}} {
		b.Run(fmt.Sprintf("%+v", style), func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				if err := newStream(e, strings.NewReader(input), e.BatchBytes(), style, io.Discard).Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
