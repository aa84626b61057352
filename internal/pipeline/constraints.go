package pipeline

import (
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// resolveConstraints returns the constraints that the options request, and those that the input and output formats imply.
func (o *TagOptions) resolveConstraints(engine *tag.Engine, modelName string) (c tag.Constraints, err error) {
	tags := engine.Tags
	setting, needsSegmenter := o.findSegmentationSetting()
	switch {
	case needsSegmenter && !tags.Segments():
		return c, option.Errorf("%s does not segment: %s needs labels such as B, M, E and S", modelName, setting)
	case needsSegmenter || o.Constrain || o.Scheme != scheme.Unknown:
		if c.Scheme, err = tags.Override(o.Scheme); err != nil {
			return c, option.Errorf("%s: %w; specify it with %s", modelName, err, option.Scheme)
		}
	case o.Style.Format == output.Tagged && tags.FormsTaggedWords(), o.splitsTaggedWords(engine):
		c.Scheme = tags.Scheme()
	}
	c.Force = o.Force
	c.Words, err = o.Words.load(o.hasCharacterTokens(engine))
	return c, err
}

// findSegmentationSetting returns a setting that needs labels that segment, if there is one.
func (o *TagOptions) findSegmentationSetting() (setting option.Setting, found bool) {
	switch {
	case o.Style.Format == output.Words:
		return option.OutputFormat.With(output.Words), true
	case o.Words != nil:
		return option.Setting{ID: option.Words}, true
	case o.InputFormat == corpus.Segmented:
		return option.InputFormat.With(corpus.Segmented), true
	}
	return setting, false
}

func (o *TagOptions) splitsTaggedWords(engine *tag.Engine) bool {
	return o.InputFormat == corpus.Tagged && engine.SplitsTaggedWords()
}

// hasCharacterTokens reports whether the tokens that engine labels are known to be characters.
func (o *TagOptions) hasCharacterTokens(engine *tag.Engine) bool {
	if o.InputFormat.HasRawText() {
		return o.Unit == corpus.CharacterUnit
	}
	return engine.Model.Info.Characters || o.InputFormat.HasCharacterTokens() || o.splitsTaggedWords(engine)
}
