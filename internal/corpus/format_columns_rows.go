package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/crfkit/internal/option"
)

// A rowResolver handles the lines that are not plain rows of the file's width.
type rowResolver struct {
	batch    *Batch
	text     []byte
	minWidth int

	sentence         int // the index of the sentence that the fields below describe
	sentenceLayout   rowLayout
	sentenceRowCount int // as inferSentenceLayout returns it
}

// endLine takes the cells after the last row as the line that starts at lineOffset.
func (r *rowResolver) endLine(lineOffset int) error {
	b := r.batch
	if r.countCells() > 0 && b.isUnicode && bytes.HasPrefix(r.text[lineOffset:], []byte(byteOrderMark)) {
		lineOffset = r.stripByteOrderMark(lineOffset)
	}
	if r.countCells() == 0 {
		b.endNonEmptySentence()
		return nil
	}
	line, expected := getFirstLine(r.text[lineOffset:]), r.getExpectedLayout(lineOffset)
	row := measureRow(line)
	if err := r.checkSeparators(row); err != nil {
		return err
	}
	if row.separator == mixedSeparated && expected.separator == tabSeparated && row.tabWidth == expected.width {
		r.joinCellsAtSpaces()
	} else if size, ok := matchBlankToken(line); ok && r.isOneCellShort(line, expected) {
		b.Cells = slices.Insert(b.Cells, r.getFirstCell(), newSpan(lineOffset, lineOffset+size))
	}
	if err := r.checkWidth(r.countCells()); err != nil {
		return err
	}
	b.endRow()
	return nil
}

// checkSeparators returns an error if an unlabelled row shows that the spaces in the file's first sentence,
// which were taken as separators, may be parts of cells. In labelled input such a row fails checkWidth.
func (r *rowResolver) checkSeparators(row rowLayout) error {
	first := r.batch.layout
	if r.batch.source.Labelled || first.separator != mixedSeparated || row.tabWidth != first.tabWidth || row.tabWidth < r.minWidth || row.width == first.width {
		return nil
	}
	return fmt.Errorf("ambiguous separators: this row and the first have %d columns at tabs, but %d and %d at tabs and spaces; "+
		"if cells contain spaces, start the file with a row that has none", row.tabWidth, row.width, first.width)
}

// getFirstCell returns the index in Batch.Cells of the current line's first cell.
func (r *rowResolver) getFirstCell() int { return int(r.batch.Rows[r.batch.TokenCount()]) }

// countCells returns the number of cells in the current line.
func (r *rowResolver) countCells() int { return len(r.batch.Cells) - r.getFirstCell() }

// stripByteOrderMark removes the mark that a concatenated file leaves at lineOffset,
// unless the row needs it as its token. It returns the line's new offset.
func (r *rowResolver) stripByteOrderMark(lineOffset int) int {
	b, first, end := r.batch, r.getFirstCell(), lineOffset+len(byteOrderMark)
	switch {
	case int(b.Cells[first].End) > end:
		b.Cells[first].Start = uint32(end)
	case r.countCells() == 1 || r.countCells() > b.layout.width:
		b.Cells = slices.Delete(b.Cells, first, first+1)
	default:
		return lineOffset
	}
	return end
}

// getExpectedLayout returns the layout that the row at lineOffset should have.
// Unlabelled rows may be ragged, so there the sentence takes precedence over the file.
func (r *rowResolver) getExpectedLayout(lineOffset int) rowLayout {
	b := r.batch
	if r.sentence != b.Len() {
		if first := int(b.Sentences[b.Len()]); first < b.TokenCount() {
			lineOffset = findLineStart(r.text, int(b.TokenSpan(first).Start))
		}
		r.sentence = b.Len()
		r.sentenceLayout, r.sentenceRowCount = inferSentenceLayout(r.text[lineOffset:])
	}
	isAmbiguous := r.sentenceLayout.separator == mixedSeparated && b.layout.separator == tabSeparated
	if b.source.Labelled || r.sentenceLayout.width == 0 || isAmbiguous {
		return b.layout
	}
	return r.sentenceLayout
}

// isOneCellShort reports whether the current line needs a blank token to be complete.
// Leading spaces are indentation if the sentence has several rows and all are indented.
func (r *rowResolver) isOneCellShort(line []byte, expected rowLayout) bool {
	if bytes.HasPrefix(line, []byte("  ")) && r.sentenceLayout.width == 0 && r.sentenceRowCount > 1 {
		return false
	}
	width := r.countCells() + 1
	return width == expected.width || width == r.minWidth
}

// joinCellsAtSpaces merges the cells of the current line that have no tab between them.
func (r *rowResolver) joinCellsAtSpaces() {
	b, last := r.batch, r.getFirstCell()
	for _, cell := range b.Cells[last+1:] {
		if bytes.IndexByte(r.text[b.Cells[last].End:cell.Start], '\t') < 0 {
			b.Cells[last].End = cell.End
			continue
		}
		last++
		b.Cells[last] = cell
	}
	b.Cells = b.Cells[:last+1]
}

func (r *rowResolver) checkWidth(width int) error {
	b := r.batch
	switch labelled := b.source.Labelled; {
	case labelled && width != b.layout.width:
		mismatch := fmt.Errorf("expected %s as in the first row, found %d", formatColumnCount(b.layout.width), width)
		if b.layout.separator == mixedSeparated {
			return fmt.Errorf("%w; the first sentence has both tabs and spaces in every row, so both separate columns", mismatch)
		} else if b.hasFirstSentence && b.Len() == 0 {
			return addFormatHint(mismatch)
		}
		return mismatch
	case labelled && b.source.LabelColumn.position == 0 && bytes.IndexByte(b.Bytes(b.Cells[len(b.Cells)-1]), ' ') >= 0:
		return fmt.Errorf("the label %.40q contains a space", b.Bytes(b.Cells[len(b.Cells)-1]))
	case width >= r.minWidth:
		return nil
	case labelled && width == 1:
		return addFormatHint(errors.New("no label column: a row needs a token and a label, with a space or tab between them"))
	case labelled && b.source.LabelColumn.position > 0:
		return option.Errorf("expected %s for the templates and %s, found %d", formatColumnCount(r.minWidth), option.LabelColumn.With(b.source.LabelColumn), width)
	case labelled:
		return fmt.Errorf("expected %s for the templates and then a label, found %s in all", formatColumnCount(r.minWidth-1), formatColumnCount(width))
	}
	return fmt.Errorf("expected at least %s for the model's templates, found %d", formatColumnCount(r.minWidth), width)
}

func addFormatHint(err error) error {
	return option.Errorf("%w; for one sentence a line, see %s", err, option.InputFormat)
}

func formatColumnCount(count int) string {
	if count == 1 {
		return "1 column"
	}
	return fmt.Sprintf("%d columns", count)
}

// IsLabelPadding reports whether r is invisible, and so no part of a label that starts or ends with it.
func IsLabelPadding(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

// trimLabels removes non-ASCII padding, such as U+00A0 and U+3000, from the ends of each label.
func (b *Batch) trimLabels() {
	text, cells := b.Text, b.Cells
	for _, rowEnd := range b.Rows[1:] {
		cell := &cells[rowEnd-1]
		if cell.isEmpty() || text[cell.Start]|text[cell.End-1] < utf8.RuneSelf {
			continue
		}
		if rest := bytes.TrimLeftFunc(b.Bytes(*cell), IsLabelPadding); len(rest) > 0 {
			cell.Start = cell.End - uint32(len(rest))
			cell.End = cell.Start + uint32(len(bytes.TrimRightFunc(rest, IsLabelPadding)))
		}
	}
}

// Column names that identify a header row, in lower case and singular.
var (
	tokenColumnNames = []string{"word", "token", "char", "character", "form", "text", "id", "sentence", "sentence_id", "词", "字"}
	labelColumnNames = []string{"label", "tag", "ner", "ner_tag", "pos", "pos_tag", "upos", "chunk", "chunk_tag", "entity", "class", "bio", "iob", "标签", "词性"}
)

// checkFirstRow returns an error if the file's first row is a header, or is a whole
// sentence whose spaces could be either separators or parts of cells.
func (b *Batch) checkFirstRow() error {
	if b.Len() == 0 {
		return nil
	}
	if b.source.Labelled && b.startsWithHeader() {
		return b.Errorf(0, "the first row is a header (%q ... %q), which would become a label; delete it", b.Cell(0, 0), b.Label(0))
	}
	row := measureRow(getFirstLine(b.Text[b.TokenSpan(0).Start:]))
	if b.Sentences[1] == 1 && row.separator == mixedSeparated && !b.source.Labelled && row.tabWidth == b.source.getMinWidth() {
		return b.Errorf(0, "ambiguous row: it has %d columns at tabs, and %d at tabs and spaces; use one kind of separator, or start with a row that does", row.tabWidth, row.width)
	}
	return nil
}

// startsWithHeader reports whether the first row consists of column names, and no other row has its label.
func (b *Batch) startsWithHeader() bool {
	isNamed := func(cell []byte, names []string) bool {
		name := strings.ToLower(string(cell))
		return slices.Contains(names, name) || slices.Contains(names, strings.TrimSuffix(name, "s"))
	}
	if !isNamed(b.Cell(0, 0), tokenColumnNames) || !isNamed(b.Label(0), labelColumnNames) {
		return false
	}
	for token := 1; token < b.TokenCount(); token++ {
		if bytes.Equal(b.Label(token), b.Label(0)) {
			return false
		}
	}
	return true
}
