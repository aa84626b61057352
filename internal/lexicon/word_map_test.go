package lexicon

import (
	"fmt"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
)

func TestReadMapFormats(t *testing.T) {
	const expected = "1\t11\nOslo\t010\nthe\t00\n"
	for _, text := range []string{
		"the\t00\nOslo\t010\n1\t11\n",
		"\ufeffthe \t 00\r\n\r\n\t\r\n\t1\r\nOslo\t010\t57\r\n1\t11\r\nthe\t00",
		"the 00\nOslo  010\n1 11\n",
		"00\tthe\t900\n010\tOslo\t5\n11\t1\t7\n",
		"00\tthe\n010\tOslo\n11\t1\n",
		"00 the 900\n010 Oslo 5\n11 1 7\n",
	} {
		if m, err := ReadMap(strings.NewReader(text), "map", corpus.Encoding{}); err != nil || string(m.Bytes()) != expected || !m.IsMap() {
			t.Errorf("%q: got %v, error %v", text, m, err)
		}
	}
}

func TestReadMapErrors(t *testing.T) {
	for text, expected := range map[string]string{
		"a\t1\nb,2\n":              `map:2: expected a word, a tab and a value, got "b,2"`,
		"the 0.1 0.2 0.3\n":        "map:1: expected a word, a tab and a value",
		"a\t1\nb\t\n":              `map:2: the word "b" has no value`,
		"a\t1\na\t2\n":             `the word "a" has two values, "1" and "2"`,
		"0\ta\t1\n1\tb\t1\nc\t1\n": "map:3: expected a bit string",
		"\"a\"\t\"1\"\n":           "quoted cells",
		"\n":                       "empty",
	} {
		if _, err := ReadMap(strings.NewReader(text), "map", corpus.Encoding{}); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected an error containing %q", text, err, expected)
		}
	}
}

func TestFindValueWithAndWithoutIndex(t *testing.T) {
	var entries [][]byte
	for i := 0; i < 4000; i += 2 {
		entries = append(entries, fmt.Appendf(nil, "w%d\tv%d", i, i))
	}
	m := New(entries)
	for i := range 4000 {
		expected := ""
		if i%2 == 0 {
			expected = fmt.Sprint("v", i)
		}
		word := fmt.Appendf(nil, "w%d", i)
		if got := m.FindValue(word); string(got) != expected || m.FindValue(append(word, "\tv"...)) != nil || m.FindValue(nil) != nil {
			t.Fatalf("%s: got %q, expected %q", word, got, expected)
		}
		if isIndexed := m.valueIndex.table.Load() != nil; i == 10 && isIndexed || i == 1000 && !isIndexed {
			t.Fatalf("after %d words, isIndexed = %v", i, isIndexed)
		}
	}
}
