package builtin

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"example.com/crfkit/internal/lexicon"
)

// listPatterns are the template lines, without their prefixes, for one word list or word map.
// NAME stands for its name, and CASE for the function that converts tokens to the case of its entries.
type listPatterns struct {
	list     []string // the first reads row 0
	values   []string // for a word map
	clusters []string // for a word map whose values are the paths of hierarchical clusters
}

var wordPatterns = listPatterns{
	list: []string{
		"%x[0,0CASE|place NAME]/%x[0,0|shape|prefix 1]",
		"%x[-1,0CASE|place NAME|prefix 1]/%x[-1,0|shape|prefix 1]",
		"%x[1,0CASE|place NAME|prefix 1]/%x[1,0|shape|prefix 1]",
	},
	values: []string{"%x[-1,0|map NAME]", "%x[0,0|map NAME]", "%x[1,0|map NAME]"},
	clusters: []string{
		"%x[-1,0|map NAME|prefix 4]", "%x[0,0|map NAME|prefix 4]", "%x[1,0|map NAME|prefix 4]",
		"%x[-1,0|map NAME|prefix 6]", "%x[0,0|map NAME|prefix 6]", "%x[1,0|map NAME|prefix 6]",
		"%x[-1,0|map NAME|prefix 10]", "%x[0,0|map NAME|prefix 10]", "%x[1,0|map NAME|prefix 10]",
		"%x[-1,0|map NAME]", "%x[0,0|map NAME]", "%x[1,0|map NAME]",
	},
}

var documentPatterns = listPatterns{
	list:   wordPatterns.list,
	values: wordPatterns.values,
	clusters: append([]string{
		"%x[0,0|longest -1|map NAME|prefix 10]", "%x[0,0|longest 1|map NAME|prefix 10]",
		"%x[0,0|longest @1|map NAME|prefix 10]", "%x[0,0|longest @-1|map NAME|prefix 10]",
	}, wordPatterns.clusters...),
}

var characterPatterns = listPatterns{
	list:     []string{"%x[0,0CASE|place NAME]", "%x[0,0CASE|place NAME|prefix 1]/%x[0,0]"},
	values:   wordPatterns.values,
	clusters: wordPatterns.clusters,
}

// appendLines appends a comment and the template lines for one word list or word map.
func (p *listPatterns) appendLines(text []byte, name string, words *lexicon.List) []byte {
	noun, patterns := "word map", p.values
	if !words.IsMap() {
		noun, patterns = "word list", p.selectListPatterns(words)
	} else if hasPathValues(words) {
		patterns = p.clusters
	}
	text = fmt.Appendf(text, "\n# The %s %s\n", noun, name)
	for i, pattern := range patterns {
		text = fmt.Appendf(text, "U%s.%d:%s\n", name, i, strings.ReplaceAll(pattern, "NAME", name))
	}
	return text
}

// minCaseShare is the share of a list's entries that a letter case needs to get all patterns. A rarer case gets only the first.
const minCaseShare = 0.1

// selectListPatterns returns p.list with CASE replaced: by nothing if some entry has a capital or none has a case,
// and by "|lower" if some entry is in lower case.
func (p *listPatterns) selectListPatterns(words *lexicon.List) (patterns []string) {
	var capitalCount, lowerCaseCount int
	for entry := range bytes.Lines(words.Bytes()) {
		if bytes.ContainsFunc(entry, func(r rune) bool { return unicode.ToLower(r) != r }) {
			capitalCount++
		} else if bytes.ContainsFunc(entry, unicode.IsLower) {
			lowerCaseCount++
		}
	}
	addPatterns := func(caseFunction string, entryCount int) {
		selected := p.list
		if float64(entryCount) < minCaseShare*float64(capitalCount+lowerCaseCount) {
			selected = p.list[:min(entryCount, 1)]
		}
		for _, pattern := range selected {
			patterns = append(patterns, strings.ReplaceAll(pattern, "CASE", caseFunction))
		}
	}
	addPatterns("", capitalCount)
	if lowerCaseCount > 0 {
		addPatterns("|lower", lowerCaseCount)
	}
	return patterns
}

// hasPathValues reports whether most values of a word map are bit strings, and some have more than one bit.
func hasPathValues(words *lexicon.List) bool {
	pathCount, maxLength := 0, 0
	for value := range words.Values() {
		if lexicon.IsBitString(value) {
			pathCount++
			maxLength = max(maxLength, len(value))
		}
	}
	return 2*pathCount > words.Len() && maxLength > 1
}
