package corpus

import "bytes"

// A rowLayout describes the rows of a file or of a sentence.
type rowLayout struct {
	width     int // the number of cells; 0 if unknown
	tabWidth  int // the number of cells if only tabs separate them
	separator separatorKind
}

// A separatorKind identifies the blanks between the cells of a row.
type separatorKind uint8

const (
	spaceSeparated separatorKind = iota // also a row of one cell
	tabSeparated
	mixedSeparated // tabs and spaces, so a space may be part of a cell
)

// measureRow returns the layout of a line that is split at all blanks.
func measureRow(line []byte) (layout rowLayout) {
	inCell, afterTab := false, true
	for _, c := range line {
		isSeparator := isBlank(c) || c == '\n'
		if !isSeparator && !inCell {
			layout.width++
			if afterTab {
				layout.tabWidth++
			}
		}
		inCell = !isSeparator
		afterTab = isSeparator && (afterTab || c == '\t')
	}
	switch {
	case layout.tabWidth > 1 && layout.tabWidth == layout.width:
		layout.separator = tabSeparated
	case layout.tabWidth > 1:
		layout.separator = mixedSeparated
	}
	return layout
}

// matchBlankToken reports whether a line could start with a token that is empty
// or a space, and returns the token's size. Such a line could also be indented;
// only its width distinguishes the two.
func matchBlankToken(line []byte) (size int, ok bool) {
	if len(line) > 1 && line[0] == ' ' && (line[1] == ' ' || line[1] == '\t') {
		return 1, true
	}
	return 0, bytes.HasPrefix(line, []byte("\t"))
}

// inferSentenceLayout returns the layout of the first unambiguous row of text's
// first sentence. Failing that, it is the layout of the first row with mixed
// separators. Its width is 0 if every row may start with a blank token.
// rowCount is the number of rows skipped.
func inferSentenceLayout(text []byte) (layout rowLayout, rowCount int) {
	for line := range bytes.Lines(text) {
		row := measureRow(line)
		_, mayStartBlank := matchBlankToken(line)
		switch {
		case row.width == 0:
			return layout, rowCount
		case mayStartBlank:
		case row.separator != mixedSeparated:
			return row, rowCount
		case layout.width == 0:
			layout = row
		}
		rowCount++
	}
	return layout, rowCount
}

// inferFileLayout returns the layout of a file's rows from its first sentence
// alone, since no more may have arrived.
func inferFileLayout(text []byte, minWidth int) rowLayout {
	layout, rowCount := inferSentenceLayout(text)
	if layout.width > 0 {
		return layout
	}
	// Every row may start with a blank token. They are indented, unless that
	// leaves them too short or the sentence is one space before a tab.
	layout = measureRow(getFirstLine(text))
	if layout.width < minWidth || rowCount == 1 && bytes.HasPrefix(text, []byte(" \t")) {
		layout.width++
	}
	return layout
}
