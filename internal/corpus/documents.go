package corpus

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"sort"
)

// MaxDocumentBytes is the size at which [Options.KeepsDocuments] splits a document. Each part
// ends with the last sentence that fits, or with its first one, and counts as a document.
const MaxDocumentBytes = 4 << 20

// StartDocument makes the next sentence of a batch that is filled from memory the first of a document.
func (b *Batch) StartDocument() { b.addDocumentStart(b.Len()) }

func (b *Batch) addDocumentStart(sentence int) {
	if n := len(b.DocumentStarts); n == 0 || int(b.DocumentStarts[n-1]) < sentence {
		b.DocumentStarts = append(b.DocumentStarts, uint32(sentence))
	}
}

// Documents yields the sentence range [first, end) of each document. Each sentence before
// the first of DocumentStarts is a document of its own, so the ranges cover the batch.
func (b *Batch) Documents() iter.Seq2[int, int] {
	return func(yield func(first, end int) bool) {
		starts := b.DocumentStarts
		for first, end := 0, 0; first < b.Len(); first = end {
			end = first + 1
			if len(starts) > 0 && int(starts[0]) == first {
				starts = starts[1:]
				end = b.Len()
				if len(starts) > 0 {
					end = int(starts[0])
				}
			}
			if !yield(first, end) {
				return
			}
		}
	}
}

// findDocumentStarts fills DocumentStarts from the markers in text, which has been parsed.
func (b *Batch) findDocumentStarts(text []byte) {
	if b.continuesDocument {
		b.addDocumentStart(0)
	}
	for offset := range findMarkers(text, b.source.properties.documentMarker) {
		b.addDocumentStart(sort.Search(b.Len(), func(s int) bool { return int(b.TokenSpan(int(b.Sentences[s+1])-1).Start) >= offset }))
	}
}

// findMarkers yields the offsets of marker where only blanks and comment signs precede it in its line.
func findMarkers(text []byte, marker string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for offset := 0; marker != ""; offset += len(marker) {
			i := bytes.Index(text[offset:], []byte(marker))
			if i < 0 {
				return
			}
			offset += i
			before := bytes.TrimRight(text[:offset], " \t#"+byteOrderMark)
			if (len(before) == 0 || before[len(before)-1] == '\n') && !yield(offset) {
				return
			}
		}
	}
}

// readDocuments is like readSentences, but end is also the end of a document. text may contain complete sentences.
//
// Sentences before a file's first marker are returned as they arrive. A document that is split at
// MaxDocumentBytes always starts its batch, so the split does not depend on the sizes of reads.
func (r *Reader) readDocuments(text []byte) (_ []byte, end int) {
	end = r.findLastSentenceEnd(text, 0)
	for scannedEnd := 0; ; scannedEnd = end {
		if end == scannedEnd {
			if text, end = r.readSentences(text, scannedEnd); end == 0 {
				return text, scannedEnd
			}
		}
		isFull := end > MaxDocumentBytes
		if isFull {
			end = r.findDocumentPartEnd(text[:end])
		}
		lastMarker := -1
		for offset := range findMarkers(text[scannedEnd:end], r.source.properties.documentMarker) {
			lastMarker = scannedEnd + offset
		}
		if lastMarker >= 0 {
			r.isInDocument = true
			if start := r.findLastSentenceEnd(text[:lastMarker], 0); start > 0 {
				return text, start
			}
		}
		if isFull || !r.isInDocument || r.err == io.EOF && end == len(text) {
			return text, end
		}
	}
}

// findDocumentPartEnd returns the end of the last sentence of text within MaxDocumentBytes, or else of its first sentence.
func (r *Reader) findDocumentPartEnd(text []byte) int {
	return cmp.Or(r.findLastSentenceEnd(text[:MaxDocumentBytes], 0), r.findFirstSentenceEnd(text, 0))
}
