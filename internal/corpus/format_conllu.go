package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"example.com/crfkit/internal/option"
)

// conlluFormat is CoNLL-U, the format of Universal Dependencies. A token is a word line: comments,
// multiword ranges and empty nodes give none. A row has the fields from FORM that the templates read.
type conlluFormat struct{}

const conlluFieldCount = 1 + len(conlluFieldNames)

func (conlluFormat) getProperties() formatProperties {
	return formatProperties{
		name: "conllu", delimiter: blankLineDelimiter, hasLabels: true, columnCount: len(conlluFieldNames),
		documentMarker: "newdoc",
	}
}

func (conlluFormat) detectMismatch(text []byte, o *Options) error {
	const standardFields = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"
	fields, isDeclared := bytes.CutPrefix(getFirstLine(text), []byte("# global.columns ="))
	if isDeclared && strings.Join(strings.Fields(string(fields)), " ") != standardFields {
		return errors.New("CoNLL-U Plus is not supported: the fields must be " + standardFields)
	}
	return detectJSON(text, o.Format)
}

func (conlluFormat) parse(b *Batch, text []byte) error {
	parser := conlluParser{batch: b, text: text, columnCount: max(b.source.MinColumnCount, 1)}
	if b.source.Labelled {
		parser.labelColumns = b.source.LabelColumn.Resolve(CoNLLU).Indexes()
	}
	var padded [blockBytes]byte
	lineOffset, tabCount := 0, 0
	for block := 0; block < len(text); block += blockBytes {
		for mask := computeMask(getBlock(text[block:], &padded), controlBytes); mask != 0; mask &= mask - 1 {
			offset := block + bits.TrailingZeros64(mask)
			switch text[offset] {
			case '\t':
				parser.fieldEnds[min(tabCount, conlluFieldCount)] = offset
				tabCount++
			case '\n':
				if err := parser.endLine(lineOffset, offset, tabCount); err != nil {
					return b.newErrorAt(lineOffset, err)
				}
				lineOffset = offset + 1
				tabCount = 0
			}
		}
	}
	b.Trailer = newSpan(parser.sentenceOffset, len(text))
	return nil
}

// A conlluParser splits the rows of one batch.
type conlluParser struct {
	batch        *Batch
	text         []byte
	columnCount  int
	labelColumns []int // nil if the input is not labelled

	sentenceOffset int                       // the end of the previous sentence
	fieldEnds      [conlluFieldCount + 1]int // in the current line; the last takes any excess tabs
}

// endLine handles the line text[start:end], which has tabCount tabs.
func (p *conlluParser) endLine(start, end, tabCount int) error {
	b := p.batch
	line := bytes.TrimPrefix(p.text[start:end], []byte(byteOrderMark))
	if len(line) > 0 && line[0] == '#' {
		return nil
	}
	if b.isBlankLine(line) {
		if b.endNonEmptySentence() {
			b.Lines = append(b.Lines, newSpan(p.sentenceOffset, end+1))
			p.sentenceOffset = end + 1
		}
		return nil
	}
	if tabCount == conlluFieldCount-1 {
		p.fieldEnds[tabCount] = end
	} else if tabCount < conlluFieldCount || !b.isBlankLine(p.text[p.fieldEnds[conlluFieldCount-1]:end]) {
		return option.Errorf("expected the %d tab-separated fields of CoNLL-U, found %d; other rows are %s", conlluFieldCount, tabCount+1, option.InputFormat.With(Columns))
	}
	id := p.text[end-len(line) : p.fieldEnds[0]]
	number, digitCount := parseDigits(id)
	if digitCount+1 < len(id) && digitCount > 0 && (id[digitCount] == '-' || id[digitCount] == '.') {
		return nil
	}
	if expected := b.TokenCount() - int(b.Sentences[b.Len()]) + 1; digitCount < len(id) || number != expected {
		return fmt.Errorf("expected the ID %d, found %.40q; words count from 1, and a blank line ends a sentence", expected, id)
	}
	for column := range p.columnCount {
		b.Cells = append(b.Cells, p.getField(column))
	}
	if p.labelColumns != nil {
		if err := p.addLabel(); err != nil {
			return err
		}
	}
	b.endRow()
	return nil
}

// getField returns the field in a template column, without the blanks that end the line.
func (p *conlluParser) getField(column int) Span {
	start, end := p.fieldEnds[column]+1, p.fieldEnds[column+1]
	for column == len(conlluFieldNames)-1 && end > start && isBlank(p.text[end-1]) {
		end--
	}
	return newSpan(start, end)
}

func (p *conlluParser) addLabel() error {
	b, start := p.batch, len(p.batch.Text)
	for i, column := range p.labelColumns {
		field := p.getField(column)
		switch {
		case field.Start == field.End:
			return fmt.Errorf("the field %s is empty; CoNLL-U writes _ for no value", conlluFieldNames[column])
		case len(p.labelColumns) == 1:
			b.Cells = append(b.Cells, field)
			return nil
		case i+1 < len(p.labelColumns):
			b.Text = append(appendEscapedField(b.Text, b.Bytes(field)), fieldSeparator)
		default:
			b.Text = append(b.Text, b.Bytes(field)...)
		}
	}
	if len(b.Text)-start == 2*len(p.labelColumns)-1 && len(bytes.Trim(b.Text[start:], "_|")) == 0 {
		b.Text = b.Text[:start+1] // no field has a value
	}
	b.Cells = append(b.Cells, newSpan(start, len(b.Text)))
	return nil
}

// parseDigits returns the value of the decimal digits that text starts with, up to nine, and their count.
func parseDigits(text []byte) (value, digitCount int) {
	for ; digitCount < min(len(text), 9) && text[digitCount]-'0' <= 9; digitCount++ {
		value = value*10 + int(text[digitCount]-'0')
	}
	return value, digitCount
}

// FindField returns the span in a CoNLL-U batch of the field that is in a template column of a token's line.
func (b *Batch) FindField(token, column int) Span {
	start := int(b.TokenSpan(token).Start)
	for range column {
		start += bytes.IndexByte(b.Text[start:], '\t') + 1
	}
	end := start
	for !isFieldEnd(b.Text[end]) {
		end++
	}
	return newSpan(start, end)
}
