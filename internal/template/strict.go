package template

import (
	"errors"
	"fmt"
	"strings"
)

// CRF++'s limits: it has boundary tokens for eight rows, and reads lines into a buffer of 8 KiB.
const (
	crfppMaxRowOffset = 8
	crfppMaxLineBytes = 8191
)

// FormatForCRFPP returns the templates in CRF++'s syntax, U before B, or an error at the first construct that CRF++ would
// interpret differently.
func (s *Set) FormatForCRFPP() ([]string, error) {
	var lines []string
	for _, t := range s.listTemplates() {
		line, err := s.formatStrict(t)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (s *Set) formatStrict(t *Template) (string, error) {
	switch {
	case s.Dialect == Wapiti:
		return "", t.Line.errorAt(0, "CRF++ has other boundary tokens than Wapiti's patterns")
	case s.ReadsAttributes():
		return "", errors.New("CRF++ has no attribute lists: its features come from templates")
	case t.Line.Text[0] == '*':
		return "", t.Line.errorAt(0, "CRF++ has no * templates: write a U line and a B line")
	case t.HasValue():
		return "", t.Line.errorAt(t.value.offset, "CRF++ has no real values")
	}
	line := t.prefix.text
	for _, m := range t.macros {
		switch {
		case !s.views[m.view].isIdentity():
			return "", t.Line.errorAt(m.offset, "CRF++ has no functions of a cell")
		case m.absolute:
			return "", t.Line.errorAt(m.offset, "CRF++ has no absolute rows")
		case max(m.row, -m.row) > crfppMaxRowOffset:
			return "", t.Line.errorAt(m.offset, "CRF++ has no rows past ±%d", crfppMaxRowOffset)
		}
		line += fmt.Sprintf("%%x[%d,%d]%s", m.row, m.column, m.after.text)
	}
	switch {
	case strings.Count(line, "%") > len(t.macros):
		return "", t.Line.errorAt(max(0, strings.Index(t.Line.Text, "%%")), "CRF++ has no way to write a percent sign")
	case len(line) >= crfppMaxLineBytes:
		return "", t.Line.errorAt(0, "CRF++ cannot read a line of %d bytes or more", crfppMaxLineBytes)
	}
	return line, nil
}
