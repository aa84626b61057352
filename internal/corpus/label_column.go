package corpus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// conlluFieldNames are the fields of CoNLL-U after ID, by template column.
var conlluFieldNames = [...]string{"form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"}

const uposColumn = 2

// A LabelColumn says which columns of a row make its label. The zero value is the
// format's default: the last column, or UPOS in CoNLL-U.
type LabelColumn struct {
	fieldMask uint16 // bit i is set if the label includes the CoNLL-U field in column i
	position  int    // one more than the index of the label in a row of columns; 0 if there is none
}

// ParseLabelColumn reads a column index, which counts from 0 as in templates, or names of
// CoNLL-U fields joined by "+", in any order and letter case. "" is the zero value.
func ParseLabelColumn(text string) (column LabelColumn, err error) {
	if text == "" {
		return column, nil
	}
	if index, err := strconv.ParseUint(text, 10, 16); err == nil {
		return LabelColumn{position: int(index) + 1}, nil
	}
	for name := range strings.SplitSeq(text, "+") {
		index := slices.Index(conlluFieldNames[:], strings.ToLower(strings.TrimSpace(name)))
		if index < 1 {
			return LabelColumn{}, fmt.Errorf("invalid label column %q: expected an index from 0, or any of %s joined by +", name, strings.Join(conlluFieldNames[1:], ", "))
		}
		column.fieldMask |= 1 << index
	}
	return column, nil
}

func (c LabelColumn) String() string {
	if c.position > 0 {
		return strconv.Itoa(c.position - 1)
	}
	return strings.Join(c.FieldNames(), "+")
}

// MarshalText returns the text that ParseLabelColumn reads.
func (c LabelColumn) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText is ParseLabelColumn.
func (c *LabelColumn) UnmarshalText(text []byte) (err error) {
	*c, err = ParseLabelColumn(string(text))
	return err
}

// AppliesTo reports whether c is the zero value, or names columns as the format does.
func (c LabelColumn) AppliesTo(format Format) bool {
	return (c.fieldMask == 0 || format == CoNLLU) && (c.position == 0 || format == Columns)
}

// Resolve returns c, or the format's default if c is the zero value.
func (c LabelColumn) Resolve(format Format) LabelColumn {
	if format == CoNLLU && c == (LabelColumn{}) {
		c.fieldMask = 1 << uposColumn
	}
	return c
}

// Indexes returns the template columns that make the label, in ascending order.
func (c LabelColumn) Indexes() (indexes []int) {
	if c.position > 0 {
		return []int{c.position - 1}
	}
	for index := range conlluFieldNames {
		if c.fieldMask>>index&1 != 0 {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// FieldNames returns the names of the CoNLL-U fields that make the label, in the order of the file.
func (c LabelColumn) FieldNames() (names []string) {
	if c.fieldMask != 0 {
		for _, index := range c.Indexes() {
			names = append(names, conlluFieldNames[index])
		}
	}
	return names
}

// A label of several fields is their values joined by "|". In all but the last, "|" and "%" are percent-encoded.
const fieldSeparator = '|'

var fieldUnescaper = strings.NewReplacer("%7C", "|", "%25", "%")

func appendEscapedField(dst, field []byte) []byte {
	for _, c := range field {
		if c == fieldSeparator || c == '%' {
			dst = fmt.Appendf(dst, "%%%X", c)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// SplitLabel returns the value of each of c.FieldNames() in a label. A field that the label lacks is "_".
func (c LabelColumn) SplitLabel(label string) []string {
	fieldCount := len(c.FieldNames())
	values := strings.SplitN(label, string(fieldSeparator), fieldCount)
	for i := range len(values) - 1 {
		values[i] = fieldUnescaper.Replace(values[i])
	}
	return append(values, slices.Repeat([]string{"_"}, fieldCount-len(values))...)
}

// copyLabelColumn appends to each row, which all have one width, a copy of its cell at index.
func (b *Batch) copyLabelColumn(index int) {
	b.Cells = slices.Grow(b.Cells, b.TokenCount())[:len(b.Cells)+b.TokenCount()]
	for token := b.TokenCount() - 1; token >= 0; token-- {
		row := b.Cells[b.Rows[token]:b.Rows[token+1]]
		b.Rows[token+1] += uint32(token + 1)
		b.Cells[b.Rows[token+1]-1] = row[index]
		copy(b.Cells[int(b.Rows[token])+token:], row)
	}
}
