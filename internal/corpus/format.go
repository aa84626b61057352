package corpus

import (
	"fmt"
	"strings"
)

// A Format identifies an input format.
type Format uint8

// The input formats.
const (
	Columns   Format = iota // one token per row, and a blank line after each sentence
	Text                    // a line of raw text; a token is a Unit
	Segmented               // a line of words; a token is a character, labelled by its position in its word
	Tokens                  // a line of words; a token is a word
	Tagged                  // a line of word/TAG pairs; a token is a word, labelled by its tag
	CRFsuite                // a label and a list of attributes per row, and a blank line after each sentence
	CoNLLU                  // the ten fields of Universal Dependencies per row; a token is a word
	JSONL                   // a line of JSON: a text with spans, or tokens with labels
)

// formats holds the implementation of each Format. A new format needs a constant,
// an entry here, and a file format_NAME.go.
var formats = [...]inputFormat{
	Columns:   columnsFormat{},
	Text:      textFormat{},
	Segmented: segmentedFormat{},
	Tokens:    tokensFormat{},
	Tagged:    taggedFormat{},
	CRFsuite:  crfsuiteFormat{},
	CoNLLU:    conlluFormat{},
	JSONL:     jsonlFormat{},
}

// An inputFormat is the syntax of one kind of corpus file. Implementations are
// stateless, because batches are parsed concurrently.
type inputFormat interface {
	getProperties() formatProperties

	// parse appends the sentences of text to b. text is a prefix of b.Text that consists
	// of whole, validated lines. On an error, the sentences before the invalid one stay in b.
	parse(b *Batch, text []byte) error

	// detectMismatch returns an error that names the right format if text, which starts
	// at a file's first non-blank byte, is clearly in another one.
	detectMismatch(text []byte, o *Options) error
}

// formatProperties is what the reader and the validation of options need to know about a format.
type formatProperties struct {
	name      string // the value of the option, also stored in models
	delimiter sentenceDelimiter

	hasLabels          bool // the last cell of a row can be a label
	hasRawText         bool
	hasCharacterTokens bool // every token is one grapheme cluster, under the default Unit

	// columnCount is the number of cells in a row before the label.
	columnCount int

	// documentMarker starts a line of the first sentence of each document. If it is "", each sentence is a document.
	documentMarker string

	allowsLegacyBytes bool // undecoded text need not be UTF-8
	allowsCRInGap     bool // as in textRules
}

// The values of columnCount that are no count.
const (
	inferredColumnCount = 0  // the file's first sentence determines it
	variableColumnCount = -1 // each row has its own
)

// A sentenceDelimiter is what ends a sentence, and so where the reader may end a batch.
type sentenceDelimiter uint8

const (
	lineEndDelimiter   sentenceDelimiter = iota // each line is a sentence, recorded in Batch.Lines
	blankLineDelimiter                          // a sentence is a run of non-blank lines
)

// endsSentence reports whether a line feed after text ends a sentence.
func (d sentenceDelimiter) endsSentence(text []byte) bool {
	if d == lineEndDelimiter {
		return true
	}
	i := len(text) - 1
	for i >= 0 && isBlank(text[i]) {
		i--
	}
	return i < 0 || text[i] == '\n'
}

// appendTerminator appends the line feeds that end the last line and the last sentence of text, which is not empty.
func (d sentenceDelimiter) appendTerminator(text []byte) []byte {
	if text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	if d == blankLineDelimiter {
		text = append(text, '\n')
	}
	return text
}

func (f Format) getProperties() formatProperties { return formats[f].getProperties() }

// ParseFormat returns the format with the given name, in any letter case.
func ParseFormat(name string) (Format, error) {
	var names []string
	for i := range formats {
		if Format(i).String() == strings.ToLower(name) {
			return Format(i), nil
		}
		names = append(names, Format(i).String())
	}
	return 0, fmt.Errorf("unknown format %q: choose one of %s", name, strings.Join(names, ", "))
}

func (f Format) String() string { return f.getProperties().name }

// MarshalText returns the format's name.
func (f Format) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText sets the format by its name.
func (f *Format) UnmarshalText(name []byte) (err error) {
	*f, err = ParseFormat(string(name))
	return err
}

// HasCharacterTokens reports whether the format's tokens are characters, under the default Unit.
func (f Format) HasCharacterTokens() bool { return f.getProperties().hasCharacterTokens }

// HasRawText reports whether the format has text that is split by Options.Unit.
func (f Format) HasRawText() bool { return f.getProperties().hasRawText }

// HasLabels reports whether the format can contain labels.
func (f Format) HasLabels() bool { return f.getProperties().hasLabels }

// IsLineDelimited reports whether each sentence is one line.
func (f Format) IsLineDelimited() bool { return f.getProperties().delimiter == lineEndDelimiter }
