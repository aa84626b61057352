package template

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
)

// An occurrenceIndex links the occurrences of each word of a column within the documents of a batch. Words are compared
// in lower case. Saved models depend on the anchors that it finds: give a changed anchor a new name.
type occurrenceIndex struct {
	// These describe the cells of the column's viewCache, and are reset with it.
	cells   []cellWord   // [cell]
	words   Interner     // in lower case
	records []wordRecord // [word] in the current document

	tokens  []cellWord               // [token]
	anchors [anchorKindCount][]int32 // [kind][token] a token, or noToken
	// These are indexed by [1+token], so that noToken has an empty range.
	sentences, runs, documents []tokenRange // a run is empty unless the token is in a capitalised run
}

// documentMarker is the token that starts a document in a column file. The document's own tokens follow it.
const documentMarker = "-DOCSTART-"

// A tokenRange is the tokens [start, end).
type tokenRange struct{ start, end int32 }

func (r tokenRange) length() int32 { return r.end - r.start }

// assignTo sets ranges[1+token] to r for each token of r.
func (r tokenRange) assignTo(ranges []tokenRange) {
	for token := r.start; token < r.end; token++ {
		ranges[1+token] = r
	}
}

// A cellWord is a cell's index in occurrenceIndex.words, and its case.
type cellWord struct {
	word         uint32
	letterCase   letterCase
	hasLowerCase bool
}

type letterCase uint8

const (
	uncapitalised letterCase = iota
	capitalised              // starts with a capital, and has a lower-case letter
	allCapitals
	letterCaseCount
)

// A wordRecord summarizes the occurrences of a word in one document.
type wordRecord struct {
	first, last, commonest, longest int32
	caseCounts                      [letterCaseCount]int32
}

var emptyRecord = wordRecord{first: noToken, last: noToken, commonest: noToken, longest: noToken}

func (x *occurrenceIndex) reset() {
	x.cells = x.cells[:0]
	x.words.reset()
	x.records = x.records[:0]
}

// addCells classifies the cells that were interned since the last call.
func (x *occurrenceIndex) addCells(cells *Interner) {
	var lower []byte
	for len(x.cells) < cells.Len() {
		text := cells.At(uint32(len(x.cells)))
		lower = appendLower(lower[:0], text)
		cell := cellWord{word: x.words.Intern(lower), hasLowerCase: bytes.ContainsFunc(text, unicode.IsLower)}
		if first, _ := utf8.DecodeRune(text); getShape(first) == 'X' {
			cell.letterCase = allCapitals
			if cell.hasLowerCase {
				cell.letterCase = capitalised
			}
		}
		x.cells = append(x.cells, cell)
		if int(cell.word) == len(x.records) {
			x.records = append(x.records, emptyRecord)
		}
	}
}

// build indexes a source's column of b.
func (x *occurrenceIndex) build(b *corpus.Batch, src *source) {
	x.addCells(&src.cache.cells)
	x.tokens = alloc.Resize(x.tokens, b.TokenCount())
	for token, cell := range src.cachedCells {
		x.tokens[token] = x.cells[cell]
	}
	for kind := range x.anchors {
		x.anchors[kind] = alloc.Resize(x.anchors[kind], b.TokenCount())
	}
	for _, ranges := range [...]*[]tokenRange{&x.sentences, &x.runs, &x.documents} {
		*ranges = alloc.Resize(*ranges, 1+b.TokenCount())
		clear(*ranges)
	}
	for firstSentence, endSentence := range b.Documents() {
		starts := b.Sentences[firstSentence : endSentence+1]
		for s, end := range starts[1:] {
			x.addSentence(tokenRange{int32(starts[s]), int32(end)})
		}
		for s, end := range starts[1:] {
			x.findRuns(tokenRange{int32(starts[s]), int32(end)})
		}
		document := tokenRange{int32(starts[0]), int32(b.Sentences[endSentence])}
		content := document
		if document.length() > 1 && string(b.Cell(int(document.start), 0)) == documentMarker {
			content.start++
		}
		x.endDocument(document, content)
	}
}

// hasLowerCase reports whether a sentence has a lower-case letter, which a headline in capitals has not.
func (x *occurrenceIndex) hasLowerCase(sentence tokenRange) bool {
	for _, t := range x.tokens[sentence.start:sentence.end] {
		if t.hasLowerCase {
			return true
		}
	}
	return false
}

// addSentence links each token to its word's previous occurrence, and counts its case.
func (x *occurrenceIndex) addSentence(sentence tokenRange) {
	sentence.assignTo(x.sentences)
	hasLowerCase, previous, next := x.hasLowerCase(sentence), x.anchors[previousAnchor], x.anchors[nextAnchor]
	for token := sentence.start; token < sentence.end; token++ {
		t := x.tokens[token]
		record := &x.records[t.word]
		if record.last == noToken {
			record.first = token
		} else {
			next[record.last] = token
		}
		previous[token], next[token] = record.last, noToken
		record.last = token
		if hasLowerCase && token > sentence.start { // elsewhere a capital is no evidence
			record.caseCounts[t.letterCase]++
			if record.commonest == noToken || record.caseCounts[t.letterCase] > record.caseCounts[x.tokens[record.commonest].letterCase] {
				record.commonest = token
			}
		}
	}
}

// findRuns sets the runs of a sentence, and each word's first occurrence in a longest run. A run's capitals are due
// neither to a headline nor to the start of the sentence. All sentences of the document must have been added.
func (x *occurrenceIndex) findRuns(sentence tokenRange) {
	if !x.hasLowerCase(sentence) {
		return
	}
	start := sentence.start
	if commonest := x.records[x.tokens[start].word].commonest; commonest != noToken && x.tokens[commonest].letterCase == uncapitalised {
		start++
	}
	for start < sentence.end {
		run := tokenRange{start, start}
		for run.end < sentence.end && x.tokens[run.end].letterCase != uncapitalised {
			run.end++
		}
		run.assignTo(x.runs)
		for token := run.start; token < run.end; token++ {
			if record := &x.records[x.tokens[token].word]; run.length() > x.runs[1+record.longest].length() {
				record.longest = token
			}
		}
		start = run.end + 1
	}
}

// endDocument sets the anchors that depend on the whole document, and empties its words' records.
func (x *occurrenceIndex) endDocument(document, content tokenRange) {
	content.assignTo(x.documents)
	for token := document.start; token < document.end; token++ {
		record := &x.records[x.tokens[token].word]
		x.anchors[firstAnchor][token] = record.first
		x.anchors[commonestAnchor][token] = record.commonest
		x.anchors[longestAnchor][token] = record.longest
		x.anchors[documentAnchor][token] = content.start
	}
	for _, t := range x.tokens[document.start:document.end] {
		x.records[t.word] = emptyRecord
	}
}

// selectTokens sets selection[token] to the token that s selects, or to noToken.
func (x *occurrenceIndex) selectTokens(selection []int32, s selector) {
	ranges := x.sentences
	if s.anchor == documentAnchor {
		ranges = x.documents
	} else if s.anchor == longestAnchor && s.row.absolute {
		ranges = x.runs
	}
	for token, anchor := range x.anchors[s.anchor] {
		bounds := ranges[1+anchor]
		row := int32(s.row.position(int(anchor-bounds.start), int(bounds.length())))
		selected := bounds.start + row
		if uint32(row) >= uint32(bounds.length()) {
			selected = noToken
		}
		selection[token] = selected
	}
}
