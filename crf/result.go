package crf

import (
	"iter"
	"slices"

	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// A Result is a labelled sentence. It is valid until its Tagger's next call, and
// computes probabilities on demand.
type Result struct {
	// Labels is the best path: one label for each token.
	Labels []string

	tags        *scheme.Tagset
	sentence    tag.Sentence
	text        string // from TagText
	nbestLabels []string
	tokenSpans  []scheme.Span
	spans       []Span
	conditional lattice.Conditional
}

func (r *Result) setSentence(s tag.Sentence, text string) {
	r.sentence = s
	r.text = text
	r.Labels = r.resolveNames(r.Labels, s.Path)
}

// resolveNames returns the label names of path, reusing dst.
func (r *Result) resolveNames(dst []string, path []int32) []string {
	dst = dst[:0]
	for _, label := range path {
		dst = append(dst, r.tags.Names[label])
	}
	return dst
}

// Probability returns the probability of the best path.
func (r *Result) Probability() float64 { return r.sentence.Probability() }

// Marginals returns the probability of each label at a token, in the order of [Model.Labels].
// It panics unless token is an index of Labels.
func (r *Result) Marginals(token int) []float64 {
	_ = r.Labels[token]
	if r.sentence.HasTransientMarginals() {
		return slices.Clone(r.sentence.Marginals(token))
	}
	return r.sentence.Marginals(token)
}

// Paths yields the n best paths with their probabilities, best first. It computes each
// on demand, and reuses one slice for all: copy those that you keep.
func (r *Result) Paths(n int) iter.Seq2[[]string, float64] {
	return func(yield func([]string, float64) bool) {
		for path, probability := range r.sentence.Paths(n) {
			r.nbestLabels = r.resolveNames(r.nbestLabels, path)
			if !yield(r.nbestLabels, probability) {
				return
			}
		}
	}
}

// A Span is a sequence of tokens that the labels mark as a unit, such as a name or a word.
type Span struct {
	From, To int    // tokens; To is exclusive
	Type     string // "PER" for B-PER; empty for labels such as B and E

	// After TagText, Text is text[Start:End].
	Start, End int
	Text       string
}

// Spans returns the spans of the best path. Labels such as parts of speech mark none.
func (r *Result) Spans() []Span {
	if !r.tags.FormsSpans() {
		return nil
	}
	r.tokenSpans = r.tags.AppendSpans(r.tokenSpans[:0], r.sentence.Path)
	r.spans = r.spans[:0]
	for _, m := range r.tokenSpans {
		span := Span{From: int(m.Start), To: int(m.End), Type: r.tags.Types[m.Type]}
		if b := r.sentence.Batch; r.text != "" {
			span.Start, span.End = int(b.TokenSpan(span.From).Start), int(b.TokenSpan(span.To-1).End)
			span.Text = r.text[span.Start:span.End]
		}
		r.spans = append(r.spans, span)
	}
	return r.spans
}

// SpanProbability returns the probability that the tokens [span.From, span.To) are exactly one span of span.Type.
// The span need not be on the best path. It is 0 for a range or a type that cannot occur.
func (r *Result) SpanProbability(span Span) float64 {
	typeIndex := slices.Index(r.tags.Types, span.Type)
	if typeIndex < 0 || span.From < 0 || span.From >= span.To || span.To > len(r.Labels) {
		return 0
	}
	return r.sentence.SpanProbability(&r.conditional, r.tags, scheme.Span{Start: int32(span.From), End: int32(span.To), Type: int32(typeIndex)})
}
