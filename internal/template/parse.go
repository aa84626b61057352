package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/crfkit/internal/option"
)

// Limits, each far above the needs of real templates.
const (
	MaxTemplates  = 1 << 14 // counting each column of a range
	MaxLineBytes  = 1 << 13 // bytes
	maxTotalBytes = 1 << 20 // bytes of all templates, counting each column of a range
	MaxRowOffset  = 1000
	MaxColumn     = 1 << 16
	maxViews      = 1 << 12 // distinct pairs of a column and its functions
)

// Parse parses a user's decoded template file. It accepts indentation, trailing blanks, any line ending and a lower-case u
// or b; see normalizeLine.
func Parse(name string, text []byte) (*Set, error) {
	p := newParser(Native)
	lineNumber := 0
	for row := range strings.SplitSeq(string(text), "\n") {
		row = strings.TrimPrefix(row, "\ufeff") // files that were joined keep their byte order marks
		for part := range strings.SplitSeq(strings.TrimRight(row, "\r"), "\r") {
			lineNumber++
			unindented := strings.TrimLeftFunc(part, unicode.IsSpace)
			if err := p.parseUserLine(Line{name, lineNumber, strings.TrimRight(unindented, " \t")}, unindented != part); err != nil {
				return nil, err
			}
		}
	}
	if len(p.set.lines) == 0 {
		return nil, fmt.Errorf("%s: no templates: expected lines such as U00:%%x[0,0] and B", name)
	}
	return p.set, nil
}

// ParseStored parses the template lines of a saved model, without normalizing them.
func ParseStored(name string, lines []string, dialect Dialect) (*Set, error) {
	if dialect == Attributes && !slices.Equal(lines, attributeLines) {
		return nil, fmt.Errorf("%s: a model of attributes must have the templates %q, got %.80q", name, attributeLines, lines)
	}
	p := newParser(dialect)
	p.isStored = true
	for i, text := range lines {
		if err := p.parseLine(Line{name, i + 1, text}); err != nil {
			return nil, err
		}
	}
	return p.set, nil
}

type parser struct {
	set           *Set
	isStored      bool
	totalBytes    int            // of the templates parsed so far
	viewIndexes   map[string]int // view.spelling to index in set.views
	isValueColumn map[int]bool
	scanner
}

func newParser(dialect Dialect) *parser {
	return &parser{set: &Set{Dialect: dialect}, viewIndexes: map[string]int{}, isValueColumn: map[int]bool{}}
}

func (p *parser) parseUserLine(line Line, isIndented bool) error {
	if strings.Contains(line.Text, "\x00") {
		return option.Errorf("%s:%d: NUL byte: this is not a text file, or it is UTF-16 without a byte order mark (see %s)", line.File, line.Number, option.Encoding)
	}
	if line.Text == "" || line.Text[0] == '#' {
		return nil
	}
	text, ok := normalizeLine(line.Text, isIndented)
	if !ok {
		p.set.Skipped = append(p.set.Skipped, line)
		return nil
	}
	line.Text = text
	return p.parseLine(line)
}

// parseLine adds the templates of one line to the set.
func (p *parser) parseLine(line Line) error {
	if len(line.Text) > MaxLineBytes {
		return fmt.Errorf("%s:%d: the template is longer than the limit of %d bytes", line.File, line.Number, MaxLineBytes)
	}
	unigram, bigram := byte('U'), byte('B')
	if p.set.Dialect == Wapiti {
		unigram, bigram = 'u', 'b'
	}
	p.scanner = scanner{Line: line}
	kind := p.peek()
	if kind != unigram && kind != bigram && kind != '*' {
		return line.errorAt(0, "a template starts with %c, %c or *", unigram, bigram)
	}
	d := p.parseBody()
	if d.value != nil && kind != unigram {
		p.failAt(d.value.offset, "only U templates can have a real value")
	}
	if p.err != nil {
		return p.err
	}
	p.totalBytes += len(line.Text) * min(d.countTemplates(), maxTotalBytes/len(line.Text)+1) // cannot overflow
	if p.totalBytes > maxTotalBytes {
		return line.errorAt(0, "the templates are longer than the limit of %d bytes in all", maxTotalBytes)
	}
	templates := p.expandValueRange(d)
	for range d.rowCount - 1 {
		d.macros[d.rowRangeMacro].row++
		templates = append(templates, p.expandValueRange(d)...)
	}
	if kind != bigram {
		p.set.Unigram = append(p.set.Unigram, templates...)
	}
	if kind != unigram {
		p.set.Bigram = append(p.set.Bigram, templates...)
	}
	if len(p.set.Unigram)+len(p.set.Bigram) > MaxTemplates {
		return line.errorAt(0, "more than the limit of %d templates", MaxTemplates)
	}
	p.set.lines = append(p.set.lines, line)
	return nil
}

// A parsedLine yields one template for each row in the range of a text macro and each column in the range of its %v macro.
type parsedLine struct {
	literals          []string // [macros+1] the literals around the macros
	macros            []macro
	rowCount          int // in the range of macros[rowRangeMacro], or 1 if there is no range
	rowRangeMacro     int
	value             *cell
	lastColumn        int // of the value's range
	valueLiteralIndex int // the %v macro is in literals[valueLiteralIndex],
	valueByteOffset   int // at this byte offset
}

// countTemplates returns the number of templates that the line yields.
func (d *parsedLine) countTemplates() int {
	if d.value == nil {
		return d.rowCount
	}
	return d.rowCount * (d.lastColumn - d.value.column + 1)
}

func (p *parser) parseBody() *parsedLine {
	d := &parsedLine{rowCount: 1}
	var text []byte
	for p.err == nil && p.position < len(p.Text) {
		switch start := p.position; {
		case p.set.Dialect == Native && p.consume("%%"):
			text = append(text, '%')
		case p.peek() == '%' && p.isPercentInComment():
			text = append(text, p.nextByte())
		case p.set.Dialect == Native && p.consume("%v"):
			d.valueLiteralIndex, d.valueByteOffset = len(d.literals), len(text)
			p.parseValueMacro(d, start)
		case p.consume("%"):
			d.literals, text = append(d.literals, string(text)), text[:0]
			d.macros = append(d.macros, p.parseTextMacro(d, start))
		default:
			text = append(text, p.nextByte())
		}
	}
	d.literals = append(d.literals, string(text))
	return d
}

// isPercentInComment reports whether the current "%" is literal text after a blank and "#", as in "U:%x[0,0] # 50% of".
func (p *parser) isPercentInComment() bool {
	before, after := p.Text[:p.position], p.Text[min(p.position+2, len(p.Text)):]
	return (strings.Contains(before, " #") || strings.Contains(before, "\t#")) && !strings.HasPrefix(after, "[")
}

// expandValueRange returns the line's templates. In each, the %v macro is replaced by one column index of its range.
func (p *parser) expandValueRange(d *parsedLine) []*Template {
	if d.value == nil {
		return []*Template{newTemplate(p.Line, d.literals, d.macros, nil)}
	}
	var templates []*Template
	valueLiteral := d.literals[d.valueLiteralIndex]
	for column := d.value.column; column <= d.lastColumn; column++ {
		value := *d.value
		value.column = column
		d.literals[d.valueLiteralIndex] = valueLiteral[:d.valueByteOffset] + strconv.Itoa(column) + valueLiteral[d.valueByteOffset:]
		templates = append(templates, newTemplate(p.Line, d.literals, d.macros, &value))
		if !p.isValueColumn[column] {
			p.isValueColumn[column] = true
			p.set.valueColumns = append(p.set.valueColumns, column)
		}
	}
	d.literals[d.valueLiteralIndex] = valueLiteral
	return templates
}

func newTemplate(line Line, literals []string, macros []macro, value *cell) *Template {
	t := &Template{Line: line, prefix: newLiteral(literals[0]), macros: slices.Clone(macros), value: value}
	for i := range t.macros {
		t.macros[i].after = newLiteral(literals[i+1])
	}
	return t
}

func (p *parser) parseValueMacro(d *parsedLine, start int) {
	if d.value != nil {
		p.failAt(start, "a template can have only one %%v")
	}
	c := p.parseCell(start, nil)
	d.value, d.lastColumn = &c, c.column
	if p.consumeToken("..") {
		d.lastColumn = p.scanInteger("last column", c.column, min(MaxColumn, c.column+MaxTemplates))
	}
	p.expect("]")
}

func (p *parser) parseTextMacro(d *parsedLine, start int) macro {
	letter := p.nextByte()
	if !strings.ContainsRune("xXtTmM", rune(letter)) {
		p.failAt(start, "unknown macro: expected %%x[row,column], or %%%% for a percent sign")
	}
	rowCount := 1
	c := p.parseCell(start, &rowCount)
	if rowCount > 1 {
		if d.rowCount > 1 {
			p.failAt(start, "a template can have only one range of rows")
		}
		d.rowCount, d.rowRangeMacro = rowCount, len(d.macros)
	}
	v := p.parsePipeline(view{column: c.column, functions: p.parseWapitiFunctions(letter)})
	p.expect("]")
	return macro{cell: c, view: p.internView(v)}
}

// parseCell parses "[", a row and a column. If rowCount is not nil, the row may be a range, whose length is stored there.
func (p *parser) parseCell(start int, rowCount *int) cell {
	if !p.consume("[") {
		p.failAt(p.position, `expected "[" and a row and column, as in %%x[0,0]`)
	}
	c := p.parseRow(start)
	lastRow := c.row
	if rowCount != nil && !c.absolute && p.set.Dialect == Native && p.consumeToken("..") {
		lastRow = p.scanInteger("last row", c.row, MaxRowOffset)
		*rowCount = lastRow - c.row + 1
	}
	p.expect(",")
	c.column = p.parseCoordinate("column", 0, MaxColumn)
	p.set.maxRowOffset = max(p.set.maxRowOffset, lastRow, -c.row, 1)
	return c
}

// parseRow parses a relative or absolute row.
func (p *parser) parseRow(start int) cell {
	c := cell{offset: start, absolute: p.consumeToken("@")}
	c.row = p.parseCoordinate("row", -MaxRowOffset, MaxRowOffset)
	if c.absolute && c.row == 0 && p.set.Dialect == Native {
		p.failAt(start, "there is no row @0: @1 is the first token and @-1 the last")
	}
	return c
}

func (p *parser) parseCoordinate(description string, minimum, maximum int) int {
	switch {
	case p.set.Dialect == Wapiti && minimum < 0:
		return p.scanIntegerInBase(0, description, minimum, maximum) // rows are read as C's %i, so 010 is 8
	case p.isStored && p.set.Dialect == Native && strings.ContainsRune(",]", rune(p.peek())):
		return 0 // CRF++ parses an empty number as 0
	}
	return p.scanInteger(description, minimum, maximum)
}
