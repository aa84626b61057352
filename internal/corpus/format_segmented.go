package corpus

import (
	"cmp"

	"example.com/crfkit/internal/scheme"
)

// segmentedFormat is one line of space-separated words per sentence. A token is
// a character, and its label is its position in its word.
type segmentedFormat struct{}

func (segmentedFormat) getProperties() formatProperties {
	return formatProperties{name: "segmented", delimiter: lineEndDelimiter, hasLabels: true, hasCharacterTokens: true, columnCount: 1}
}

func (segmentedFormat) parse(b *Batch, text []byte) error {
	labels := b.appendPositionLabels()
	return b.parseLines(text, func(line Span) error {
		b.addSegmentedRows(line, &labels)
		return nil
	})
}

func (segmentedFormat) detectMismatch(text []byte, o *Options) error {
	return cmp.Or(detectJSON(text, o.Format), detectCoNLLU(text, o.Format), detectNonWords(sampleLines(text, false), o.Format))
}

// positionLabels holds the label cells for a character at index min(i, 3) of
// its word: inner if the word continues, and last if it ends there.
type positionLabels [4]struct{ inner, last Span }

// appendPositionLabels appends the label names to b.Text, after the input, so that cells can refer to them.
func (b *Batch) appendPositionLabels() (labels positionLabels) {
	tags := scheme.NewWordTagset(b.source.TagCount)
	for index := range labels {
		labels[index].inner = b.appendText(tags.Names[tags.FindWordLabel(index, false)])
		labels[index].last = b.appendText(tags.Names[tags.FindWordLabel(index, true)])
	}
	return labels
}

func (b *Batch) addSegmentedRows(line Span, labels *positionLabels) {
	b.characters = appendCharacters(b.characters[:0], b.Text[:line.End], int(line.Start))
	indexInWord := 0
	for i, character := range b.characters {
		if i+1 < len(b.characters) && b.characters[i+1].Start == character.End {
			b.Cells = append(b.Cells, character, labels[indexInWord].inner)
			indexInWord = min(indexInWord+1, len(labels)-1)
		} else {
			b.Cells = append(b.Cells, character, labels[indexInWord].last)
			indexInWord = 0
		}
		b.endRow()
	}
}
