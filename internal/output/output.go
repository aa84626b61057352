// Package output formats tagged sentences.
package output

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/tag"
)

// A Format is an output format.
type Format uint8

// The output formats.
const (
	Columns  Format = iota // each row with its label, as CRF++ writes it
	Words                  // words between spaces
	Tagged                 // word/TAG between spaces
	JSON                   // an object with tokens, labels and spans
	CRFsuite               // a label a line, as `crfsuite tag` writes it
	CoNLLU                 // CoNLL-U input with the predicted fields
	JSONL                  // JSONL input with the predicted spans
)

var formatNames = []string{"columns", "words", "tagged", "json", "crfsuite", "conllu", "jsonl"}

// ParseFormat returns the format with the given name.
func ParseFormat(name string) (Format, error) {
	i := slices.Index(formatNames, strings.ToLower(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown format %q: choose one of %s", name, strings.Join(formatNames, ", "))
	}
	return Format(i), nil
}

func (f Format) String() string { return formatNames[f] }

// IsJSON reports whether the format is JSON, which is UTF-8 by definition.
func (f Format) IsJSON() bool { return f == JSON || f == JSONL }

// MaxPaths is the maximum n of n-best.
const MaxPaths = 10_000_000

// A Style selects the output for each sentence.
type Style struct {
	Format  Format
	Verbose int // 1 adds the probabilities of the path and its labels; 2 of all labels
	Paths   int // n-best; 0 is the best path with no heading

	LabelColumn corpus.LabelColumn // the fields that CoNLLU replaces
}

// IsSupported reports whether the format can show Verbose and Paths.
func (s Style) IsSupported() bool {
	return s.Format == Columns || s.Format == JSON || s.Format == CRFsuite || s.Paths == 0 && (s.Verbose == 0 || s.Verbose == 1 && s.Format == JSONL)
}

// HasProbabilities reports whether the style shows any probability.
func (s Style) HasProbabilities() bool { return s.Verbose > 0 || s.Paths > 0 }

// NewPrinter returns a printer for one goroutine.
func NewPrinter(e *tag.Engine, style Style) tag.Printer {
	var print func(*tag.Output, *tag.Sentence) error
	switch style.Format {
	case Columns:
		print = newColumnPrinter(e, style).print
	case Words, Tagged:
		print = newLinePrinter(e, style).print
	case JSON:
		print = newJSONPrinter(e, style).print
	case CRFsuite:
		print = newCRFsuitePrinter(e, style).print
	case CoNLLU:
		return appendTrailer(tag.NewSentencePrinter(newCoNLLUPrinter(e, style).print))
	case JSONL:
		return appendTrailer(tag.NewSentencePrinter(recordPrinter{json: newJSONPrinter(e, style)}.print))
	}
	return tag.NewSentencePrinter(print)
}

// appendTrailer returns a printer that also writes the input after a batch's last sentence.
func appendTrailer(printer tag.Printer) tag.Printer {
	return func(out *tag.Output, t *tag.Tagger) error {
		err := printer(out, t)
		if b, _, _ := t.Result(); err == nil && t.Len() == b.Len() {
			out.Text = b.AppendEcho(out.Text, b.Trailer)
		}
		return err
	}
}

// AppendError appends what stands for a sentence that could not be tagged: an object in JSON, and otherwise an empty line.
func (f Format) AppendError(text []byte, b *corpus.Batch, err error) []byte {
	if !f.IsJSON() {
		return append(text, '\n')
	}
	var prefix, suffix []byte
	if f == JSONL {
		prefix, suffix = b.FindArrayPunctuation()
	}
	text = append(append(text, prefix...), `{"error":`...)
	text = appendQuoted(text, []byte(strings.ToValidUTF8(err.Error(), "\ufffd")))
	if located, ok := errors.AsType[*corpus.Error](err); ok && located.IsRecordNumber {
		text = appendNumber(text, `,"record":`, located.Line)
	} else if ok {
		text = appendNumber(text, `,"line":`, located.Line)
	}
	return append(append(append(text, '}'), suffix...), '\n')
}
