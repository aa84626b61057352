package lexicon

import (
	"bytes"
	"fmt"
	"regexp"

	"example.com/crfkit/internal/corpus"
)

// sampleLineCount is the number of non-empty lines that checkFormat inspects.
const sampleLineCount = 64

// A tabularFormat is a kind of file whose rows would load as entries and never match.
type tabularFormat struct{ pattern, description string }

var (
	quotedTableFormat = tabularFormat{`^"[^\t]+"\t`, "a table with quoted cells"}
	tabularFormats    = []tabularFormat{
		// A row in quotes, or with a separator after a letter. "1,000", "Washington, D.C." and "一不做，二不休" do not match.
		{`^"[^\t]+"([,;][^\t]*)?$|^[^\t,;]*\pL[^\t,;]*([,;]([^\t ][^\t]*)?|[,;，；] ?\d[^\t]*|[，；][[:alpha:]][^\t]*)$|^\d+[,;]\pL[^\t]*$`, "CSV"},
		quotedTableFormat,
		{`^[^\t ]+/[[:alpha:]][[:alnum:]]*( [^\t]*)?$`, "word/tag"},
		{`^\d+\t.*\pL`, "a table whose first column is a number"},
	}
)

// checkFormat returns an error if at least half of the first lines are in one of the formats.
// A single such line may be a real entry, as "N,N-dimethyl" and "km/h" are.
func checkFormat(text []byte, name string, formats ...tabularFormat) error {
	for _, format := range formats {
		if lineNumber, line := findMajorityMatch(text, regexp.MustCompile(format.pattern)); lineNumber > 0 {
			return &corpus.Error{File: name, Line: lineNumber, Err: fmt.Errorf(
				"%.40q looks like %s; a word list has one entry per line, with no quotes and a tab before any other column", line, format.description)}
		}
	}
	return nil
}

// findMajorityMatch returns the first line that matches pattern and its number, or 0 if fewer than half of the sample match.
func findMajorityMatch(text []byte, pattern *regexp.Regexp) (firstNumber int, firstLine []byte) {
	lineNumber, sampleCount, matchCount := 0, 0, 0
	for line := range bytes.Lines(text) {
		lineNumber++
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		if pattern.Match(line[:min(len(line), MaxEntryBytes)]) {
			if matchCount == 0 {
				firstNumber, firstLine = lineNumber, line
			}
			matchCount++
		}
		sampleCount++
		if sampleCount == sampleLineCount {
			break
		}
	}
	if 2*matchCount < sampleCount {
		return 0, nil
	}
	return firstNumber, firstLine
}
