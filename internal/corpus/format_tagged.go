package corpus

import (
	"bytes"
	"cmp"

	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
)

// taggedFormat is one line of space-separated word/TAG pairs per sentence. A token is a word.
type taggedFormat struct{}

func (taggedFormat) getProperties() formatProperties {
	return formatProperties{name: "tagged", delimiter: lineEndDelimiter, hasLabels: true, columnCount: 1}
}

func (taggedFormat) parse(b *Batch, text []byte) error {
	err := b.parseLines(text, b.addTaggedRows)
	if b.source.TagCount != 0 {
		b.truncate(b.Len())
		b.splitIntoCharacters(scheme.NewWordTagset(b.source.TagCount), true, false)
	}
	return err
}

func (taggedFormat) detectMismatch(text []byte, o *Options) error {
	return cmp.Or(detectJSON(text, o.Format), detectCoNLLU(text, o.Format), detectColumns(sampleLines(text, false), o.Format))
}

// addTaggedRows reads word/TAG pairs. The People's Daily corpus brackets some runs
// of them, as in [中央/n 电台/n]nt or [中央/n 电台/n]/nt, and those are read as
// their words. A bracket that is not part of such a pair is ordinary text.
func (b *Batch) addTaggedRows(line Span) error {
	const maxGroupDepth = 8
	openGroups := make([]int, 0, maxGroupDepth) // for each unclosed bracket, the index of the cell that starts with it
	for field := range b.splitWords(line) {
		pair := b.Bytes(field)
		for i := 0; i+2 < len(pair) && pair[i] == '[' && pair[i+1] != '/' && len(openGroups) < maxGroupDepth; i++ {
			openGroups = append(openGroups, len(b.Cells))
		}
		remainingDepth := len(openGroups)
		for ; remainingDepth > 0; remainingDepth-- {
			bracket := bytes.LastIndexByte(pair, ']')
			if bracket < 0 || bracket == len(pair)-1 || findTagSlash(pair[:bracket]) < 0 {
				break
			}
			pair = pair[:bracket]
		}
		slash := findTagSlash(pair)
		if slash < 0 {
			return option.Errorf("%.40q is not word/TAG; words with no tags are %s or %s", pair, option.InputFormat.With(Tokens), option.InputFormat.With(Segmented))
		}
		start := int(field.Start)
		b.Cells = append(b.Cells, newSpan(start, start+slash), newSpan(start+slash+1, start+len(pair)))
		b.endRow()
		for _, cell := range openGroups[remainingDepth:] {
			if word := &b.Cells[cell]; word.End-word.Start > 1 {
				word.Start++
			}
		}
		openGroups = openGroups[:remainingDepth]
	}
	return nil
}

// findTagSlash returns the offset of the slash between a word and its tag, or -1.
func findTagSlash(pair []byte) int {
	if i := bytes.LastIndexByte(pair, '/'); i > 0 && i < len(pair)-1 {
		return i
	}
	return -1
}
