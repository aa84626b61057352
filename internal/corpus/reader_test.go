package corpus

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll renders sentences as "a,B b,E|c,S|", up to the first error.
func readAll(r io.Reader, o Options) (string, error) {
	reader, err := NewReader(r, "in", o)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	var b Batch
	for {
		if err := reader.Next(&b); err == io.EOF {
			return out.String(), nil
		} else if err != nil {
			return out.String(), err
		}
		err := b.Parse()
		out.WriteString(formatBatch(&b))
		if err != nil {
			return out.String(), err
		}
	}
}

func formatBatch(b *Batch) string {
	var out []byte
	for s := range b.Len() {
		var rows [][]byte
		for token := int(b.Sentences[s]); token < int(b.Sentences[s+1]); token++ {
			var cells [][]byte
			for column := range b.Width(token) {
				cell := b.Cell(token, column)
				if value := b.Value(int(b.Rows[token]) + column); value != 1 {
					cell = fmt.Appendf(nil, "%s=%g", cell, value)
				}
				cells = append(cells, cell)
			}
			rows = append(rows, bytes.Join(cells, []byte(",")))
		}
		if b.Weight(s) != 1 {
			out = fmt.Appendf(out, "%g*", b.Weight(s))
		}
		out = append(append(out, bytes.Join(rows, []byte(" "))...), '|')
	}
	return string(out)
}

type readCase struct {
	name, input string
	options     Options
	expected    string
	errorPrefix string // empty if no error is expected
}

// runReadCases reads each case at once, one byte per read, and with EOF on the last read.
func runReadCases(t *testing.T, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			c.assertResult(t, strings.NewReader(c.input))
			c.assertResult(t, iotest.OneByteReader(strings.NewReader(c.input)))
			c.assertResult(t, iotest.DataErrReader(strings.NewReader(c.input)))
		})
	}
}

func (c readCase) assertResult(t *testing.T, r io.Reader) {
	t.Helper()
	actual, err := readAll(r, c.options)
	if actual != c.expected {
		t.Errorf("sentences = %q, expected %q", actual, c.expected)
	}
	if (err != nil) != (c.errorPrefix != "") || err != nil && !strings.HasPrefix(err.Error(), c.errorPrefix) {
		t.Errorf("error = %v, expected %q", err, c.errorPrefix)
	}
}

var labelledOptions = Options{Labelled: true}

func TestColumns(t *testing.T) {
	runReadCases(t, []readCase{
		{"plain", "a B\nb\tE\n\nc  S\n\n", labelledOptions, "a,B b,E|c,S|", ""},
		{"empty", "", labelledOptions, "", ""},
		{"only blank lines", "\n \t\n\r\n", labelledOptions, "", ""},
		{"no last line end", "a B\nb E", labelledOptions, "a,B b,E|", ""},
		{"extra blank lines", "\n\na S\n \t\n\n\nb S \n \n", labelledOptions, "a,S|b,S|", ""},
		{"line ends", "a B\r\nb E\r\r\n\r\r\nc S\n\r\nd S\r", labelledOptions, "a,B b,E|c,S|d,S|", ""},
		{"CR alone", "a S\n\nb B\rc E\r", labelledOptions, "a,S|", "in:3: carriage return"},
		{"other spaces are text", "\u3000 S\n\u00a0\v S\n# S\n", labelledOptions, "\u3000,S \u00a0\v,S #,S|", ""},
		{"bytes", "\xd6\xd0 S\n", labelledOptions, "\xd6\xd0,S|", ""},
		{"indented", "  a B\n\tb M\n \tc E\n", labelledOptions, "a,B b,M c,E|", ""},
		{"all indented by tabs", "\ta B\n\tb E\n\n\tc S\n", labelledOptions, "a,B b,E|c,S|", ""},
		{"blank tokens", "a x S\n \ty S\n\tz S\n", labelledOptions, "a,x,S  ,y,S ,z,S|", ""},
		{"blank token first", "\ty S\na x S\n", labelledOptions, ",y,S a,x,S|", ""},
		{"sentence of one space first", " \ty S\n\na x S\n", labelledOptions, " ,y,S|a,x,S|", ""},
		{"blank token beside a gold column", "a S\n\n \tS\n\n\tS\nb S\n", Options{}, "a,S| ,S|,S b,S|", ""},
		{"blank token where widths change", "a\n\nb S\n \tS\n\n\tc\nd\n", Options{}, "a|b,S  ,S|c d|", ""},
		{"blank token that the model needs", "a x S\n\ty\n", Options{MinColumnCount: 2}, "a,x,S ,y|", ""},
		{"ragged", "a S\n\nb B\nc x E\n", labelledOptions, "a,S|", "in:4: expected 2 columns as in the first row, found 3"},
		{"ragged when tagging", "a\nb x y\n", Options{}, "a b,x,y|", ""},
		{"no label", "\na\nb\n", labelledOptions, "", "in:2: no label column"},
		{"no label after the columns", "a x\n", Options{Labelled: true, MinColumnCount: 2}, "", "in:1: expected 2 columns for the templates and then a label"},
		{"too few columns", "a x\n\nb y\nc\n", Options{MinColumnCount: 2}, "a,x|", "in:4: expected at least 2 columns"},
		{"the first of two errors", "a S\n\nb\nc\x00 S\n", labelledOptions, "a,S|", "in:3: expected 2"},
	})
}
