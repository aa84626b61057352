package corpus

import "cmp"

// textFormat is one line of raw text per sentence. A token is a grapheme cluster or a word.
type textFormat struct{}

func (textFormat) getProperties() formatProperties {
	return formatProperties{name: "text", hasRawText: true, delimiter: lineEndDelimiter, hasCharacterTokens: true, columnCount: 1}
}

func (textFormat) parse(b *Batch, text []byte) error {
	return b.parseLines(text, func(line Span) error {
		b.addTextRows(line)
		return nil
	})
}

func (textFormat) detectMismatch(text []byte, o *Options) error {
	return cmp.Or(detectJSON(text, o.Format), detectCoNLLU(text, o.Format), detectColumns(sampleLines(text, false), o.Format))
}

// addTextRows adds a row of one cell for each token of line.
func (b *Batch) addTextRows(line Span) {
	b.Cells = b.unit.appendTokens(b.Cells, b.Text[:line.End], int(line.Start))
	b.endSingleCellRows()
}

// endSingleCellRows makes a row of each cell after the last row.
func (b *Batch) endSingleCellRows() {
	rows, cellCount := b.Rows, uint32(len(b.Cells))
	for cell := rows[len(rows)-1]; cell < cellCount; cell++ {
		rows = append(rows, cell+1)
	}
	b.Rows = rows
}
