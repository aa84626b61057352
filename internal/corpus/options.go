package corpus

import (
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
)

// The limits on input, after decompression.
const (
	MaxLineBytes     = 16 << 20
	MaxSentenceBytes = 256 << 20
	MaxSentenceRows  = 1 << 24
)

const defaultBatchBytes = 64 << 10

// Options configure a Reader. The zero value reads unlabelled columns.
type Options struct {
	Format   Format
	Encoding Encoding

	// Labelled requires a label at the end of each row, and rows of one width.
	Labelled bool
	// MinColumnCount is the minimum number of cells in a row, not counting the label.
	MinColumnCount int
	// LabelColumn selects the label of labelled Columns and CoNLLU.
	LabelColumn LabelColumn
	// TagCount is the number of labels that Segmented uses: 4 (B M E S, the
	// default) or 6 (B B2 B3 M E S). If it is not 0, Tagged is also split into
	// characters, with labels such as B-n.
	TagCount int
	// Unit is the kind of token in Text, and in JSONL records that have no tokens.
	Unit Unit
	// SpanTags encodes the labels that the spans of JSONL become. It is only read. The default is BIO.
	SpanTags *scheme.Tagset
	// SplitsTokensAtSpans splits a token in which a span starts or ends, so that training loses no span.
	// Scoring must not, since the tokens would reveal the gold boundaries; see [Batch.UnalignedSpans].
	SplitsTokensAtSpans bool
	// ForcesSpans makes the labels of JSONL constraints for tagging: a span has its labels, and the other tokens may have any
	// that does not extend a span. No record is skipped, and none needs spans. It requires Labelled.
	ForcesSpans bool
	// AcceptsCoNLLUAsColumns turns off the refusal of Columns that look like CoNLL-U.
	AcceptsCoNLLUAsColumns bool
	// RequireUTF8 refuses columns that are not UTF-8, unless Encoding is raw.
	// The other formats always do.
	RequireUTF8 bool
	// ExpectedCharset, if not nil, returns the charset of the model's features. A file
	// whose first non-ASCII text has the other charset is refused, unless Encoding
	// is raw. It is called at most once, and only for such text.
	ExpectedCharset func() Charset
	// ExpectsCharacters, if not nil, reports whether the model labels single characters. Lines of text that
	// are given as columns are then detected and refused.
	ExpectsCharacters func() bool
	// ExpectsWordLines indicates a model that was trained on lines of words. Such lines
	// are then detected and refused if they are given as columns.
	ExpectsWordLines bool
	// ExpectsAttributes indicates a model of attribute lists, to which no other format can be suggested.
	ExpectsAttributes bool
	// KeepsDocuments fills [Batch.DocumentStarts], and ends a batch only at the end of a document or at
	// MaxDocumentBytes. After a document's first sentence, [Reader.Next] then blocks until the next one starts.
	KeepsDocuments bool
	// IsolatesSentences puts each sentence in a batch of its own, so that reading can continue after an invalid one.
	// It takes precedence over KeepsDocuments, and JSON must then be an array or have one record a line.
	IsolatesSentences bool
	// BatchBytes is the approximate size of a batch. The default is 64 KiB.
	BatchBytes int
}

// Validate returns an error if the options are invalid or incompatible.
func (o Options) Validate() error {
	format := option.InputFormat.With(o.Format)
	columnCount := o.Format.getProperties().columnCount
	switch {
	case o.Labelled && !o.Format.HasLabels():
		return option.Errorf("%s has no labels; labelled formats are columns, segmented, tagged, crfsuite, conllu and jsonl", format)
	case columnCount > 0 && o.MinColumnCount > columnCount:
		return option.Errorf("%s gives %s, but the templates need %d", format, formatColumnCount(columnCount), o.MinColumnCount)
	case (o.Format.HasCharacterTokens() || o.Format == JSONL || o.Format == Tagged && o.TagCount != 0) && o.Encoding.IsRaw():
		return option.Errorf("%s cannot find characters under %s; name the encoding", format, option.Encoding.With(rawName))
	case o.TagCount != 0 && o.TagCount != 4 && o.TagCount != 6:
		return option.Errorf("%s must be 4 or 6, not %d", option.Tags, o.TagCount)
	case !o.LabelColumn.AppliesTo(o.Format):
		return option.Errorf("%s does not apply to %s: an index needs %s, and field names need %s",
			option.LabelColumn.With(o.LabelColumn), format, option.InputFormat.With(Columns), option.InputFormat.With(CoNLLU))
	}
	return nil
}

// getMinWidth returns the minimum number of cells in a row, including the label.
func (o Options) getMinWidth() int {
	if o.Labelled && o.LabelColumn.position > 0 {
		return max(o.MinColumnCount, o.LabelColumn.position, 2)
	}
	if o.Labelled {
		return max(o.MinColumnCount, 1) + 1
	}
	return max(o.MinColumnCount, 1)
}
