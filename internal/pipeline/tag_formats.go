package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/tag"
)

// matchingOutputFormats has the input formats whose default output is not columns.
var matchingOutputFormats = map[corpus.Format]output.Format{
	corpus.CRFsuite: output.CRFsuite,
	corpus.CoNLLU:   output.CoNLLU,
	corpus.JSONL:    output.JSONL,
}

// applyDefaults sets the formats, the unit and the label column that the user left open.
func (o *TagOptions) applyDefaults(engine *tag.Engine) {
	m := engine.Model
	if !o.IsInputFormatSet && o.InputFormat == corpus.Columns && m.Templates.ReadsAttributes() {
		o.InputFormat = corpus.CRFsuite
	}
	if !o.IsOutputFormatSet && o.Style.Format == output.Columns && !o.Evaluate && !o.Explain && o.SelectCount == 0 {
		o.Style.Format = matchingOutputFormats[o.InputFormat]
	}
	if !o.IsUnitSet && o.InputFormat.HasRawText() {
		o.Unit = inferUnit(engine)
	}
	// In columns, Force reads the last one, wherever the training data had its labels.
	if stored := m.Info.LabelColumn; stored.AppliesTo(o.InputFormat) && (!o.Force || o.InputFormat == corpus.CoNLLU) {
		o.LabelColumn = cmp.Or(o.LabelColumn, stored)
	}
	if o.LabelColumn == (corpus.LabelColumn{}) && hasUniversalTags(engine.Tags.Names) {
		o.LabelColumn = o.LabelColumn.Resolve(o.InputFormat)
	}
	o.Style.LabelColumn = o.LabelColumn
}

// resolveReader returns the reader options, or an error if the input format does not suit the model.
func (o *TagOptions) resolveReader(engine *tag.Engine, modelName string) (corpus.Options, error) {
	m := engine.Model
	reader := corpus.Options{
		Format:                 o.InputFormat,
		Encoding:               o.Encoding,
		Labelled:               o.Evaluate || o.Force,
		ForcesSpans:            o.Force,
		LabelColumn:            o.LabelColumn,
		Unit:                   o.Unit,
		MinColumnCount:         m.Columns,
		RequireUTF8:            m.NeedsUTF8 || o.Style.Format == output.JSON,
		ExpectsWordLines:       m.Info.InputFormat == corpus.Tagged && !o.IsInputFormatSet,
		ExpectsAttributes:      m.Templates.ReadsAttributes(),
		AcceptsCoNLLUAsColumns: o.IsInputFormatSet,
		ExpectedCharset:        m.Charset,
		KeepsDocuments:         m.Templates.ReadsDocuments(),
		IsolatesSentences:      o.OnInputError != nil,
		BatchBytes:             engine.BatchBytes(),
	}
	if o.InputFormat == corpus.CRFsuite { // a token takes many times the bytes of a row of columns
		reader.BatchBytes *= 8
	}
	if !o.IsInputFormatSet { // called only for rows that look like text, since it scans an imported model
		reader.ExpectsCharacters = func() bool {
			return m.Info.Characters || m.Info.Imported && engine.Tags.FormsWords() && hasCharacterVocabulary(m)
		}
	}
	if engine.Tags.FormsSpans() {
		reader.SpanTags = engine.Tags
	}
	if o.InputFormat == corpus.Segmented && slices.Contains(m.ListOutputLabels(), "B2") {
		reader.TagCount = 6
	}
	if err := reader.Validate(); err != nil {
		return reader, option.Invalidf("%w", err)
	}
	return reader, cmp.Or(o.checkInputFormat(engine, modelName), o.checkLabelFields(engine, modelName), m.Templates.CheckLabelColumns(o.LabelColumn.Indexes()))
}

func (o *TagOptions) checkInputFormat(engine *tag.Engine, modelName string) error {
	m, from := engine.Model, option.InputFormat.With
	switch readsAttributes := m.Templates.ReadsAttributes(); {
	case readsAttributes && o.InputFormat != corpus.CRFsuite:
		return option.Errorf("%s has no templates and reads attribute lists; use %s", modelName, from(corpus.CRFsuite))
	case !readsAttributes && o.InputFormat == corpus.CRFsuite:
		return option.Errorf("%s expands templates, so it cannot read the attribute lists of %s", modelName, from(corpus.CRFsuite))
	case o.InputFormat == corpus.Segmented && m.Info.InputFormat != corpus.Columns && !m.Info.Characters:
		return option.Errorf("%s labels words, but %s gives characters; use %s or %s",
			modelName, from(o.InputFormat), from(corpus.Tokens), from(corpus.Tagged))
	case o.InputFormat == corpus.Tokens && m.Info.InputFormat == corpus.Segmented:
		return option.Errorf("%s labels characters, but %s gives words; use %s or %s",
			modelName, from(corpus.Tokens), from(corpus.Text), from(corpus.Segmented))
	case o.OnInputError != nil && m.Templates.ReadsDocuments() && !o.InputFormat.IsLineDelimited():
		return option.Invalidf("%s reads whole documents, so %s needs a format with one document a line", modelName, option.KeepGoing)
	}
	return nil
}

// universalTags are the values of UPOS, with CONJ from version 1 of Universal Dependencies.
var universalTags = strings.Fields("ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _")

func hasUniversalTags(labels []string) bool {
	return !slices.ContainsFunc(labels, func(label string) bool { return !slices.Contains(universalTags, label) })
}

// checkLabelFields returns an error if CoNLL-U fields are to be read or replaced, and the model's labels are not their values.
func (o *TagOptions) checkLabelFields(engine *tag.Engine, modelName string) error {
	if o.InputFormat != corpus.CoNLLU || o.Style.Format != output.CoNLLU && !o.Evaluate && !o.Force {
		return nil
	}
	stored, fields := engine.Model.Info.LabelColumn, o.LabelColumn.FieldNames()
	storedCount := len(stored.FieldNames())
	switch {
	case len(fields) == 0:
		return option.Errorf("%s records no CoNLL-U field, and its labels are not UPOS tags; name the field with %s", modelName, option.LabelColumn)
	case storedCount > 0 && o.LabelColumn != stored && max(storedCount, len(fields)) > 1:
		return option.Errorf("%s predicts %s, so its labels do not fit %s", modelName, stored, option.LabelColumn.With(o.LabelColumn))
	}
	return nil
}
