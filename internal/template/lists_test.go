package template

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/lexicon"
)

const testEntries = "new york\nnew york city\nyork\nyork city hall\n中华\n中华人民\n人民\n民间\n"

func TestMarkers(t *testing.T) {
	for _, c := range []struct{ functions, sentences, expected string }{
		{"in w", "new york York", "false true false"},
		{"lower|in w", "new york York", "false true true"},
		{"lower|place w", "in New York City Hall York", "O B3 M3 E3 E3 S"},
		{"place w", "new,york city", "O S O"},
		{"place w", "中 华 人 民 间", "B4 M4 M4 E4 E2"},
		{"place w|prefix 1", "人 民 间", "B E E"},
		{"place w]/%x[0,0|place w|prefix 1]/%x[0,0|lower|place w", "New york", "O/O/B2 S/S/E2"},
		{"begins w", "中 华 人 民 间", "4 0 2 2 0"},
		{"ends w", "中 华 人 民 间", "0 2 0 4 2"},
		{"same -1", "看 看,看 书", "false true false false"},
		{"lower|same 2", "A b a", "true false false"},
	} {
		s := mustParse(t, "U%x[0,0|"+c.functions+"]")
		if s.CheckLists() != nil {
			if err := s.SetList("w", lexicon.Load([]byte(testEntries))); err != nil {
				t.Fatal(err)
			}
		}
		got := strings.ReplaceAll(expandFirstTemplate(t, s, strings.Split(c.sentences, ",")...), "U", "")
		if got != c.expected {
			t.Errorf("%s on %q gives %q, expected %q", c.functions, c.sentences, got, c.expected)
		}
	}
}

func TestMissingUnusedAndDuplicateListErrors(t *testing.T) {
	s, words := mustParse(t, "B\nU%x[0,0|in cities]"), lexicon.Load([]byte(testEntries))
	assertErrorContains(t, s.Check(1), `template:2:12: there is no word list "cities"`)
	assertErrorContains(t, s.SetList("towns", words), `no template uses the word list "towns"`)
	if err := s.SetList("cities", words); err != nil || s.Check(1) != nil {
		t.Fatal(err, s.Check(1))
	}
	assertErrorContains(t, s.SetList("cities", words), "twice")
}

func TestListWithNoPossibleMatchIsRefused(t *testing.T) {
	for _, test := range []struct {
		functions, entries string
		isValid            bool
	}{
		{"lower", "New York\nOslo\n", false},
		{"lower", "New York\nsan juan\n", true},
		{"lower|suffix 3", "ING\n", false},
		{"digits", "B52\n", false},
		{"digits", "B00\n", true},
		{"width", "ＯＫ\n", false},
		{"lower|class", "LL\n", true},
		{"shape", "Oslo\n", false},
		{"shape|squeeze", "Xx-d\n", true},
	} {
		s := mustParse(t, "U%x[0,0|"+test.functions+"|place w]")
		if err := s.SetList("w", lexicon.Load([]byte(test.entries))); err != nil {
			t.Fatal(err)
		}
		if err := s.CheckListEntries(); (err == nil) != test.isValid {
			t.Errorf("%q after %s: error %v", test.entries, test.functions, err)
		}
	}
}

func TestCachedHeadsGiveTheMarksOfUncachedOnes(t *testing.T) {
	s := mustParse(t, "U%x[0,0|lower|place w]\nU%x[0,1|place w]") // column 1 has no functions, and so no cache
	if err := s.SetList("w", lexicon.Load([]byte(testEntries))); err != nil {
		t.Fatal(err)
	}
	var fillerRows strings.Builder // resets the cache before the next batch
	for i := range maxCachedCells {
		fmt.Fprintf(&fillerRows, "%d/%d ", i, i)
	}
	words := strings.Fields("new york city hall in 中 华 人 民 间")
	f, r := NewFrame(s), rand.New(rand.NewPCG(1, 2))
	for iteration := range 20 {
		var rows string
		for range 100 {
			word := words[r.IntN(len(words))]
			rows += word + "/" + word + " "
		}
		if iteration == 10 {
			rows += fillerRows.String() + rows
		}
		if err := f.Load(newTestBatch(rows)); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(expandKeys(t, f, s.Unigram[0]), expandKeys(t, f, s.Unigram[1])) {
			t.Fatalf("iteration %d: the marks differ", iteration)
		}
	}
}
