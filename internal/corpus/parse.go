package corpus

import (
	"bytes"
	"cmp"
)

// Parse finds the sentences in what [Reader.Next] read. Different batches may
// be parsed concurrently. On an error the batch keeps the sentences before the
// invalid one. A second call only returns the same error. Parse does nothing to a batch that was filled from memory.
func (b *Batch) Parse() error {
	if !b.needsParsing {
		return b.parseErr
	}
	b.needsParsing = false
	b.parseErr = b.parseText()
	b.truncate(b.Len())
	b.source.recordTokenKinds(b)
	return b.parseErr
}

func (b *Batch) parseText() error {
	if b.source.decodesBatches {
		b.decode(b.source.Encoding)
	}
	text := b.Text
	offset, validationErr := b.source.rules.findInvalidByte(text)
	if b.readErr != nil && b.readErrOffset < offset {
		offset, validationErr = b.readErrOffset, b.readErr
	}
	if validationErr != nil {
		text = text[:bytes.LastIndexByte(text[:offset], '\n')+1]
	}
	format := formats[b.source.Format]
	if b.hasFirstSentence {
		content := bytes.TrimLeft(text, " \t\r\n")
		if err := format.detectMismatch(content, &b.source.Options); err != nil {
			return b.newErrorAt(len(text)-len(content), err)
		}
	}
	if validationErr != nil {
		validationErr = b.newErrorAt(offset, validationErr)
	}
	err := format.parse(b, text)
	if b.source.KeepsDocuments {
		b.findDocumentStarts(text)
	}
	if validationErr != nil {
		b.Trailer = Span{}
	}
	return cmp.Or(err, validationErr)
}
