package template

import (
	"regexp"
	"strings"
	"sync"
)

// The patterns are compiled on first use, because loading a model does not need them.
var (
	// templatePattern matches a line that has a macro, or whose first letter is followed only by digits or by a name and a colon.
	templatePattern = compileLazily(`%[xXtTmMv] *[\[(]|^.\d*$|^.\d*:|^.[^\s:*]*:\S`)
	// commentPattern matches up to the first "#" outside a macro. A macro's quoted strings may contain "#" and "]".
	commentPattern = compileLazily(`^(?:%[[:alpha:]]\[(?:"(?:\\.|[^"\\])*"|[^"\]])*\]|[^#%]|%[^#[:alpha:]])*%?#`)
	// wapitiMacroPattern matches a macro that Wapiti has and CRF++ does not.
	wapitiMacroPattern = compileLazily(`%[XtTmM]\[|%x\[@`)
)

func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// normalizeLine returns the template on a non-empty line of a user's file, given without surrounding whitespace.
// ok is false if the line is not a template.
//
// CRF++ reads exactly the lines with U or B in the first column, and "#" is literal text in them. Any other line that
// starts with u, b or * may be Wapiti's, or prose that CRF++ skips, such as "*** words ***" or "bigram off for now".
// In a line that only Wapiti reads, "#" starts a comment.
func normalizeLine(text string, isIndented bool) (template string, ok bool) {
	if !strings.ContainsAny(text[:1], "UuBb*") {
		return "", false
	}
	isUpperCase := text[0] == 'U' || text[0] == 'B'
	code := stripComment(text)
	if (!isUpperCase || isIndented) && !templatePattern().MatchString(code) {
		return "", false
	}
	if !isUpperCase || code != text && wapitiMacroPattern().MatchString(code) {
		text = code
	}
	return strings.ToUpper(text[:1]) + text[1:], true
}

func stripComment(text string) string {
	if !strings.Contains(text, "#") {
		return text
	}
	if code := commentPattern().FindString(text); code != "" {
		return strings.TrimRight(code[:len(code)-1], " \t")
	}
	return text
}
