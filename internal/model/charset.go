package model

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
)

// A KeySampler is a Table that can visit a deterministic sample of its keys without reading all of them.
// It skips keys that it cannot read; a lookup of those reports the error.
type KeySampler interface{ SampleKeys(visit func(key []byte)) }

// Charset returns the charset that input must have to match the model's features,
// judged by a sample of them. It is the value of corpus.Options.ExpectedCharset.
func (m *Model) Charset() corpus.Charset {
	m.charsetOnce.Do(func() { m.charset = m.sampleCharset() })
	return m.charset
}

func (m *Model) sampleCharset() corpus.Charset {
	if m.NeedsUTF8 || m.CellEncoding.NeedsConversion() {
		return corpus.UTF8Charset
	}
	counter := newCharsetCounter(m)
	for _, t := range m.Tables() {
		if sampler, ok := t.(KeySampler); ok {
			sampler.SampleKeys(counter.add)
		}
	}
	return counter.whole.classify()
}

// byteCounts counts the non-ASCII bytes that are part of a valid UTF-8 sequence, and the others.
type byteCounts struct{ valid, invalid int }

func (c *byteCounts) add(text []byte) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size > 1 {
			c.valid += size
		} else if r == utf8.RuneError {
			c.invalid++
		}
		text = text[size:]
	}
}

// classify tolerates both a few corrupt tokens in UTF-8 data and legacy codes that are valid UTF-8 by chance.
func (c byteCounts) classify() corpus.Charset {
	const minValidRatio = 9
	switch {
	case c.valid > minValidRatio*c.invalid:
		return corpus.UTF8Charset
	case c.invalid > c.valid:
		return corpus.LegacyCharset
	}
	return corpus.UnknownCharset
}

// A charsetCounter counts the bytes of a model's labels and keys. Wapiti's %m
// can split a character, so the keys of those patterns are counted separately.
type charsetCounter struct {
	whole, split  byteCounts
	splitPrefixes [][]byte // the constant prefix of each pattern with %m
}

var (
	wapitiMatchMacro    = regexp.MustCompile(`%[mM]\[`)
	wapitiBytewiseMacro = regexp.MustCompile(`%[XtTmM]\[`)
)

func newCharsetCounter(m *Model) *charsetCounter {
	c := new(charsetCounter)
	for _, label := range m.Labels {
		c.whole.add([]byte(label))
	}
	for _, line := range m.Templates.Lines() {
		if m.Templates.Dialect == template.Wapiti && wapitiMatchMacro.MatchString(line) {
			prefix, _, _ := strings.Cut(line, "%")
			c.splitPrefixes = append(c.splitPrefixes, []byte(prefix))
		}
	}
	return c
}

func (c *charsetCounter) add(key []byte) {
	if slices.ContainsFunc(c.splitPrefixes, func(prefix []byte) bool { return bytes.HasPrefix(key, prefix) }) {
		c.split.add(key)
	} else {
		c.whole.add(key)
	}
}
