package corpus

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestErrorfReportsLocation(t *testing.T) {
	var b Batch
	reader, _ := NewReader(strings.NewReader("a\n\n\nb\nc\n\n"), "in", Options{BatchBytes: 3})
	for b.TokenCount() < 2 {
		if err := reader.Next(&b); err != nil || b.Parse() != nil {
			t.Fatal(err)
		}
	}
	if actual := b.Errorf(1, "bad").Error(); actual != "in:5: bad" {
		t.Error(actual)
	}
	b.Reset()
	for range 2 {
		b.AddRow("a b", "S")
		b.AddRow("", "S")
		b.EndSentence()
	}
	if err := b.Parse(); err != nil || formatBatch(&b) != "a b,S ,S|a b,S ,S|" {
		t.Error(formatBatch(&b), err)
	}
	if actual := b.Errorf(2, "bad").Error(); actual != "sentence 2, token 1: bad" {
		t.Error(actual)
	}
}

func TestReaderDetectsCharacterTokens(t *testing.T) {
	for text, expected := range map[string]bool{"中 S\ne\u0301 S\n\n": true, "中 S\n中文 S\n\n": false} {
		var b Batch
		reader, _ := NewReader(strings.NewReader(text), "in", labelledOptions)
		if reader.Next(&b) != nil || b.Parse() != nil || reader.HasCharacterTokens() != expected {
			t.Errorf("%q: Characters() = %v", text, !expected)
		}
	}
}

func TestColumnsNormalizeBlanksAndLineEndings(t *testing.T) {
	cell := rapid.StringMatching(`[a-c#!\x01\x7f中\x{3000}]{1,30}`)
	gap, end := rapid.StringMatching(`[ \t]{1,3}`), rapid.StringMatching(`[ \t]{0,2}\r{0,2}\n`)
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(2, 4).Draw(t, "width")
		row := rapid.SliceOfN(cell, width, width)
		var file, expected string
		for _, sentence := range rapid.SliceOfN(rapid.SliceOfN(row, 1, 5), 0, 5).Draw(t, "sentences") {
			var rows []string
			for _, cells := range sentence {
				file += rapid.StringMatching(` {0,2}`).Draw(t, "indent") + strings.Join(cells, gap.Draw(t, "gap")) + end.Draw(t, "end")
				label := cmp.Or(strings.Trim(cells[width-1], "\u3000"), cells[width-1])
				rows = append(rows, strings.Join(cells[:width-1], ",")+","+label)
			}
			file += strings.Repeat(end.Draw(t, "blank"), rapid.IntRange(1, 2).Draw(t, "blanks"))
			expected += strings.Join(rows, " ") + "|"
		}
		actual, err := readAll(strings.NewReader(file), Options{Labelled: true, BatchBytes: rapid.IntRange(1, 300).Draw(t, "batch")})
		if actual != expected || err != nil {
			t.Fatalf("got %q, %v; expected %q", actual, err, expected)
		}
	})
}

// isMismatch reports whether err may come from a test of several sentences for another format.
func isMismatch(err error, format Format) bool {
	return format != Columns && strings.Contains(err.Error(), "input_format")
}

// assertIndependentOfBatchSize reads text in one batch and in batches of batchBytes, and expects the same
// sentences and the same error.
func assertIndependentOfBatchSize(t rapid.TB, text string, o Options, batchBytes int) {
	expected, expectedErr := readAll(strings.NewReader(text), o)
	o.BatchBytes = batchBytes
	actual, err := readAll(strings.NewReader(text), o)
	if expectedErr != nil && expected == "" && isMismatch(expectedErr, o.Format) {
		return // detecting a format mismatch takes several lines
	}
	if actual != expected || fmt.Sprint(err) != fmt.Sprint(expectedErr) {
		t.Fatalf("one batch: %q, %v\nsmall batches: %q, %v", expected, expectedErr, actual, err)
	}
}

func TestResultIndependentOfBatchSize(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "中", "x/n", "[", "]t", " ", "\t", " \t", "\n", "\n", "\n\n", "\r\n", " S\n", "\r", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		o := Options{Format: Format(rapid.IntRange(0, len(formats)-1).Draw(t, "format"))}
		o.Labelled = o.Format.HasLabels() && rapid.Bool().Draw(t, "labelled")
		assertIndependentOfBatchSize(t, strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "text"), ""), o, rapid.IntRange(1, 20).Draw(t, "batch"))
	})
}

func FuzzReader(f *testing.F) {
	for variant := range uint8(2 * len(formats)) {
		f.Add("\ufeff[中/n e\u0301/v]nt\r\n \tS\n\n\ta b\n", variant, uint8(3))
		f.Add("中国 人民\u3000👩\u200d🎨 1/2/CD\n\n", variant, uint8(1))
		f.Add(conlluSample, variant, uint8(9))
		f.Add("[\n"+labelStudioTask+",\n"+jsonlSeeds[1]+"]", variant, uint8(5))
		f.Add("B\ta\\:b:2\t\\\\\r\n@weight:2\n\nE\n", variant, uint8(4))
		f.Add("He PRP B-NP\r\r\nran VBD O\n\nIt PRP\n", variant, uint8(7))
		f.Add("\xff\xfea\x00 \x00S\x00\n\x00", variant, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, variant, batch uint8) {
		o := Options{Format: Format(int(variant/2) % len(formats))}
		o.Labelled = o.Format.HasLabels() && variant%2 == 1
		o.KeepsDocuments = batch%2 == 1
		o.Unit = Unit(batch / 2 % 2)
		o.SplitsTokensAtSpans = batch/4%2 == 1
		assertIndependentOfBatchSize(t, text, o, int(batch))
	})
}
