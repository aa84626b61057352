package corpus

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"pgregory.net/rapid"
)

func TestLineFormats(t *testing.T) {
	text, segmented, tokens, tagged := Options{Format: Text}, Options{Format: Segmented}, Options{Format: Tokens}, Options{Format: Tagged}
	runReadCases(t, []readCase{
		{"text", "中文 ab\r\n\n \n。", text, "中 文 a b|||。|", ""},
		{"clusters", "e\u0301👨‍👩‍👧葛\U000e0100🇨🇳\n", text, "e\u0301 👨‍👩‍👧 葛\U000e0100 🇨🇳|", ""},
		{"a space splits a cluster", "\u0600 \u0301\n", text, "\u0600 \u0301|", ""},
		{"text must be UTF-8", "a\n\xd6\xd0\n", text, "a|", "in:2: the line is not valid UTF-8"},
		{"four tags", " 我\u3000喜欢\u00a0图书馆 \n", segmented, "我,S 喜,B 欢,E 图,B 书,M 馆,E|", ""},
		{"six tags", "abcdef gh\n", Options{Format: Segmented, TagCount: 6}, "a,B b,B2 c,B3 d,M e,M f,E g,B h,E|", ""},
		{"tokens", "New\tYork\u3000，—\n\n", tokens, "New York ，—||", ""},
		{"raw tokens", "\xc2\xa0 b\n", Options{Format: Tokens, Encoding: mustParseEncoding("raw")}, "\xc2\xa0 b|", ""},
		{"tagged", "1/2/CD //SYM\n", tagged, "1/2,CD /,SYM|", ""},
		{"groups", "[中央/n 电台/n]nt 说/v [北京/ns 站/n]/ns\n", tagged, "中央,n 电台,n 说,v 北京,ns 站,n|", ""},
		{"nested groups", "[[北京/ns 市/n]ns 政府/n]nt\n", tagged, "北京,ns 市,n 政府,n|", ""},
		{"brackets outside a group", "[/w a/n ]/w [1]/m x/S[dcl] [b/n\n", tagged, "[,w a,n ],w [1],m x,S[dcl] [b,n|", ""},
		{"no tag", "a/n\nb/n c\n", tagged, "a,n|", `in:2: "c" is not word/TAG`},
		{"empty tag", "a/\n", tagged, "", `in:1: "a/" is not word/TAG`},
	})
}

func TestFormatMismatchNamesExpectedFormat(t *testing.T) {
	const rows, raw = "我\tS\n喜\tB\n欢\tE\n你\tS\n", "今天的天气很好，我们一起去公园散步。\n"
	for _, c := range []struct {
		input    string
		options  Options
		expected string // "" if the input is valid
	}{
		{raw, characterOptions, "input_format=text"},
		{"我们 喜欢 你\n", characterOptions, "input_format=segmented"},
		{"1998\n\n", characterOptions, ""},
		{"——\n\n", characterOptions, ""},
		{"“\n\n", characterOptions, ""},
		{raw, Options{}, ""},
		{"O\ta\tb\nB-X\tc\td\nO\te\tf\nO\tg\th\n", labelledOptions, "input_format=crfsuite"},
		{"S x\nO x\nL x\nO x\n", labelledOptions, ""},
		{raw, labelledOptions, "input_format"},
		{"a b c\nd e\n", labelledOptions, "input_format"},
		{rows, Options{Format: Segmented}, "input_format=columns"},
		{rows, Options{Format: Text}, "input_format=columns"},
		{"维生素 B\n", Options{Format: Text}, ""},
		{"我/r 很/d 喜欢/v 你/r\n", Options{Format: Segmented}, "input_format=tagged"},
		{"1/2 1/3 1/4 1/5\n", Options{Format: Tokens}, ""},
		{strings.Repeat(raw, 4), Options{Format: Segmented}, "input_format=text"},
		{strings.Repeat("图书馆\n", 4), Options{Format: Segmented}, ""},
	} {
		_, err := readAll(strings.NewReader(c.input), c.options)
		if (err != nil) != (c.expected != "") || err != nil && !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%q as %s: error = %v, expected %q", c.input, c.options.Format, err, c.expected)
		}
	}
}

func TestInvalidOptionsAreRejected(t *testing.T) {
	for _, o := range []Options{
		{Format: Text, Labelled: true}, {Format: Tokens, MinColumnCount: 2}, {Format: Segmented, TagCount: 5},
		{Format: Text, Encoding: mustParseEncoding("raw")},
	} {
		if _, err := NewReader(nil, "in", o); err == nil {
			t.Errorf("accepted %+v", o)
		}
	}
}

func TestStandaloneRunesFormNoCluster(t *testing.T) {
	for r := range rune(0x10000) {
		if !isStandaloneRune(r) && !isHanLeadByte(string(r)[0]) {
			continue
		}
		for _, pair := range []string{string(r) + string(r), string(r) + "가", "가" + string(r)} {
			if size, _, _ := graphemes.SplitFunc([]byte(pair), true); size == len(pair) {
				t.Fatalf("%+q is one cluster", pair)
			}
		}
	}
}

func TestSpaceLeadBytesCoverUnicode(t *testing.T) {
	for r := range utf8.MaxRune {
		if unicode.IsSpace(r) && !isSpaceLeadByte[string(r)[0]] {
			t.Errorf("%U is missed", r)
		}
	}
}

func TestCharactersMatchGraphemeClusters(t *testing.T) {
	runes := rapid.RuneFrom([]rune("中文a，。 \u3000\n\u0301\u200d\ufe0f\u0600👩🇨🇳か\u3099가\u11a8क\u094d"))
	var b Batch
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(runes).Draw(t, "text")
		var expected, actual []string
		for word := range strings.FieldsSeq(text) {
			for clusters, mark := graphemes.FromString(word), " "; clusters.Next(); mark = "" {
				expected = append(expected, mark+clusters.Value())
			}
		}
		if err := b.SetText(text, CharacterUnit); err != nil || b.Len() != 1 || b.Format() != Text {
			t.Fatalf("%d sentences of %s, %v", b.Len(), b.Format(), err)
		}
		for token := range b.TokenCount() {
			actual = append(actual, text[b.TokenSpan(token).Start:b.TokenSpan(token).End])
			if b.FollowsSpace(token) {
				actual[token] = " " + actual[token]
			}
			if !IsCharacter(b.Cell(token, 0)) {
				t.Errorf("%+q is not one character", b.Cell(token, 0))
			}
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("got %+q, expected %+q", actual, expected)
		}
	})
}

var characterOptions = Options{ExpectsCharacters: func() bool { return true }}
