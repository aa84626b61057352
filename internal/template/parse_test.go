package template

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseNormalizesBOMAndLineEndings(t *testing.T) {
	expected := []string{"U0:%x[0,0] # kept", "B"}
	for _, text := range []string{
		"# comment\nU0:%x[0,0] # kept\n\nB\n",
		"\ufeffU0:%x[0,0] # kept\r\nB",
		"U0:%x[0,0] # kept\r\r\n\r\nB\r",
		"# comment\rU0:%x[0,0] # kept\rB\r",
		"  # comment\n\tU0:%x[0,0] # kept \t\n \n b \n",
	} {
		if s := mustParse(t, text); !slices.Equal(s.Lines(), expected) || len(s.Skipped) > 0 {
			t.Errorf("%q gives %q and skips %v", text, s.Lines(), s.Skipped)
		}
	}
}

func TestSkippedLinesAreRecorded(t *testing.T) {
	s := mustParse(t, "B\r\r\n%U1:%x[0,0]\n*")
	if expected := []Line{{"template", 2, "%U1:%x[0,0]"}}; !slices.Equal(s.Skipped, expected) || len(s.Unigram) != 1 || len(s.Bigram) != 2 {
		t.Errorf("skipped %v, with %d U and %d B templates", s.Skipped, len(s.Unigram), len(s.Bigram))
	}
}

func TestProseIsSkipped(t *testing.T) {
	for _, line := range []string{"*** words ***", "*****", "* note", "bigram off for now", "bigram", "unigrams:", "use 50% of them", "  Bigram features", "but see # %x[0,0]"} {
		if s := mustParse(t, line+"\nB"); !slices.Equal(s.Lines(), []string{"B"}) || len(s.Skipped) != 1 {
			t.Errorf("%q gives %q and skips %v", line, s.Lines(), s.Skipped)
		}
	}
}

func TestCommentsAreRemovedOnlyFromWapitiLines(t *testing.T) {
	for line, expected := range map[string]string{
		"u:%x[0,0] # this":            "U:%x[0,0]",
		"u:%x[0,0]#50% of it":         "U:%x[0,0]",
		"*:%x[0,0] # was %x[0,5]":     "*:%x[0,0]",
		"b # transitions":             "B",
		"u:bias":                      "U:bias",
		"u:Word 1=%x[0,0]":            "U:Word 1=%x[0,0]",
		`u%x[0,0|test "[\"]#"] # tag`: `U%x[0,0|test "[\"]#"]`,
		`u%t[0,0,"#"]`:                `U%t[0,0,"#"]`,
		"U:%X[0,0] # lower case":      "U:%X[0,0]",
		"U:%x[0,0]#%x[1,0]":           "U:%x[0,0]#%x[1,0]",
		"Bigram features":             "Bigram features",
	} {
		if got := mustParse(t, line).Lines(); !slices.Equal(got, []string{expected}) {
			t.Errorf("%q gives %q, expected %q", line, got, expected)
		}
	}
}

func TestStoredLinesAreNotNormalized(t *testing.T) {
	s, err := ParseStored("model", []string{"U\xb0:%x[,0] \r"}, Native)
	if err != nil {
		t.Fatal(err)
	}
	if got := expandFirstTemplate(t, s, "a"); got != "U\xb0:a \r" {
		t.Errorf("got %q", got)
	}
	_, err = ParseStored("model", []string{"u:%x[0,0]"}, Native)
	assertErrorContains(t, err, "starts with U, B or *")
}

func TestParseErrorReportsColumn(t *testing.T) {
	for text, expected := range map[string]string{
		"B\nU中:%y[0,0]":        "template:2:4: unknown macro: expected %x[row,column], or %% for a percent sign\n\tU中:%y[0,0]\n\t   ^",
		"U%":                   "1:2: unknown macro",
		"U%x(0,0)":             `1:4: expected "["`,
		"U%x[a,0]":             "1:5: expected row",
		"U%x[,0]":              "1:5: expected row",
		"U%x[1001,0]":          "from -1000 to 1000",
		"U%x[0]":               `1:6: expected ","`,
		"U%x[0,-1]":            "1:7: expected column",
		"U%x[0,0":              `1:8: expected "]"`,
		"U%x[@0,0]":            "no row @0",
		"U%x[0,0|upper]":       `1:9: unknown function "upper"`,
		"U%x[0,0|suffix]":      "1:15: expected character count",
		`U%x[0,0|test "("]`:    "1:15: error parsing regexp",
		`U%x[0,0|test "a]`:     "1:14: the string has no closing quote",
		"U%x[0,0|in]":          "expected the name of a word list",
		"U%x[0,0|in a|same 1]": "only one of",
		`U%t[0,0,"a**"]`:       "follows nothing",
		"U%v[0,0..9000]" + strings.Repeat("_", 200): "bytes in all",
		"B%v[0,1]":                  "only U templates",
		"U%v[0,1]%v[0,2]":           "only one %v",
		"U%v[0,3..2]":               "expected last column",
		"# nothing\nword":           "no templates",
		"U\x000\x00":                "UTF-16",
		strings.Repeat("U", 9000):   "limit of 8192 bytes",
		strings.Repeat("B\n", 17e3): "limit of 16384 templates",
	} {
		_, err := Parse("template", []byte(text))
		assertErrorContains(t, err, expected)
	}
}

func TestColumns(t *testing.T) {
	s := mustParse(t, "U%x[0,0]\nB%x[0,0]/%x[1,2]")
	if s.Columns() != 3 || s.Check(3) != nil || mustParse(t, "B").Columns() != 0 || mustParse(t, "U%v[0,1..9]").Columns() != 10 {
		t.Errorf("Columns is %d, and Check gives %v", s.Columns(), s.Check(3))
	}
	assertErrorContains(t, s.Check(2), "template:2:10: column 2 is the label")
	assertErrorContains(t, s.Check(1), "template:2:10: column 2 is out of range")
}

func TestGroups(t *testing.T) {
	for text, expected := range map[string]string{
		"U1:%x[0,0] U2:%x[0,0] U1:%x[1,0]":     "[[0 2] [1]]",
		"U1:%x[0,0] U2:%x[0,0] U%x[1,0]":       "[[0 1 2]]",
		"U1%x[0,0] U10:%x[0,0] U2 U1":          "[[0 1 3] [2]]",
		"U U1:%x[0,0] U U:%v[0,1] U:%v[0,10]":  "[[0 2] [1] [3] [4]]",
		"Ua Uab%x[0,0] Uabc Uac Ua%x[0,0]b Ub": "[[0 1 2 3 4] [5]]",
	} {
		if got := fmt.Sprint(GroupByPrefix(mustParse(t, strings.ReplaceAll(text, " ", "\n")).Unigram)); got != expected {
			t.Errorf("%s: got %s, expected %s", text, got, expected)
		}
	}
}

func TestStrictSyntax(t *testing.T) {
	s := mustParse(t, "b\nU0:%x[ +8, 0 ]/%x[-8,01] #")
	lines, err := s.FormatForCRFPP()
	if expected := []string{"U0:%x[8,0]/%x[-8,1] #", "B"}; err != nil || !slices.Equal(lines, expected) {
		t.Fatalf("got %q, %v", lines, err)
	}
	if !s.Equal(mustParse(t, strings.Join(lines, "\n"))) || s.Equal(mustParse(t, "B\nU0:%x[8,0]/%x[-8,1|lower] #")) {
		t.Error("Equal does not compare by expansion")
	}
	for text, expected := range map[string]string{
		"B\nU%x[-9,0]":    "template:2:2: CRF++ has no rows past ±8",
		"U%x[@1,0]":       "absolute",
		"U%X[0,0]":        "functions",
		"U%x[0,0|same 1]": "functions",
		"U%v[0,0]":        "real values",
		"U # 5%":          "percent sign",
		"U5%%":            "1:3: CRF++ has no way to write a percent sign",
		"*":               "no * templates",
	} {
		_, err := mustParse(t, text).FormatForCRFPP()
		assertErrorContains(t, err, expected)
	}
}
