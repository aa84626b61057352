package corpus

import (
	"slices"
	"strings"
	"testing"

	"github.com/clipperhouse/uax29/v2/words"
	"pgregory.net/rapid"
)

func TestWordUnit(t *testing.T) {
	runReadCases(t, []readCase{
		{"words", "John Smith. Don't pay $3,000.50—中文\u00a0naïve\n", Options{Format: Text, Unit: WordUnit}, "John Smith . Don't pay $ 3,000.50 — 中 文 naïve|", ""},
		{"tagged characters", "中国人/n 我/B-r\n", Options{Format: Tagged, Labelled: true, TagCount: 4}, "中,B-n 国,M-n 人,E-n 我,S-B-r|", ""},
		{"tagged characters with six tags", "abcde/n\nx\n", Options{Format: Tagged, Labelled: true, TagCount: 6}, "a,B-n b,B2-n c,B3-n d,M-n e,E-n|", "in:2:"},
	})
}

func TestAppendWordsMatchesLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([aZ1_.,:;'"$-]{1,4}|[@-{]{1,12}|[a-z]{1,12} x|[é中䷀文カא’\x{301}\x{200d}😀🇨]|[!-~]|\t){60}`).Draw(t, "text")
		var actual, expected []string
		for _, word := range appendWords(nil, []byte(text), 0) {
			actual = append(actual, text[word.Start:word.End])
		}
		for field := range strings.FieldsSeq(text) {
			for iterator := words.FromString(field); iterator.Next(); {
				expected = append(expected, iterator.Value())
			}
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("words = %q, expected %q", actual, expected)
		}
	})
}
