package lexicon

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crfkit/internal/corpus"
)

func readString(text string) (*List, error) {
	return Read(strings.NewReader(text), "in", corpus.Encoding{}, false)
}

func TestRead(t *testing.T) {
	const same = ""
	// An expected value is the entries, or the start of an error.
	for _, test := range []struct{ text, byWord, byCharacter string }{
		{"\ufeffb\r\n\n a \r\nb", "a\nb\n", same},
		{"\ufeffa\n\ufeffb\n", "a\nb\n", same},
		{"云计算 5\n李小福 2 nr\n凱特琳 nz\t\n", "云计算\n凱特琳\n李小福\n", same},
		{"云计算\u30005\u3000n\n图书 0.5\n李小福 2 NR\n", "云计算\n图书\n李小福\n", same},
		{"攻城狮 nz 1024\n希望 v 386 n 96\n", "希望\n攻城狮\n", same},
		{"卡拉OK n 5\n图书馆学 nr1 3\n研究生命 NN\nカラオケ 5\n", "カラオケ\n卡拉OK\n图书馆学\n研究生命\n", same},
		{"c++ 3 nz\n", "c++ 3 nz\n", "c++\n"},
		{"Apollo 11 mission\n", "Apollo 11 mission\n", "Apollo\n"},
		{"Apollo 11\nice  cream\n北京 2008\n", "Apollo 11\nice cream\n北京\n", "Apollo\nice\n北京\n"},
		{"小米 Note 3\tproduct\nNew\u00a0York\tLOC\n", "New York\n小米 Note 3\n", "New\n小米\n"},
		{"a\n北京 大学 5 n\n", "a\n北京 大学\n", `in:2: entry "北京 大学" contains a space`},
		{"Washington, D.C.\n", "Washington, D.C.\n", "Washington,\n"},
		{"中 国 5\n", "中 国\n", same},
		{"\"a\"\t5\n", `in:1: "\"a\"\t5" looks like a table with quoted cells`, same},
		{"1,000\n", "1,000\n", same},
		{"一不做，二不休\n", "一不做，二不休\n", same},
		{"N,N-dimethyl\tdrug\nkm/h\tunit\n", "N,N-dimethyl\nkm/h\n", same},
		{"AC/DC\nQueen\nYes\n", "AC/DC\nQueen\nYes\n", same},
		{"word,count\n云计算,5\n", `in:1: "word,count" looks like CSV`, same},
		{"词语\n研究生命,5,n\n", `in:2: "研究生命,5,n" looks like CSV`, same},
		{"研究生命，5，n\n", `in:1: "研究生命，5，n" looks like CSV`, same},
		{"Oslo, 5\n", `in:1: "Oslo, 5" looks like CSV`, same},
		{"1,Oslo\n", `in:1: "1,Oslo" looks like CSV`, same},
		{"\"New York\"\n", `in:1: "\"New York\"" looks like CSV`, same},
		{"研究生命/n\n", `in:1: "研究生命/n" looks like word/tag`, same},
		{"1\t研究生命\n", `in:1: "1\t研究生命" looks like a table whose first column is a number`, same},
		{" \n", "in: the word list is empty", same},
		{"a\n\xd6\xd0\n", "in:2: the line is not valid UTF-8", same},
		{strings.Repeat("a", 1001), "in:1: the entry is longer than the limit", same},
	} {
		for byCharacter, expected := range map[bool]string{false: test.byWord, true: cmp.Or(test.byCharacter, test.byWord)} {
			list, err := Read(strings.NewReader(test.text), "in", corpus.Encoding{}, byCharacter)
			if err != nil && !strings.HasPrefix(err.Error(), expected) {
				t.Errorf("%q, byCharacter=%v: error %v, expected %q", test.text, byCharacter, err, expected)
			} else if err == nil && (string(list.Bytes()) != expected || list.Len() != strings.Count(expected, "\n")) {
				t.Errorf("%q, byCharacter=%v: %d entries %q, expected %q", test.text, byCharacter, list.Len(), list.Bytes(), expected)
			}
		}
	}
}

// newListVariants returns one list that never builds its index and one whose index is built.
func newListVariants(entries []byte) []*List {
	unindexed, indexed := Load(entries), Load(entries)
	unindexed.index.binarySearchCount.Store(math.MinInt64)
	indexed.index.table.Store(newIndex(entries))
	return []*List{unindexed, indexed}
}

func TestMatchingAgreesWithNaiveSearch(t *testing.T) {
	word := rapid.StringMatching(`[ab中丽]{1,2}`)
	entry := rapid.StringMatching(`[ab中丽]{1,3}( [ab中丽]{1,2}){0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOfN(entry, 1, 60).Draw(t, "entries")
		slices.Sort(entries)
		tokens := rapid.SliceOfN(rapid.OneOf(word, word, word, entry, rapid.Just(" "), rapid.Just("")), 1, 6).Draw(t, "tokens")
		var cells []uint32
		expected, longestEnd := map[[2]int]bool{}, 0
		for from := range tokens {
			cells = append(cells, uint32(slices.Index(tokens, tokens[from])))
			allCharacters := true
			for to := from + 1; to <= len(tokens); to++ {
				allCharacters = allCharacters && len([]rune(tokens[to-1])) == 1 && tokens[to-1] != " "
				if slices.Contains(entries, strings.Join(tokens[from:to], " ")) || allCharacters && slices.Contains(entries, strings.Join(tokens[from:to], "")) {
					expected[[2]int{from, to}] = true
				}
				if expected[[2]int{0, to}] {
					longestEnd = max(longestEnd, to)
				}
			}
		}
		token := func(i int) []byte { return []byte(tokens[i]) }
		for _, list := range newListVariants([]byte(strings.Join(slices.Compact(slices.Clone(entries)), "\n") + "\n")) {
			cached := Tokens{Text: token, Cells: cells, Cache: make([]TokenFlags, len(tokens))}
			for _, sequence := range []Tokens{{Text: token}, cached, cached} {
				got := map[[2]int]bool{}
				list.ForEachMatch(sequence, 0, len(tokens), func(from, to int) { got[[2]int{from, to}] = true })
				if !maps.Equal(got, expected) {
					t.Fatalf("matches %v, expected %v (indexed: %v)", got, expected, list.index.table.Load() != nil)
				}
			}
			if got := list.FindLongestMatch(token, 0, len(tokens)); got != longestEnd {
				t.Fatalf("FindLongestMatch = %d, expected %d", got, longestEnd)
			}
			if got, expected := list.Contains(token(0)), slices.Contains(entries, tokens[0]); got != expected {
				t.Fatalf("Contains(%q) = %v, expected %v", tokens[0], got, expected)
			}
		}
	})
}

func TestMatchesAreLongestLeftmost(t *testing.T) {
	list, _ := readString("中国\n中国人\n人民\n民主\n")
	var b corpus.Batch
	if err := b.SetText("中国人民主 中 国人民", corpus.CharacterUnit); err != nil {
		t.Fatal(err)
	}
	var got [][2]int
	for start, end := range list.FindMatches(&b) {
		got = append(got, [2]int{start, end})
	}
	if expected := [][2]int{{0, 3}, {3, 5}, {7, 9}}; !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"云计算 5 n\r\nNew York\tLOC\n", "\ufeff希望 v 386 n 96\n希\u3000望\n希望工程", "\"a\",1\n", "\xff\xfea\x00\n\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		newListVariants([]byte(text))[0].Contains([]byte("a")) // as from a corrupt model
		list, err := readString(text)
		if err != nil {
			return
		}
		for _, list := range newListVariants(list.Bytes()) {
			for line := range bytes.Lines(list.Bytes()) {
				if !list.Contains(line[:len(line)-1]) {
					t.Errorf("%q is not found", line)
				}
			}
		}
	})
}

func BenchmarkMillionWords(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 30, 6000)
	character := func() rune { return 0x4e00 + rune(zipf.Uint64()) }
	var file, text strings.Builder
	for i := range 1_000_000 {
		word := string([]rune{character(), character(), character(), character()}[:2+i%3])
		fmt.Fprintln(&file, word, 3, "n")
		if i%20 == 0 {
			text.WriteString(word)
		}
	}
	var batch corpus.Batch
	list, err := readString(file.String())
	if err != nil || batch.SetText(text.String(), corpus.CharacterUnit) != nil {
		b.Fatal(err)
	}
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			readString(file.String())
		}
	})
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			newIndex(list.Bytes())
		}
	})
	for i, list := range newListVariants(list.Bytes()) {
		b.Run([]string{"match-cold", "match"}[i], func(b *testing.B) {
			for b.Loop() {
				for range list.FindMatches(&batch) {
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.TokenCount()), "ns/token")
		})
	}
}
