package corpus

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"example.com/crfkit/internal/option"
)

// crfsuiteFormat is CRFsuite's data format: one token per row, and a blank line after each sentence.
// A row is a label and any number of attributes, NAME or NAME:VALUE, between tabs. In a
// batch, the cells of a row are the unescaped names and then the label.
type crfsuiteFormat struct{}

func (crfsuiteFormat) getProperties() formatProperties {
	return formatProperties{
		name: "crfsuite", delimiter: blankLineDelimiter, hasLabels: true, columnCount: variableColumnCount,
		allowsLegacyBytes: true,
	}
}

func (crfsuiteFormat) detectMismatch(text []byte, o *Options) error {
	if err := cmp.Or(detectJSON(text, o.Format), detectCoNLLU(text, o.Format)); err != nil {
		return err
	}
	lines := sampleLines(text, false)
	isColumnRow := func(fields [][]byte) bool {
		return endsInLabel(fields) && !bytes.ContainsAny(fields[len(fields)-1], "=:")
	}
	startsWithLabel := func(fields [][]byte) bool { return isSpanLabel(fields[0]) }
	if all(lines, isColumnRow) && !all(lines, startsWithLabel) {
		if err := detectColumns(lines, o.Format); err != nil && o.ExpectsAttributes {
			return errors.New("this looks like one token and label a row, but the model has no templates, and reads attribute lists")
		} else if err != nil {
			return err
		}
	}
	if len(lines) > 0 && len(lines[0]) > 1 && bytes.IndexByte(getFirstLine(text), '\t') < 0 {
		return option.Errorf("the row has spaces but no tab, which separates the fields of %s", option.InputFormat.With(o.Format))
	}
	return nil
}

// parse moves the input to b.input, and makes b.Text a copy of it without the backslashes of its escapes.
func (crfsuiteFormat) parse(b *Batch, text []byte) error {
	size := len(text)
	b.input, b.Text = slices.Grow(b.Text[:size], windowBytes), slices.Grow(b.input[:0], size+windowBytes)[:size]
	b.masks = b.masks[:0]
	var padded [blockBytes]byte
	for block := 0; block < size; block += blockBytes {
		b.masks = append(b.masks, computeMask(getBlock(text[block:], &padded), attributeDelimiters))
	}
	b.cellValues = b.cellValues[:0]
	parser := attributeParser{batch: b, input: b.input, block: -blockBytes}
	err := parser.splitRows()
	b.Text = b.Text[:size-parser.escapeCount]
	if len(b.cellValues) > 0 {
		b.Values = padWithOnes(b.Values, len(b.Cells))
		for _, entry := range b.cellValues {
			b.Values[entry.cell] = entry.value
		}
	}
	if err != nil {
		return b.source.newError(b.firstLineNumber+countLines(text[:parser.lineOffset]), err)
	}
	return nil
}

func isFieldEnd(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

// endField handles the delimiter at p.input[offset], which ends a name unless it is another
// control byte or a lone backslash. It returns the offset at which parsing continues.
func (p *attributeParser) endField(offset int) (resumeOffset int, err error) {
	b, input := p.batch, p.input
	if input[offset] != ':' && !isFieldEnd(input[offset]) {
		return offset + 1, nil
	}
	end := offset
	for !isFieldEnd(input[end]) {
		end++
	}
	name, suffix := newSpan(p.nameStart, offset-p.escapeCount), input[offset:end] // suffix is a colon and the value, or empty
	if input[end] == '\r' {
		end += len(getFirstLine(input[end:]))
	}
	p.nameStart = end + 1 - p.escapeCount
	switch {
	case name.isEmpty() && len(suffix) == 0:
	case !p.hasLabel:
		err = p.setLabel(name, suffix)
	default:
		value, isValid := parseValue(suffix)
		if !isValid {
			return 0, newValueError("attribute", b.Bytes(name), suffix)
		}
		if value != 1 {
			b.cellValues = append(b.cellValues, cellValue{uint32(len(b.Cells)), value})
		}
		b.Cells = append(b.Cells, name)
	}
	if err == nil && input[end] == '\n' {
		err = p.endLine(end)
	}
	return end + 1, err
}

// setLabel handles the first field of a line. Unlabelled input may have any text there.
func (p *attributeParser) setLabel(label Span, suffix []byte) error {
	b := p.batch
	if b.isUnicode && bytes.HasPrefix(b.Bytes(label), []byte(byteOrderMark)) { // left by concatenating files
		label.Start += uint32(len(byteOrderMark))
	}
	name := b.Bytes(label)
	p.label = label
	p.hasLabel = true
	p.isDeclaration = string(name) == "@weight"
	value, isValid := parseValue(suffix)
	switch {
	case p.isDeclaration && (!isValid || len(suffix) < 2 || value < 0):
		return fmt.Errorf("expected @weight:W, where W is a finite number >= 0, found %.40q", string(name)+string(suffix))
	case p.isDeclaration:
		b.SetWeight(value)
	case !b.source.Labelled:
	case len(name) > 0 && name[0] == '@':
		return fmt.Errorf("unknown declaration %.40q: only @weight:W may start with @", name)
	case !isValid:
		return newValueError("label", name, suffix)
	case len(name) == 0 && len(suffix) > 0:
		return errors.New(`the label is empty; write \: for a colon in a label`)
	}
	return nil
}

// endLine ends the row, or the sentence if the line that ends at p.input[end] is blank.
func (p *attributeParser) endLine(end int) error {
	b := p.batch
	firstCell := int(b.Rows[b.TokenCount()])
	switch {
	case b.isBlankLine(p.input[p.lineOffset:end]):
		b.Cells = b.Cells[:firstCell]
		if b.endNonEmptySentence() {
			b.Lines = append(b.Lines, newSpan(p.sentenceOffset, end+1))
		}
		b.Weights = resizeSparseValues(b.Weights, b.Len())
		p.sentenceOffset = end + 1
	case p.isDeclaration && len(b.Cells) > firstCell:
		return errors.New("@weight:W must be alone on its line")
	case !p.isDeclaration:
		b.Cells = append(b.Cells, p.label)
		b.endRow()
	}
	p.lineOffset = end + 1
	p.hasLabel = false
	p.isDeclaration = false
	return nil
}

// parseValue returns the number in the suffix of a field. An absent or empty value is 1.
func parseValue(suffix []byte) (value float32, isValid bool) {
	if len(suffix) == 2 && suffix[1]-'0' <= 9 {
		return float32(suffix[1] - '0'), true
	}
	if len(suffix) < 2 {
		return 1, true
	}
	number, err := strconv.ParseFloat(string(bytes.TrimSpace(suffix[1:])), 64)
	return float32(number), err == nil && math.Abs(number) <= MaxValue
}

func newValueError(kind string, name, suffix []byte) error {
	return fmt.Errorf(`the value %.40q of the %s %.40q is not a finite number; write \: for a colon in a name`, suffix[1:], kind, name)
}
