package corpus

import "cmp"

// tokensFormat is one line of space-separated words per sentence. A token is a word.
type tokensFormat struct{}

func (tokensFormat) getProperties() formatProperties {
	return formatProperties{name: "tokens", delimiter: lineEndDelimiter, columnCount: 1}
}

func (tokensFormat) parse(b *Batch, text []byte) error {
	return b.parseLines(text, func(line Span) error {
		for word := range b.splitWords(line) {
			b.Cells = append(b.Cells, word)
			b.endRow()
		}
		return nil
	})
}

func (tokensFormat) detectMismatch(text []byte, o *Options) error {
	return cmp.Or(detectJSON(text, o.Format), detectCoNLLU(text, o.Format), detectNonWords(sampleLines(text, false), o.Format))
}
