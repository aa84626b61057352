package pipeline

import (
	"bytes"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/tag"
)

// inferUnit returns the kind of token that a model labels. An imported model does not record it, and columns
// of characters may have a few longer tokens. So labels such as B, M, E and S also indicate characters, and so do the features.
func inferUnit(engine *tag.Engine) corpus.Unit {
	info, tags := &engine.Model.Info, engine.Tags
	hasCharacterLabels := tags.Segments() && (tags.Scheme().Kind == scheme.BIOES || info.Imported && tags.FormsWords())
	if info.Characters || info.InputFormat == corpus.Columns && (hasCharacterLabels || hasCharacterVocabulary(engine.Model)) {
		return corpus.CharacterUnit
	}
	return corpus.WordUnit
}

// hasCharacterVocabulary reports whether most of the distinct tokens in the features of m are single characters.
// It is false if no template shows the tokens, or if a part is unreadable, which tagging then reports.
func hasCharacterVocabulary(m *model.Model) bool {
	text, found := m.Templates.FindTokenPrefix()
	prefix, isFinished := []byte(text), !found
	tokenCount, characterCount := 0, 0
	for part := 0; !isFinished && part < m.Unigrams.PartCount(); part++ {
		err := m.Unigrams.Scan(part, func(key []byte, _ []float32) {
			token, hasPrefix := bytes.CutPrefix(key, prefix)
			if !hasPrefix {
				isFinished = bytes.Compare(key, prefix) > 0
				return
			}
			tokenCount++
			if corpus.IsCharacter(token) {
				characterCount++
			}
		})
		if err != nil {
			return false
		}
	}
	return 2*characterCount > tokenCount
}
