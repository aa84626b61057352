package template

import (
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
)

// expandDocuments returns the first template's strings without their "U", after checking that hashes and tuples agree
// with them. In text, ";" separates documents and "," separates sentences.
func expandDocuments(t *testing.T, s *Set, text string) string {
	t.Helper()
	b := &corpus.Batch{}
	b.Reset()
	for document := range strings.SplitSeq(text, ";") {
		b.StartDocument()
		for sentence := range strings.SplitSeq(document, ",") {
			for word := range strings.FieldsSeq(sentence) {
				b.AddRow(word)
			}
			b.EndSentence()
		}
	}
	f, cells := NewFrame(s), NewCellTable(s)
	if err := f.Load(b); err != nil {
		t.Fatal(err)
	}
	for task := range cells.TaskCount() {
		cells.Intern(f, task)
	}
	codec, tuples := cells.NewTupleCodec(s.Unigram), make([]uint64, b.TokenCount())
	codec.Encode(f, 0, 0, tuples)
	keys := expandKeys(t, f, s.Unigram[0])
	for token, key := range keys {
		if got := string(codec.AppendKey(nil, tuples[token])); got != key {
			t.Fatalf("token %d: the tuple gives %q, expected %q", token, got, key)
		}
		keys[token] = strings.ReplaceAll(key[1:], noTokenText, "-")
	}
	return strings.Join(keys, " ")
}

func TestSelectors(t *testing.T) {
	for _, c := range []struct{ macro, text, expected string }{
		{"0,0|commonest 0", "Bush won, a bush or Bush or Bush", "Bush won - Bush or Bush or Bush"},
		{"0,0|commonest 0", "OIL UP, x oil; y Oil", "oil - - oil - Oil"},
		{"0,0|commonest 0|shape|squeeze", "x Éa, éa", "- Xx Xx"},
		{"0,0|longest @-1", "in Acme Steel Corp, ACME UP, acme", "- Corp Corp Corp Corp - Corp"},
		{"0,0|longest @1", "The Hague is, in the Hague", "- Hague - - - Hague"},
		{"0,0|longest -1|lower", "Mr Li ran, Li, ; Li ran", "- mr - mr - -"},
		{"0,0|longest 0|lower|place w", "to New York, York", "- B2 E2 E2"},
		{"0,0|first 1", "a b, A c b; a d", "b - b b - d -"},
		{"0,0|previous -1", "x a, y a, z a; a", "- - - x - y -"},
		{"0,0|next @1", "x a, y a; a", "- y - - -"},
		{"0,0|document @1", "-DOCSTART-, a b, c; d; -DOCSTART-", "a a a a d -DOCSTART-"},
		{"0,0|document @-2", "a b, c; d", "b b b -"},
		{"-1,0|first 1", "a b, a c", "_B-1 b _B-1 b"},
	} {
		s := mustParse(t, "U%x["+c.macro+"]")
		if s.CheckLists() != nil {
			if err := s.SetList("w", lexicon.Load([]byte(testEntries))); err != nil {
				t.Fatal(err)
			}
		}
		if got := expandDocuments(t, s, c.text); got != c.expected || !s.ReadsDocuments() {
			t.Errorf("%s on %q gives %q, expected %q", c.macro, c.text, got, c.expected)
		}
	}
}

func TestSelectorErrors(t *testing.T) {
	for line, expected := range map[string]string{
		"U%x[0,0|lower|first 0]":     "must be the first function",
		"U%x[0,0|first 0|longest 0]": "must be the first function",
		"U%x[0,0|longest @0]":        "no row @0",
		"U%x[0,0|commonest]":         "expected row",
	} {
		_, err := Parse("template", []byte(line))
		assertErrorContains(t, err, expected)
	}
	_, err := mustParse(t, "U%x[0,0|first 0]").FormatForCRFPP()
	assertErrorContains(t, err, "no functions")
}

func TestRowRangeEqualsOneLineForEachRow(t *testing.T) {
	if !mustParse(t, "U:%x[0,0]/%x[-3..-1,0|lower]").Equal(mustParse(t, "U:%x[0,0]/%x[-3,0|lower]\nU:%x[0,0]/%x[-2,0|lower]\nU:%x[0,0]/%x[-1,0|lower]")) {
		t.Error("the range differs from its rows")
	}
	if !mustParse(t, "U:%x[1..2,0]%v[0,1..2]").Equal(mustParse(t, "U:%x[1,0]%v[0,1..2]\nU:%x[2,0]%v[0,1..2]")) {
		t.Error("the range differs from its rows in a line with a range of values")
	}
	s := mustParse(t, "U%x[1..3,0]")
	if got := strings.Join(expandKeys(t, loadFrame(t, s, "a b"), s.Unigram[2]), " "); got != "U_B+2 U_B+3" {
		t.Errorf("the last row gives %q", got)
	}
	for line, expected := range map[string]string{"U%x[2..1,0]": "last row", "U%x[1..2,0]%x[1..2,0]": "only one range", "U%x[@1..2,0]": `expected ","`} {
		_, err := Parse("template", []byte(line))
		assertErrorContains(t, err, expected)
	}
}

func TestMapFunction(t *testing.T) {
	clusters := lexicon.Load([]byte("Bush\t1100\nbush\t0011\noil\t0101\n"))
	s := mustParse(t, "U%x[0,0|map c|prefix 2]")
	assertErrorContains(t, s.CheckLists(), `there is no word map "c": give it with word_map=c=FILE`)
	assertErrorContains(t, s.SetList("c", lexicon.Load([]byte(testEntries))), `"c" is used as a word map`)
	if err := s.SetList("c", clusters); err != nil {
		t.Fatal(err)
	}
	if got, expected := expandDocuments(t, s, "Bush bush BUSH gas Oil"), "11 00 00  01"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
	assertErrorContains(t, mustParse(t, "U%x[0,0|in c]").SetList("c", clusters), `"c" is used as a word list`)
	for line, expected := range map[string]string{"U%x[0,0|in c]%x[0,0|map c]": `uses "c" as a word list`, "U%x[0,0|same 1|map c]": "map cannot follow"} {
		_, err := Parse("template", []byte(line))
		assertErrorContains(t, err, expected)
	}
}

func TestSelectorsIndependentOfEarlierBatches(t *testing.T) {
	s := mustParse(t, "U%x[0,0|commonest 0]/%x[0,0|longest @-1]/%x[0,0|first 1]/%x[0,0|previous -1]/%x[0,0|next 1]")
	reused := NewFrame(s)
	for i, sentence := range []string{"in Acme Steel Corp or Acme", "Corp of acme and acme", "steel Acme Corp in steel", "Acme or Steel Acme"} {
		if i == 3 {
			reused.sources[0].cache.reset()
		}
		if err := reused.Load(newTestBatch(sentence)); err != nil {
			t.Fatal(err)
		}
		if got, expected := strings.Join(expandKeys(t, reused, s.Unigram[0]), " "), expandFirstTemplate(t, s, sentence); got != expected {
			t.Errorf("%q gives %q, expected %q", sentence, got, expected)
		}
	}
}
