package builtin

import (
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/lexicon"
)

func TestListPatternsFollowLetterCaseOfEntries(t *testing.T) {
	patterns := listPatterns{list: []string{"firstCASE", "secondCASE"}}
	for entries, expected := range map[string][]string{
		"Oslo":                  {"first", "second"},
		"北京":                    {"first", "second"},
		"oslo 北京":               {"first|lower", "second|lower"},
		"Oslo rome":             {"first", "second", "first|lower", "second|lower"},
		"A b c d e f g h i j k": {"first", "first|lower", "second|lower"},
		"A B C D E F G H I J k": {"first", "second", "first|lower"},
	} {
		words := lexicon.Load([]byte(strings.ReplaceAll(entries, " ", "\n") + "\n"))
		if got := patterns.selectListPatterns(words); !slices.Equal(got, expected) {
			t.Errorf("entries %q: patterns %q, expected %q", entries, got, expected)
		}
	}
}
