package template

import (
	"fmt"
	"slices"
	"strings"

	"example.com/crfkit/internal/option"
)

// Dialect selects the semantics of the lines of a Set.
type Dialect uint8

// The values are stored in models.
const (
	// Native is CRF++'s language with our additions. Functions work on characters.
	Native Dialect = iota
	// Wapiti is the language of Wapiti's models: its own boundary tokens, and functions that work on bytes.
	Wapiti
	// Attributes marks a model whose unigram features are the cells of each row, as in CRFsuite. See NewAttributeSet.
	Attributes
)

// A Set is the templates of one model. A line that starts with "*" is in both lists.
type Set struct {
	Unigram, Bigram []*Template
	Dialect         Dialect
	Skipped         []Line // lines of a user's file that are neither templates, comments nor empty

	lines        []Line
	views        []*view
	lists        []*wordList
	selectors    []selector
	valueColumns []int // the columns that hold real values
	maxRowOffset int   // the largest |row| of any macro
}

// A Line is one line of a template file.
type Line struct {
	File   string
	Number int
	Text   string
}

// A Template is the literal prefix followed by each macro and the literal text after it.
type Template struct {
	Line   Line
	prefix literal
	macros []macro
	value  *cell // the cell with the feature's real value; nil means 1
}

// A cell is the row and column that a macro reads.
type cell struct {
	row      int
	absolute bool // row counts from the sentence's start (1, 2, …) or end (-1, -2, …)
	column   int
	offset   int // of the macro in its line
}

type macro struct {
	cell
	view  int // index in Set.views
	after literal
}

type literal struct {
	text string
	digest
}

func newLiteral(text string) literal { return literal{text, newDigest([]byte(text))} }

// position returns the row that c refers to at token i of a sentence of n tokens. It may be outside the sentence.
func (c cell) position(i, n int) int {
	switch {
	case !c.absolute:
		return i + c.row
	case c.row < 0:
		return n + c.row
	}
	return c.row - 1
}

// String is the template's line.
func (t *Template) String() string { return t.Line.Text }

// HasValue reports whether the template's features have real values, which Frame.Values gives.
func (t *Template) HasValue() bool { return t.value != nil }

// IsConstant reports whether the template expands to the same string at every token, as a bare "B" does.
func (t *Template) IsConstant() bool { return len(t.macros) == 0 }

func (t *Template) listCells() []cell {
	var cells []cell
	for _, m := range t.macros {
		cells = append(cells, m.cell)
	}
	if t.HasValue() {
		cells = append(cells, *t.value)
	}
	return cells
}

func (s *Set) listTemplates() []*Template { return slices.Concat(s.Unigram, s.Bigram) }

// Lines returns the lines from which Stored rebuilds an equal Set.
func (s *Set) Lines() []string {
	texts := make([]string, len(s.lines))
	for i, line := range s.lines {
		texts[i] = line.Text
	}
	return texts
}

// Columns is the highest column that a macro reads plus one, or 0 if there is no macro.
func (s *Set) Columns() int {
	columns := 0
	for _, v := range s.views {
		columns = max(columns, v.column+1)
	}
	for _, column := range s.valueColumns {
		columns = max(columns, column+1)
	}
	return columns
}

// Check returns an error at the first macro that reads past the given number of columns before the label,
// or that names a word list which the set has not been given.
func (s *Set) Check(columns int) error {
	for _, t := range s.listTemplates() {
		for _, c := range t.listCells() {
			switch {
			case c.column == columns:
				return t.Line.errorAt(c.offset, "column %d is the label, which a template may not read (columns count from 0)", c.column)
			case c.column > columns:
				return t.Line.errorAt(c.offset, "column %d is out of range: the data has %d before the label (columns count from 0)", c.column, columns)
			}
		}
	}
	return s.CheckLists()
}

// errorAt quotes the line, with a caret under the byte at offset.
func (l Line) errorAt(offset int, format string, args ...any) error {
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, l.Text[:offset])
	return fmt.Errorf("%s:%d:%d: %w\n\t%s\n\t%s^", l.File, l.Number, len(indent)+1, option.Errorf(format, args...), l.Text, indent)
}

// GroupByPrefix partitions the indexes of ts so that templates in different groups never expand to the same string.
// Groups and their members are in the order of ts.
func GroupByPrefix(ts []*Template) [][]int {
	// Two templates can expand to the same string only if one's prefix is a prefix of the other's. In sorted order
	// a prefix is followed directly by all its extensions, so each group is a run that begins with its shortest prefix.
	order := make([]int, len(ts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		if c := strings.Compare(ts[a].prefix.text, ts[b].prefix.text); c != 0 {
			return c
		}
		return len(ts[b].macros) - len(ts[a].macros)
	})
	var groups [][]int
	var first *Template
	for _, i := range order {
		if first == nil || !first.canStartWith(ts[i].prefix.text) {
			first = ts[i]
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], i)
	}
	for _, group := range groups {
		slices.Sort(group)
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// canStartWith reports whether an expansion of t can start with text, which is no shorter than t's prefix.
func (t *Template) canStartWith(text string) bool {
	if t.IsConstant() {
		return text == t.prefix.text
	}
	return strings.HasPrefix(text, t.prefix.text)
}

// Equal reports whether two sets have the same expansions, whatever the spelling
// of their macros and the interleaving of their U and B lines.
func (s *Set) Equal(other *Set) bool {
	sameMacro := func(a, b macro) bool {
		return a.hasSamePosition(b.cell) && a.after == b.after && s.views[a.view].canonicalKey == other.views[b.view].canonicalKey
	}
	same := func(a, b *Template) bool {
		return a.prefix == b.prefix && slices.EqualFunc(a.macros, b.macros, sameMacro) &&
			a.HasValue() == b.HasValue() && (!a.HasValue() || a.value.hasSamePosition(*b.value))
	}
	return s.Dialect == other.Dialect && s.hasEqualLists(other) &&
		slices.EqualFunc(s.Unigram, other.Unigram, same) && slices.EqualFunc(s.Bigram, other.Bigram, same)
}

func (c cell) hasSamePosition(other cell) bool {
	c.offset = other.offset
	return c == other
}
