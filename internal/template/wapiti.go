package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/crfkit/internal/option"
)

// parseWapitiFunctions parses the argument of the macro with the given letter, and returns the equivalent functions.
func (p *parser) parseWapitiFunctions(letter byte) []function {
	var functions []function
	if kind := unicode.ToLower(rune(letter)); kind == 't' || kind == 'm' {
		p.expect(",")
		expression, offset := p.scanQuoted()
		functions = append(functions, p.compileWapitiRegexp(kind == 't', expression, offset))
	}
	switch {
	case unicode.IsLower(rune(letter)):
	case p.set.Dialect == Wapiti:
		functions = append(functions, function{"lower", lowerASCII})
	default:
		functions = append(functions, function{"lower", parameterlessFunctions["lower"]})
	}
	return functions
}

func (p *parser) compileWapitiRegexp(isTest bool, expression string, offset int) function {
	matchesBytes := p.set.Dialect == Wapiti
	if matchesBytes {
		expression = string(appendLatin1AsUTF8(nil, []byte(expression)))
	}
	re, err := parseWapitiRegexp(expression, matchesBytes)
	if err != nil {
		p.failAt(offset, "%v", err)
	}
	if matchesBytes && !isTest && re.mayMiscountLength() {
		p.failAt(offset, `Wapiti miscounts the length of this match when it backtracks over a "?", so its features cannot be reproduced`)
	}
	f := p.compileRegexpFunction(isTest, re.String(), offset)
	if matchesBytes {
		f.apply = adaptToBytes(f.apply)
	}
	return f
}

// A wapitiRegexp is a regular expression in Wapiti's dialect, which has no groups, alternation or bracket expressions.
type wapitiRegexp struct {
	isAnchoredAtStart, isAnchoredAtEnd bool
	atoms                              []atom
}

type atom struct {
	class      string // one character, in Go's syntax
	quantifier string // "", "?", or "*?", because Wapiti's star is non-greedy
}

// wapitiClasses maps each class letter to its Unicode definition and to its byte definition in the C locale.
var wapitiClasses = map[rune][2]string{
	'a': {`\pL\pM`, `[:alpha:]`},
	'd': {`\p{Nd}`, `[:digit:]`},
	'l': {`\p{Ll}`, `[:lower:]`},
	'p': {`\pP\pS`, `[:punct:]`},
	's': {`[:space:]\pZ`, `[:space:]`},
	'u': {`\p{Lu}`, `[:upper:]`},
	'w': {`\pL\pM\p{Nd}`, `[:alnum:]`},
}

func parseWapitiRegexp(expression string, matchesBytes bool) (re wapitiRegexp, err error) {
	if !utf8.ValidString(expression) {
		return re, option.Errorf("the regular expression is not UTF-8: name the file's encoding with %s", option.Encoding)
	}
	expression, re.isAnchoredAtStart = strings.CutPrefix(expression, "^")
	for rest := []rune(expression); len(rest) > 0; rest = rest[1:] {
		last := len(re.atoms) - 1
		switch r := rest[0]; {
		case r == '$' && len(rest) == 1:
			re.isAnchoredAtEnd = true
		case r == '*' || r == '?':
			if last < 0 || re.atoms[last].quantifier != "" {
				return re, fmt.Errorf(`%q follows nothing that it can repeat: write \%c for the character`, r, r)
			}
			re.atoms[last].quantifier = map[rune]string{'*': "*?", '?': "?"}[r]
		case r == '.':
			re.atoms = append(re.atoms, atom{class: "(?s:.)"})
		case r == '\\' && len(rest) > 1:
			rest = rest[1:]
			re.atoms = append(re.atoms, atom{class: translateEscape(rest[0], matchesBytes)})
		default:
			re.atoms = append(re.atoms, atom{class: regexp.QuoteMeta(string(r))})
		}
	}
	return re, nil
}

func translateEscape(r rune, matchesBytes bool) string {
	classes, known := wapitiClasses[unicode.ToLower(r)]
	if !known {
		return regexp.QuoteMeta(string(r))
	}
	class := classes[0]
	if matchesBytes {
		class = classes[1]
	}
	if unicode.IsUpper(r) {
		class = "^" + class
	}
	return "[" + class + "]"
}

// String returns the equivalent expression in Go's syntax.
func (re wapitiRegexp) String() string {
	var b strings.Builder
	if re.isAnchoredAtStart {
		b.WriteString("^")
	}
	for _, a := range re.atoms {
		b.WriteString(a.class + a.quantifier)
	}
	if re.isAnchoredAtEnd {
		b.WriteString("$")
	}
	return b.String()
}

// mayMiscountLength reports whether Wapiti may overestimate the length of a match. When it consumes an optional character,
// fails later and backtracks, it does not subtract the length that the failed attempt added. This requires a later atom
// that consumes input and can fail, and a byte that both the optional atom and the rest of the expression accept.
func (re wapitiRegexp) mayMiscountLength() bool {
	var canStartRest [256]bool     // the bytes with which the rest of the expression can start
	canFailAfterConsuming := false // the rest can fail after consuming input
	for _, a := range slices.Backward(re.atoms) {
		class := regexp.MustCompile(a.class)
		for c := range canStartRest {
			accepts := class.MatchString(string(rune(c)))
			if accepts && canStartRest[c] && canFailAfterConsuming && a.quantifier == "?" {
				return true
			}
			canStartRest[c] = accepts || canStartRest[c] && a.quantifier != ""
		}
		canFailAfterConsuming = canFailAfterConsuming || a.quantifier == "" || a.quantifier == "*?" && re.isAnchoredAtEnd
	}
	return false
}

// adaptToBytes makes a transform of runes operate on bytes: it decodes the input as Latin-1, and encodes the output as
// Latin-1.
func adaptToBytes(f transform) transform {
	return func(dst, src []byte) []byte {
		start := len(dst)
		dst = appendLatin1AsUTF8(dst, src)
		end := len(dst)
		dst = f(dst, dst[start:end])
		result := dst[end:]
		for dst = dst[:start]; len(result) > 0; {
			r, size := utf8.DecodeRune(result)
			dst, result = append(dst, byte(r)), result[size:]
		}
		return dst
	}
}

func appendLatin1AsUTF8(dst, src []byte) []byte {
	for _, c := range src {
		dst = utf8.AppendRune(dst, rune(c))
	}
	return dst
}

func lowerASCII(dst, src []byte) []byte {
	for _, c := range src {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}
