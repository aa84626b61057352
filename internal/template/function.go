package template

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A transform appends a function of src to dst. src may alias dst[:len(dst)].
type transform func(dst, src []byte) []byte

type function struct {
	canonicalKey string // canonical name and argument, which identify the function
	apply        transform
}

// appendTransformed applies functions to text in order and appends the result to dst, whose spare capacity is scratch space.
func appendTransformed(dst, text []byte, functions ...function) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for _, f := range functions {
		end := len(dst)
		dst = f.apply(dst, dst[start:end])
		dst = append(dst[:start], dst[end:]...)
	}
	return dst
}

// Saved models depend on what these compute: give a changed function a new name.
var parameterlessFunctions = map[string]transform{
	"lower":   appendLower,
	"width":   newRuneTransform(foldWidth),
	"digits":  newRuneTransform(foldDigit),
	"class":   newRuneTransform(getClass),
	"shape":   newRuneTransform(getShape),
	"squeeze": appendSqueezed,
	"length":  appendLength,
}

var appendLower = newRuneTransform(unicode.ToLower)

// parseFunction parses the argument of the function called name, which is at byte offset start.
func (p *parser) parseFunction(name string, start int) function {
	switch name {
	case "prefix", "suffix":
		n := p.scanInteger("character count", 1, 1000)
		newTransform := newPrefixTransform
		if name == "suffix" {
			newTransform = newSuffixTransform
		}
		return function{name + " " + strconv.Itoa(n), newTransform(n)}
	case "map":
		return p.parseMapFunction()
	case "test", "match":
		expression, offset := p.scanQuoted()
		return p.compileRegexpFunction(name == "test", expression, offset)
	}
	if parameterlessFunctions[name] == nil {
		p.failAt(start, "unknown function %q: expected lower, width, digits, class, shape, squeeze, length, prefix, suffix, test, match, map, same, in, begins, ends, place or one of %s", name, strings.Join(anchorNames[:], ", "))
	}
	return function{name, parameterlessFunctions[name]}
}

func (p *parser) compileRegexpFunction(isTest bool, expression string, offset int) function {
	re, err := regexp.Compile(expression)
	if err != nil {
		p.failAt(offset, "%v", err)
	}
	if isTest {
		return function{"test " + expression, func(dst, src []byte) []byte { return strconv.AppendBool(dst, re.Match(src)) }}
	}
	return function{"match " + expression, func(dst, src []byte) []byte { return append(dst, re.Find(src)...) }}
}

func newRuneTransform(mapping func(rune) rune) transform {
	return func(dst, src []byte) []byte {
		for len(src) > 0 {
			r, size := utf8.DecodeRune(src)
			dst, src = utf8.AppendRune(dst, mapping(r)), src[size:]
		}
		return dst
	}
}

// foldWidth maps full-width ASCII to narrow forms, and half-width kana to wide forms.
func foldWidth(r rune) rune {
	if folded := width.LookupRune(r).Folded(); folded != 0 {
		return folded
	}
	return r
}

func foldDigit(r rune) rune {
	if unicode.IsDigit(r) {
		return '0'
	}
	return r
}

const (
	numerals  = "〇○零一二三四五六七八九十百千万萬亿億两兩"
	dateUnits = "年月日时時分秒"
)

func getClass(r rune) rune {
	switch {
	case unicode.IsDigit(r):
		return 'D'
	case strings.ContainsRune(numerals, r) || unicode.IsNumber(r):
		return 'N'
	case strings.ContainsRune(dateUnits, r):
		return 'T'
	case unicode.Is(unicode.Latin, r):
		return 'L'
	case unicode.IsPunct(r) || unicode.IsSymbol(r):
		return 'P'
	case unicode.Is(unicode.Han, r):
		return 'C'
	case unicode.Is(unicode.Hiragana, r):
		return 'H'
	case unicode.Is(unicode.Katakana, r) || r == 'ー' || r == 'ｰ':
		return 'K'
	}
	return 'O'
}

func getShape(r rune) rune {
	switch {
	case unicode.IsUpper(r) || unicode.IsTitle(r):
		return 'X'
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return 'x'
	case unicode.IsDigit(r):
		return 'd'
	}
	return r
}

// appendSqueezed appends src with each run of equal runes reduced to one.
func appendSqueezed(dst, src []byte) []byte {
	for previous := rune(-1); len(src) > 0; {
		r, size := utf8.DecodeRune(src)
		if r != previous {
			dst = append(dst, src[:size]...)
		}
		previous, src = r, src[size:]
	}
	return dst
}

func appendLength(dst, src []byte) []byte {
	return strconv.AppendInt(dst, int64(utf8.RuneCount(src)), 10)
}

func newPrefixTransform(n int) transform {
	return func(dst, src []byte) []byte {
		end := 0
		for i := 0; i < n && end < len(src); i++ {
			_, size := utf8.DecodeRune(src[end:])
			end += size
		}
		return append(dst, src[:end]...)
	}
}

func newSuffixTransform(n int) transform {
	return func(dst, src []byte) []byte {
		start := len(src)
		for i := 0; i < n && start > 0; i++ {
			_, size := utf8.DecodeLastRune(src[:start])
			start -= size
		}
		return append(dst, src[start:]...)
	}
}
