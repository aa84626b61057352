package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestExpansion(t *testing.T) {
	for _, c := range []struct{ line, sentence, expected string }{
		{"U0:%x[0,0]", "a b", "U0:a U0:b"},
		{"U%x[-2,0]/%x[2,1]", "a/1 b/2 c/3", "U_B-2/3 U_B-1/_B+1 Ua/_B+2"},
		{"U%x[-12,0]%x[ +12 , 0 ]", "a b", "U_B-12_B+11 U_B-11_B+12"},
		{"B", "a b", "B B"},
		{"U 100%% #%x[0,0]", "a", "U 100% #a"},
		{"U%x[0,0] # 5% very %x[0,0] %", "a", "Ua # 5% very a %"},
		{"U%x[@1,0]%x[@-1,0]%x[@3,0]%x[@-4,0]", "a ?", "Ua?_B+1_B-2 Ua?_B+1_B-2"},
		{"U%x[0,0|lower|suffix 2]", "ÉTÉ A", "Uté Ua"},
		{"U%x[-1,0|prefix 2]", "中华人 a", "U_B-1 U中华"},
		{"U%x[0,0|shape]:%x[0,0 | shape | squeeze]", "McÉwan-2000", "UXxXxxx-dddd:XxXx-d"},
		{"U%x[0,0|length]", "naïve", "U5"},
		{"U%x[0,0|width]", "１２Ａｶ，中", "U12Aカ,中"},
		{"U%x[0,0|digits]", "B5２s", "UB00s"},
		{"U%x[0,0|class]", "1１三Ⅳ年aＡ，%中のカーя", "UDDNNTLLPPCHKKO"},
		{`U%x[0,0|test "^\p{Lu}|\"]"]`, `Él él a"]`, "Utrue Ufalse Utrue"},
		{`U%x[0,0|match "\d+"|length]`, "a123b4 a", "U3 U0"},
		{`u:%X[0,0]`, "ÉA", "U:éa"},
		{`*%t[0,0,"^\u"]`, "Été été", "*true *false"},
		{`U%M[0,0,".?.?$"]`, "CAFÉ", "Ufé"},
		{`U%m[0,0,"^\a*e"]`, "thesee", "Uthe"},
	} {
		if got := expandFirstTemplate(t, mustParse(t, c.line), c.sentence); got != c.expected {
			t.Errorf("%s on %q gives %q, expected %q", c.line, c.sentence, got, c.expected)
		}
	}
}

func TestExpansionAgreesWithSubstitution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sentences := rapid.SliceOfN(rapid.StringMatching(`([aB中]{0,2}/[cD]{1,2} ){0,5}`), 0, 4).Draw(t, "sentences")
		line, expected := "U", []string(nil)
		for range strings.FieldsSeq(strings.Join(sentences, " ")) {
			expected = append(expected, "U")
		}
		for range rapid.IntRange(0, 3).Draw(t, "macros") {
			row, column := rapid.IntRange(-7, 7).Draw(t, "row"), rapid.IntRange(0, 1).Draw(t, "column")
			lower, after := rapid.Bool().Draw(t, "lower"), rapid.StringMatching(`[/_]{0,2}`).Draw(t, "after")
			line += fmt.Sprintf("%%x[%d,%d%s]%s", row, column, map[bool]string{true: "|lower"}[lower], after)
			token := 0
			for _, sentence := range sentences {
				rows := strings.Fields(sentence)
				for i := range rows {
					expected[token] += substitute(rows, i+row, column, lower) + after
					token++
				}
			}
		}
		s := mustParse(t, line)
		if got := expandKeys(t, loadFrame(t, s, sentences...), s.Unigram[0]); !slices.Equal(got, expected) {
			t.Fatalf("%s gives %q, expected %q", line, got, expected)
		}
	})
}

func substitute(rows []string, position, column int, lower bool) string {
	switch {
	case position < 0:
		return "_B" + strconv.Itoa(position)
	case position >= len(rows):
		return "_B+" + strconv.Itoa(position-len(rows)+1)
	case lower:
		return strings.ToLower(strings.Split(rows[position], "/")[column])
	}
	return strings.Split(rows[position], "/")[column]
}

func TestValues(t *testing.T) {
	s := mustParse(t, "U:%v[-1,1..2]/%x[0,0]")
	f := loadFrame(t, s, "a/0.5/-2 b/1e2/3", "c/7/8")
	for i, expected := range []string{"[U:1/a U:1/b U:1/c] [0 0.5 0]", "[U:2/a U:2/b U:2/c] [0 -2 0]"} {
		values := make([]float32, 3)
		f.ComputeValues(s.Unigram[i], values)
		if got := fmt.Sprint(expandKeys(t, f, s.Unigram[i]), values); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}

func TestLoadKeepsSentencesBeforeFirstInvalidRow(t *testing.T) {
	s := mustParse(t, "U%x[0,0|lower]%v[0,1]")
	for row, expected := range map[string]string{
		"b":      "need 2 columns",
		"b/x":    "finite number",
		"b/NaN":  "finite number",
		"b/-inf": "finite number",
		"b/1e39": "finite number",
		"\xff/1": "with encoding",
	} {
		f, b := NewFrame(s), newTestBatch("A/1", "", "a/1 "+row, "short")
		err := f.Load(b)
		if err == nil || !strings.Contains(err.Error(), expected) || !strings.Contains(err.Error(), "sentence 3, token 2") {
			t.Errorf("%q: got %v, expected %q", row, err, expected)
		}
		if keys := expandKeys(t, f, s.Unigram[0]); b.Len() != 2 || !slices.Equal(keys, []string{"Ua1"}) {
			t.Errorf("%q: left %d sentences with %q", row, b.Len(), keys)
		}
	}
}

func TestFunctionsRunOncePerTokenInBoundedMemory(t *testing.T) {
	s := mustParse(t, "U%x[0,0|length]")
	callCount := 0
	s.views[0].functions[0].apply = func(dst, src []byte) []byte {
		callCount++
		return appendLength(dst, src)
	}
	f := loadFrame(t, s, "a b a", "b a")
	if callCount != 2 {
		t.Errorf("%d calls for 2 distinct tokens", callCount)
	}
	var distinctTokens strings.Builder
	for i := range 2*maxCachedCells + 10 {
		distinctTokens.WriteString(strconv.Itoa(i) + " ")
	}
	if err := f.Load(newTestBatch(distinctTokens.String())); err != nil {
		t.Fatal(err)
	}
	expandKeys(t, f, s.Unigram[0])
	// The next batch empties the cache. Its short cells then enter the shortcut, and are found there when it is repeated.
	for range 2 {
		if err := f.Load(newTestBatch("a a\x00 ab abcdefg abcdefgh abcdefgi 7 17 a a\x00 abcdefg last")); err != nil {
			t.Fatal(err)
		}
		expandKeys(t, f, s.Unigram[0])
		if cachedCount := len(f.sources[0].cache.digests); cachedCount != 9 {
			t.Errorf("the cache holds %d rows", cachedCount)
		}
	}
}

func TestReusedFrameDoesNotAllocate(t *testing.T) {
	s := mustParse(t, "U%x[-1,0]/%x[1,0|lower|suffix 2]%v[0,1]")
	f, b := NewFrame(s), newTestBatch("One/1 two/2.5")
	hashes, key := make([]uint64, 2), make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() {
		if err := f.Load(b); err != nil {
			t.Fatal(err)
		}
		f.ComputeHashes(s.Unigram[0], hashes)
		f.AppendKey(key, s.Unigram[0], 0)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkHashes(b *testing.B) {
	s := mustParse(b, "U00:%x[-1,0]/%x[0,0]/%x[1,0]")
	f := loadFrame(b, s, slices.Repeat([]string{strings.Repeat("中 文 ", 12)}, 200)...)
	hashes := make([]uint64, f.batch.TokenCount())
	for b.Loop() {
		f.ComputeHashes(s.Unigram[0], hashes)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(3*b.N*len(hashes)), "ns/macro")
}
