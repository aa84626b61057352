package corpus

import (
	"slices"
	"strings"
	"testing"
)

func mustParseLabelColumn(text string) LabelColumn {
	column, err := ParseLabelColumn(text)
	if err != nil {
		panic(err)
	}
	return column
}

// tabulate replaces each space by a tab, and each tilde by a space.
var tabulate = strings.NewReplacer(" ", "\t", "~", " ").Replace

var conlluSample = tabulate(`#~newdoc~id~=~d1
#~text~=~Vámonos~10~000
1-2 Vámonos _ _ _ _ _ _ _ _
1 Vamos ir VERB V|1% Mood=Imp|Person=1 0 root _ _
2 nos yo PRON P _ 1 obj _ _
2.1 x x X _ _ _ _ 1:dep _
3 10~000 10~000 NUM N _ 1 obl _ SpaceAfter=No

1 # # SYM S _ 0 root _ _

`)

func TestCoNLLU(t *testing.T) {
	upos := Options{Format: CoNLLU, Labelled: true}
	withLabel := func(fields string) Options {
		return Options{Format: CoNLLU, Labelled: true, LabelColumn: mustParseLabelColumn(fields)}
	}
	const expected = "Vamos,VERB nos,PRON 10 000,NUM|#,SYM|"
	row := tabulate("1 a a X _ _ 0 root _ _\n")
	runReadCases(t, []readCase{
		{"default", conlluSample, upos, expected, ""},
		{"CRLF", strings.ReplaceAll(conlluSample, "\n", "\r\n"), upos, expected, ""},
		{"trailing tabs", strings.ReplaceAll(conlluSample, "\n", "\t\n"), upos, expected, ""},
		{"no last line end", strings.TrimSpace(conlluSample), upos, expected, ""},
		{"concatenated", "\ufeff" + conlluSample + "\n# only a comment\n\n\ufeff" + conlluSample, upos, expected + expected, ""},
		{"columns", conlluSample, Options{Format: CoNLLU, MinColumnCount: 2}, "Vamos,ir nos,yo 10 000,10 000|#,#|", ""},
		{"joined fields", conlluSample, withLabel("FEATS+xpos"), "Vamos,V%7C1%25|Mood=Imp|Person=1 nos,P|_ 10 000,N|_|#,S|_|", ""},
		{"last field before CRLF", strings.ReplaceAll(row, "\n", "\r\n"), withLabel("misc"), "a,_|", ""},
		{"spaces for tabs", row + "\n1 a a X _ _ 0 root _ _\n", upos, "a,X|", "in:3: expected the 10 tab-separated fields of CoNLL-U, found 1"},
		{"eleven fields", tabulate("1 a a X _ _ 0 root _ _ x\n"), upos, "", "in:1: expected the 10"},
		{"no blank line", row + row, upos, "", `in:2: expected the ID 2, found "1"`},
		{"header", tabulate("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC\n") + row, upos, "", `in:1: expected the ID 1, found "ID"`},
		{"empty label", strings.Replace(row, "X", "", 1), upos, "", "in:1: the field upos is empty"},
		{"CoNLL-U Plus", "# global.columns = ID FORM NE\n", upos, "", "in:1: CoNLL-U Plus"},
		{"as columns", conlluSample, labelledOptions, "", "in:1: this looks like CoNLL-U, not input_format=columns; use input_format=conllu"},
		{"as text", row, Options{Format: Text}, "", "in:1: this looks like CoNLL-U, not input_format=text"},
		{"as columns without comments", row, Options{}, "", "in:1: this looks like CoNLL-U"},
		{"as columns on request", row, Options{AcceptsCoNLLUAsColumns: true}, "1,a,a,X,_,_,0,root,_,_|", ""},
	})
	if actual := readDocumentLengths(t, strings.NewReader(conlluSample+conlluSample+row), upos); !slices.Equal(actual, []int{2, 3}) {
		t.Errorf("document lengths = %v", actual)
	}
}

func TestSplitLabelInvertsJoinedFields(t *testing.T) {
	actual := mustParseLabelColumn("xpos+feats").SplitLabel("V%7C1%257C|A=%25|B=2")
	if !slices.Equal(actual, []string{"V|1%7C", "A=%25|B=2"}) {
		t.Errorf("fields = %q", actual)
	}
}

func TestLabelColumnIndex(t *testing.T) {
	withIndex := func(index string) Options { return Options{Labelled: true, LabelColumn: mustParseLabelColumn(index)} }
	runReadCases(t, []readCase{
		{"middle", "a B x\nb E y\n\nc S z\n", withIndex("1"), "a,B,x,B b,E,y,E|c,S,z,S|", ""},
		{"first", "B a\nE b\n", withIndex("0"), "B,a,B E,b,E|", ""},
		{"past the row", "a B\n", withIndex("2"), "", "in:1: expected 3 columns for the templates and label_column=2, found 2"},
		{"field name", "a B\n", withIndex("upos"), "", "label_column=upos does not apply to input_format=columns"},
	})
}
