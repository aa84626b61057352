package corpus

import "testing"

func TestSpaceTokenInSpaceSeparatedRows(t *testing.T) {
	runReadCases(t, []readCase{
		{"labelled", "a B\n  O\nb B\n", labelledOptions, "a,B  ,O b,B|", ""},
		{"first row", "  x O\na y B\n", labelledOptions, " ,x,O a,y,B|", ""},
		{"whole sentence", "  O\n\na B\n\n  O\n", labelledOptions, " ,O|a,B| ,O|", ""},
		{"with a gold column", "a B\n  O\n", Options{}, "a,B  ,O|", ""},
		{"indented first sentence", "  a S\n\n  b S\n", labelledOptions, "a,S|b,S|", ""},
		{"missing label in an indented file", "  a B\n  b\n", labelledOptions, "", "in:2: expected 2 columns"},
	})
}

func TestSpacesInTabSeparatedCells(t *testing.T) {
	twoColumns := Options{MinColumnCount: 2}
	runReadCases(t, []readCase{
		{"first row", "New York\tNNP\nis\tVBZ\n", twoColumns, "New York,NNP is,VBZ|", ""},
		{"later sentence", "is\tVBZ\n\nNew  York \tNNP\n", twoColumns, "is,VBZ|New  York,NNP|", ""},
		{"labelled", "a\tx\tO\nb c\ty z\tO\n", labelledOptions, "a,x,O b c,y z,O|", ""},
		{"appended column", "a x\tO\nb y\tO\n", labelledOptions, "a,x,O b,y,O|", ""},
		{"space as a separator", "a\tx\tO\nb y\tO\n", labelledOptions, "a,x,O b,y,O|", ""},
		{"ambiguous", "New York\tNNP\n", twoColumns, "", "in:1: ambiguous row"},
		{"later row without spaces", "New York\tX\nSan Jose\tX\n\nis\tV\n", twoColumns, "New,York,X San,Jose,X|", "in:4: ambiguous separators"},
		{"unequal numbers of spaces", "New York\tX\nRio de Janeiro\tX\n", twoColumns, "", "in:2: ambiguous separators"},
		{"too few columns at tabs", "a x y\tO\nb x y z\tO\n", Options{MinColumnCount: 3}, "a,x,y,O b,x,y,z,O|", ""},
		{"ambiguous first sentence", "a b\tO\n\nc\tO\n", labelledOptions, "a,b,O|", "in:3: expected 3 columns as in the first row, found 2; the first sentence has both"},
		{"label", "a\tO\nb\tB PER\n", labelledOptions, "", `in:2: the label "B PER" contains a space`},
	})
}

func TestHeaderRowIsRefused(t *testing.T) {
	runReadCases(t, []readCase{
		{"lower case", "word\tpos\tlabel\na\tx\tO\n", labelledOptions, "", "in:1: the first row is a header"},
		{"plural", "\nTokens NER_tags\n\na O\n", labelledOptions, "", "in:2: the first row is a header"},
		{"label that recurs", "text TAG\na TAG\n", labelledOptions, "text,TAG a,TAG|", ""},
		{"ordinary word", "word NN\n", labelledOptions, "word,NN|", ""},
	})
}

func TestLabelPaddingIsTrimmed(t *testing.T) {
	runReadCases(t, []readCase{
		{"Unicode", "a B\u00a0\nb \u3000I\u3000\u200b\nc\u00a0 名\n", labelledOptions, "a,B b,I c\u00a0,名|", ""},
		{"GBK", "\xd6\xd0 B-\xc2\xa0\n", labelledOptions, "\xd6\xd0,B-\xc2\xa0|", ""},
	})
}

func TestCarriageReturnBeforeSeparator(t *testing.T) {
	runReadCases(t, []readCase{
		{"columns", "a\r\tB\r\nb\r I\r\n\r\t\r\nc\r\tB\r\n", labelledOptions, "a,B b,I|c,B|", ""},
		{"line format", "a\r b\n", Options{Format: Tokens}, "", "in:1: carriage return"},
	})
}

func TestByteOrderMarkOfConcatenatedFiles(t *testing.T) {
	runReadCases(t, []readCase{
		{"columns", "\ufeffa S\n\n\ufeffb S\n", labelledOptions, "a,S|b,S|", ""},
		{"before a blank line", "a S\n\ufeff\r\nb S\n", labelledOptions, "a,S|b,S|", ""},
		{"before indentation", "a S\n\n\ufeff b S\n", labelledOptions, "a,S|b,S|", ""},
		{"as a token", "a S\n\ufeff S\n", labelledOptions, "a,S \ufeff,S|", ""},
		{"text", "\ufeff中\n\ufeff文\n", Options{Format: Text}, "中|文|", ""},
		{"UTF-16", "\xff\xfea\x00\n\x00\xff\xfeb\x00\n\x00", Options{}, "a b|", ""},
	})
}
