package bridge

import (
	"errors"
	"fmt"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/pipeline"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// tagOptions are the keys of crfkit_create_tagger. Their names are those of option.ID, so errors need no translation.
type tagOptions struct {
	InputFormat  string             `json:"input_format"`
	OutputFormat string             `json:"output_format"`
	CostFactor   float64            `json:"cost_factor"`
	Constrain    bool               `json:"constrain"`
	Scheme       string             `json:"scheme"`
	Force        bool               `json:"force"`
	Words        []string           `json:"words"`
	Bias         map[string]float64 `json:"bias"`
}

func (o *tagOptions) convert() (options pipeline.TagOptions, err error) {
	options = pipeline.TagOptions{CostFactor: o.CostFactor, Constrain: o.Constrain, Force: o.Force, Bias: o.Bias}
	if o.InputFormat == "text" {
		options.InputFormat = corpus.Text
	} else if o.InputFormat != "" {
		return options, fmt.Errorf(`input_format must be "text" or absent, got %q`, o.InputFormat)
	}
	if o.OutputFormat == "words" {
		options.Style.Format = output.Words
	} else if o.OutputFormat != "" {
		return options, fmt.Errorf(`output_format must be "words" or absent, got %q`, o.OutputFormat)
	}
	if o.Words != nil {
		options.Words = func(bool) (*lexicon.List, error) { return pipeline.NewWordList(o.Words) }
	}
	options.Scheme, err = scheme.ParseKind(o.Scheme)
	return options, err
}

// A Request is a crfkit_request without its emissions.
type Request struct {
	Probabilities, Marginals, Spans bool
	PathCount                       uint64
}

// A Span has the layout of crfkit_span.
type Span struct {
	Sentence, Start, End, Type uint32
	Probability                float64
}

// A Result has the arrays of crfkit_result.
type Result struct {
	Labels, PathLabels                          []int32
	Probabilities, Marginals, PathProbabilities []float64
	PathCounts                                  []uint32
	Spans                                       []Span
	TokenRanges                                 []corpus.Span
}

// A Tagger is one thread's workspace.
type Tagger struct {
	Result Result // of the last successful call; the next one reuses its arrays

	tagging *pipeline.Tagging
	layout  layout
	// Both are created on first use. The second also checks that memory suffices for probabilities.
	pathDecoder, probabilityDecoder *tag.Tagger

	decoder     *tag.Tagger // the one that holds Result's sentences, or nil
	batch       corpus.Batch
	spans       []scheme.Span
	conditional lattice.Conditional
}

// NewTagger returns a tagger with the options in a JSON object.
func NewTagger(engine *tag.Engine, optionsJSON string) (*Tagger, error) {
	var parsed tagOptions
	if err := parseOptions(optionsJSON, &parsed); err != nil {
		return nil, err
	}
	options, err := parsed.convert()
	if err != nil {
		return nil, err
	}
	tagging, err := pipeline.NewTagging(engine, "the model", options)
	if err != nil {
		return nil, err
	}
	l := layout{hasAttributes: engine.Model.Templates.ReadsAttributes(), hasLabel: options.Force}
	if !l.hasAttributes {
		l.minCellCount = max(engine.Model.Columns, 1)
	}
	if l.hasLabel {
		l.minCellCount++
	}
	return &Tagger{tagging: tagging, layout: l}, nil
}

// LabelCount returns the length of a row of marginals or emissions.
func (t *Tagger) LabelCount() int { return len(t.tagging.Engine.Tags.Names) }

// TagBatch tags b, and sets Result. emissions is nil, or has LabelCount scores for each token.
func (t *Tagger) TagBatch(b *Batch, emissions []float32, request Request) error {
	t.decoder = nil
	if t.tagging.Options.InputFormat == corpus.Text {
		return errors.New(`a tagger with input_format "text" does not take a batch`)
	}
	if err := b.validate(); err != nil {
		return err
	}
	t.layout.resetBatch(&t.batch)
	for sentence := range b.SentenceCount {
		if err := t.layout.appendSentence(&t.batch, b, sentence); err != nil {
			return err
		}
	}
	var emissionRows [][]float32
	if emissions != nil {
		emissionRows = slices.Collect(slices.Chunk(emissions, t.LabelCount()))
	}
	return t.decode(emissionRows, request)
}

// TagText tags raw text as one sentence, and sets Result.
func (t *Tagger) TagText(text string, request Request) error {
	t.decoder = nil
	if t.tagging.Options.InputFormat != corpus.Text {
		return errors.New(`raw text needs a tagger with input_format "text"`)
	}
	if err := t.batch.SetText(text, t.tagging.Reader.Unit); err != nil {
		return err
	}
	if err := t.decode(nil, request); err != nil {
		return err
	}
	for token := range t.batch.TokenCount() {
		t.Result.TokenRanges = append(t.Result.TokenRanges, t.batch.TokenSpan(token))
	}
	return nil
}

func (t *Tagger) decode(emissions [][]float32, request Request) error {
	if request.PathCount > output.MaxPaths {
		return fmt.Errorf("%d paths are past the limit of %d", request.PathCount, output.MaxPaths)
	}
	if !t.layout.hasAttributes { // attributes are bytes, as in CRFsuite
		if err := t.batch.CheckCharset(t.tagging.Engine.Model.Charset); err != nil {
			return err
		}
	}
	decoder := t.getDecoder(request.Probabilities || request.Marginals || request.PathCount > 0)
	if err := decoder.TagWith(&t.batch, emissions); err != nil {
		return err
	}
	t.decoder = decoder
	r := &t.Result
	*r = Result{
		PathLabels: r.PathLabels[:0], Probabilities: r.Probabilities[:0], Marginals: r.Marginals[:0],
		PathProbabilities: r.PathProbabilities[:0], PathCounts: r.PathCounts[:0], Spans: r.Spans[:0], TokenRanges: r.TokenRanges[:0],
	}
	_, r.Labels, _ = decoder.Result()
	for i := 0; i < decoder.Len() && request != (Request{}); i++ {
		t.appendDetails(decoder.Sentence(i), request)
	}
	return nil
}

func (t *Tagger) getDecoder(needsProbabilities bool) *tag.Tagger {
	decoder := &t.pathDecoder
	if needsProbabilities {
		decoder = &t.probabilityDecoder
	}
	if *decoder == nil {
		options := t.tagging.Decoder
		options.Probabilities = needsProbabilities
		*decoder = t.tagging.Engine.NewTagger(options)
	}
	return *decoder
}

// appendDetails appends to Result what request asks for beside the labels.
func (t *Tagger) appendDetails(s tag.Sentence, request Request) {
	r, tags := &t.Result, t.tagging.Engine.Tags
	if request.Probabilities {
		r.Probabilities = append(r.Probabilities, s.Probability())
	}
	for token := 0; token < len(s.Path) && request.Marginals; token++ {
		r.Marginals = append(r.Marginals, s.Marginals(token)...)
	}
	if request.Spans && tags.FormsSpans() {
		t.spans = tags.AppendSpans(t.spans[:0], s.Path)
		for _, marked := range t.spans {
			span := Span{Sentence: uint32(s.Index), Start: uint32(marked.Start), End: uint32(marked.End), Type: uint32(marked.Type)}
			if request.Probabilities {
				span.Probability = s.SpanProbability(&t.conditional, tags, marked)
			}
			r.Spans = append(r.Spans, span)
		}
	}
	if request.PathCount > 0 {
		previousCount := len(r.PathProbabilities)
		for path, probability := range s.Paths(int(request.PathCount)) {
			r.PathLabels = append(r.PathLabels, path...)
			r.PathProbabilities = append(r.PathProbabilities, probability)
		}
		r.PathCounts = append(r.PathCounts, uint32(len(r.PathProbabilities)-previousCount))
	}
}

func (t *Tagger) getSentence(index int) (tag.Sentence, error) {
	if t.decoder == nil || index < 0 || index >= t.decoder.Len() {
		return tag.Sentence{}, fmt.Errorf("the last result has no sentence %d", index)
	}
	return t.decoder.Sentence(index), nil
}

// ComputeProbability returns the probability of labels for a sentence of Result.
func (t *Tagger) ComputeProbability(sentence int, labels []int32) (float64, error) {
	s, err := t.getSentence(sentence)
	switch {
	case err != nil:
		return 0, err
	case len(labels) != len(s.Path):
		return 0, fmt.Errorf("%d labels for %d tokens", len(labels), len(s.Path))
	case slices.ContainsFunc(labels, func(label int32) bool { return label < 0 || int(label) >= t.LabelCount() }):
		return 0, fmt.Errorf("labels must be in [0, %d)", t.LabelCount())
	}
	return s.PathProbability(&t.conditional, labels), nil
}

// ComputeTables returns the lattice of a sentence of Result.
func (t *Tagger) ComputeTables(sentence int) (*lattice.Tables, error) {
	s, err := t.getSentence(sentence)
	if err != nil {
		return nil, err
	}
	return s.ComputeTables()
}
