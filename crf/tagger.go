package crf

import (
	"errors"
	"fmt"
	"maps"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// Options configure a Tagger. The zero value has no constraints.
type Options struct {
	// CostFactor multiplies every score, which sharpens or flattens probabilities. The default is 1.
	CostFactor float64
	// Bias is added to the score of each named label. A negative bias on "O" trades precision for recall.
	Bias map[string]float64
	// Constrain forbids what the model's tag scheme forbids, such as O and then I-PER.
	Constrain bool
	// Scheme constrains by the named scheme: "bio", "iob1", "ioe1", "ioe2", "bioes", "bilou", "bmewo", "bmes" or "none".
	// Only a model that was not trained by crfkit needs it.
	Scheme string
	// Force reads the last cell of each row as the labels that its token may
	// have: "A", "A|B", or "_" for any.
	Force bool
	// Words are kept whole by a model that segments. The longest leftmost wins.
	Words *WordList
	// Unit splits the text of TagText and Segment by "character" or "word". The default is the model's unit.
	Unit string
}

// A Tagger is one goroutine's workspace. What its methods return is valid until
// the next call of any of them.
type Tagger struct {
	engine  *tag.Engine
	options pipeline.TagOptions
	// One decoder for each kind of call. A model may not support them all, so all but its usual one are created on first use.
	rowTagger, attributeTagger, textTagger, segmenter *tag.Tagger
	unit                                              corpus.Unit // of raw text

	batch  corpus.Batch
	result Result
	words  []string
}

func (o Options) buildPipelineOptions() (pipeline.TagOptions, error) {
	kind, err := scheme.ParseKind(o.Scheme)
	options := pipeline.TagOptions{CostFactor: o.CostFactor, Bias: maps.Clone(o.Bias), Constrain: o.Constrain, Scheme: kind, Force: o.Force}
	if o.Words != nil {
		words := o.Words.getList()
		options.Words = func(bool) (*lexicon.List, error) { return words, nil }
	}
	if o.Unit != "" && err == nil {
		options.IsUnitSet = true
		options.Unit, err = corpus.ParseUnit(o.Unit)
	}
	return options, err
}

// NewTagger returns a tagger for the model.
func (m *Model) NewTagger(o Options) (*Tagger, error) {
	options, err := o.buildPipelineOptions()
	if err != nil {
		return nil, err
	}
	t := &Tagger{engine: m.engine, options: options, result: Result{tags: m.engine.Tags}}
	decoder, format := &t.rowTagger, corpus.Columns
	if m.engine.Model.Templates.ReadsAttributes() {
		decoder, format = &t.attributeTagger, corpus.CRFsuite
	}
	if err := t.ensureDecoder(decoder, format, output.Columns); err != nil {
		return nil, err
	}
	return t, nil
}

// ensureDecoder sets *decoder, if it is nil, to the one that crftest uses for the formats.
func (t *Tagger) ensureDecoder(decoder **tag.Tagger, from corpus.Format, to output.Format) error {
	if *decoder != nil {
		return nil
	}
	options := t.options
	options.InputFormat = from
	options.IsInputFormatSet = true
	options.IsUnitSet = options.IsUnitSet && from == corpus.Text
	options.Style.Format = to
	tagging, err := pipeline.NewTagging(t.engine, "the model", options)
	if err != nil {
		return option.Translate(err, formatOption)
	}
	*decoder = t.engine.NewTagger(tagging.Decoder)
	if from == corpus.Text {
		t.unit = tagging.Reader.Unit
	}
	return nil
}

func (t *Tagger) checkAllowedLabels(allowedLabels []string, tokenCount int) error {
	if t.options.Force && len(allowedLabels) != tokenCount || !t.options.Force && allowedLabels != nil {
		return fmt.Errorf("allowedLabels must have one element for each item under Options.Force, and otherwise be nil; got %d for %d items", len(allowedLabels), tokenCount)
	}
	return nil
}

// Tag labels a sentence.
func (t *Tagger) Tag(rows [][]string) (*Result, error) { return t.Decode(nil, rows) }

// Decode labels a sentence with emissions[token][label] added to the model's own
// scores. An emission of -Inf forbids its label. A model from [NewChain] reads no
// columns, so its rows may be nil.
func (t *Tagger) Decode(emissions [][]float32, rows [][]string) (*Result, error) {
	if emissions != nil && rows != nil && len(emissions) != len(rows) {
		return nil, fmt.Errorf("%d rows of emissions for %d tokens", len(emissions), len(rows))
	}
	if err := t.ensureDecoder(&t.rowTagger, corpus.Columns, output.Columns); err != nil {
		return nil, err
	}
	t.batch.Reset()
	if err := t.addSentence(rows, max(len(rows), len(emissions))); err != nil {
		return nil, err
	}
	return t.decodeBatch(t.rowTagger, "", emissions)
}

// addSentence adds a sentence of tokenCount tokens to t.batch. rows has that length, or is nil.
func (t *Tagger) addSentence(rows [][]string, tokenCount int) error {
	minColumns := t.engine.Model.Columns
	if t.options.Force {
		minColumns++
	}
	for i := range tokenCount {
		var row []string
		if rows != nil {
			row = rows[i]
		}
		if len(row) < minColumns {
			return fmt.Errorf("token %d has %d columns, but needs %d", i+1, len(row), minColumns)
		}
		if len(row) == 0 {
			row = emptyRow
		}
		t.batch.AddRow(row...)
	}
	t.batch.EndSentence()
	return nil
}

var emptyRow = []string{""}

// TagText labels UTF-8 text, which it splits into the model's unit: grapheme clusters, or the words of UAX #29.
// Spaces are not tokens, and for a model that segments characters they are word boundaries.
func (t *Tagger) TagText(text string) (*Result, error) {
	return t.tagText(&t.textTagger, output.Columns, text)
}

func (t *Tagger) tagText(decoder **tag.Tagger, to output.Format, text string) (*Result, error) {
	if t.options.Force {
		return nil, errors.New("text has no column of labels for Options.Force")
	}
	if err := t.ensureDecoder(decoder, corpus.Text, to); err != nil {
		return nil, err
	}
	if err := t.batch.SetText(text, t.unit); err != nil {
		return nil, err
	}
	return t.decodeBatch(*decoder, text, nil)
}

// Segment splits UTF-8 text into words, which are substrings of text. It drops spaces,
// which always separate words, and nothing else.
func (t *Tagger) Segment(text string) ([]string, error) {
	result, err := t.tagText(&t.segmenter, output.Words, text)
	if err != nil {
		return nil, err
	}
	t.words = t.words[:0]
	for _, span := range result.Spans() {
		t.words = append(t.words, span.Text)
	}
	return t.words, nil
}

func (t *Tagger) decodeBatch(tagger *tag.Tagger, text string, emissions [][]float32) (*Result, error) {
	if err := t.tagBatch(tagger, emissions); err != nil {
		return nil, err
	}
	t.result.setSentence(tagger.Sentence(0), text)
	return &t.result, nil
}

func (t *Tagger) tagBatch(tagger *tag.Tagger, emissions [][]float32) error {
	if err := t.batch.CheckCharset(t.engine.Model.Charset); err != nil {
		return rewordCharsetError(err)
	}
	return option.Translate(tagger.TagWith(&t.batch, emissions), formatOption)
}

// rewordCharsetError replaces the reader's advice, which is for files, with advice for a caller of this package.
func rewordCharsetError(err error) error {
	switch {
	case errors.Is(err, corpus.ErrNotUTF8):
		return errors.New("the sentence is not valid UTF-8, but the model's features are; decode it first")
	case errors.Is(err, corpus.ErrUnexpectedUTF8):
		return errors.New("the sentence is UTF-8, but the model's features are in another encoding; convert the model with crflearn -C --encoding")
	}
	return err
}
