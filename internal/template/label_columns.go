package template

import "slices"

// CheckLabelColumns returns an error at the first macro that reads one of the columns that make the label.
func (s *Set) CheckLabelColumns(columns []int) error {
	for _, t := range s.listTemplates() {
		for _, c := range t.listCells() {
			if slices.Contains(columns, c.column) {
				return t.Line.errorAt(c.offset, "column %d is part of the label, which a template may not read (columns count from 0)", c.column)
			}
		}
	}
	return nil
}
