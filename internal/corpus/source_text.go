package corpus

// AppendSource appends a sentence as the input has it, with its line end and any blank line that
// ends it. Of a JSON record it appends the object alone, in UTF-8. Other text is as [Batch.AppendEcho] gives it.
func (b *Batch) AppendSource(dst []byte, sentence int) []byte {
	switch b.format {
	case Columns:
		first, last := b.TokenSpan(int(b.Sentences[sentence])), b.TokenSpan(int(b.Sentences[sentence+1])-1)
		end := int(last.Start) + len(getFirstLine(b.Text[last.Start:])) + 1
		return append(b.AppendEcho(dst, newSpan(findLineStart(b.Text, int(first.Start)), end)), '\n')
	case CRFsuite:
		return append(dst, b.input[b.Lines[sentence].Start:b.Lines[sentence].End]...)
	case CoNLLU:
		return b.AppendEcho(dst, b.Lines[sentence])
	case JSONL:
		return append(append(dst, b.Bytes(b.Records[sentence].Object)...), '\n')
	}
	return append(b.AppendEcho(dst, b.Lines[sentence]), '\n')
}

// IsArrayElement reports whether a sentence of a JSONL batch is an element of a JSON array.
func (b *Batch) IsArrayElement(sentence int) bool {
	return b.format == JSONL && !b.isBlankLine(b.Text[b.Records[sentence].Object.End:b.Lines[sentence].End])
}

// FindText returns the span of the text in which a sentence's tokens lie, if the input has one.
func (b *Batch) FindText(sentence int) (text Span, hasText bool) {
	switch {
	case b.format == JSONL:
		return b.Records[sentence].Text, b.Records[sentence].Dialect != TokenLabels
	case b.format.IsLineDelimited():
		return b.Lines[sentence], true
	}
	return Span{}, false
}
