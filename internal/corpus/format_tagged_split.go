package corpus

import (
	"example.com/crfkit/internal/scheme"
)

// SplitTaggedWords turns a parsed batch of word/TAG pairs into one row per character, labelled
// in the scheme of tags: 中国/n becomes 中 B-n and 国 E-n, or B and E if the labels have no types.
// A pair whose tag is already a label, such as 中/B-n, is kept.
func (b *Batch) SplitTaggedWords(tags *scheme.Tagset) {
	b.splitIntoCharacters(tags, tags.FormsTaggedWords(), true)
}

func (b *Batch) splitIntoCharacters(tags *scheme.Tagset, isTyped, keepsLabels bool) {
	pairs := append([]Span(nil), b.Cells...)
	b.Cells, b.Rows = b.Cells[:0], b.Rows[:1]
	typeName := func(word int) string {
		if isTyped {
			return string(b.Bytes(pairs[2*word+1]))
		}
		return ""
	}
	firstWord := 0
	for sentence := range b.Len() {
		endWord := int(b.Sentences[sentence+1])
		for word := firstWord; word < endWord; word++ {
			text, tag := pairs[2*word], pairs[2*word+1]
			if keepsLabels && tags.IsLabelName(b.Bytes(tag)) {
				b.Cells = append(b.Cells, text, tag)
				b.endRow()
				continue
			}
			name := typeName(word)
			b.addWordCharacters(text, tags, name, scheme.SpanPosition{
				FollowsSameType:  word > firstWord && typeName(word-1) == name,
				PrecedesSameType: word+1 < endWord && typeName(word+1) == name,
			})
		}
		b.Sentences[sentence+1] = uint32(b.TokenCount())
		firstWord = endWord
	}
}

// addWordCharacters adds a row for each character of word, and appends its label to Text.
func (b *Batch) addWordCharacters(word Span, tags *scheme.Tagset, typeName string, position scheme.SpanPosition) {
	b.characters = appendCharacters(b.characters[:0], b.Text[:word.End], int(word.Start))
	position.Length = len(b.characters)
	for index, character := range b.characters {
		position.Index = index
		labelStart := len(b.Text)
		b.Text = tags.AppendLabelName(b.Text, typeName, position)
		b.Cells = append(b.Cells, character, newSpan(labelStart, len(b.Text)))
		b.endRow()
	}
}
