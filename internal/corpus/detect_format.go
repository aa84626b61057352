package corpus

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"

	"example.com/crfkit/internal/option"
)

// A file in the wrong format usually parses without an error, into meaningless tokens.
// So its first lines are tested for evidence of another format. The evidence must
// be strong enough that no real input in the stated format shows it.
const (
	sampleLineCount       = 32 // the number of lines tested
	minEvidenceCount      = 4  // the number of lines or words needed for a conclusion
	minUnspacedCharacters = 12 // a run of this many characters is too long for a word
)

func newMismatchError(description string, stated, actual Format) error {
	return option.Errorf("this looks like %s, not %s; use %s", description, option.InputFormat.With(stated), option.InputFormat.With(actual))
}

// jsonStart matches the start of an object or of an array of objects, up to its first key.
var jsonStart = regexp.MustCompile(`^(\[\s*)?\{\s*"\w+": ?["\[{\dntf-]`)

// detectJSON returns an error if text starts with a JSON record.
func detectJSON(text []byte, stated Format) error {
	if len(text) > 0 && (text[0] == '{' || text[0] == '[') && jsonStart.Match(text) {
		return newMismatchError("JSON", stated, JSONL)
	}
	return nil
}

// detectCoNLLU returns an error if the first line of text that is no comment is the first word of a CoNLL-U sentence.
func detectCoNLLU(text []byte, stated Format) error {
	for bytes.HasPrefix(text, []byte("#")) {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	line := bytes.TrimRight(getFirstLine(text), " \t\r")
	if bytes.Count(line, []byte("\t")) != conlluFieldCount-1 {
		return nil
	}
	const headField = 6
	fields := bytes.Split(line, []byte("\t"))
	_, digitCount := parseDigits(fields[headField])
	isFirstID := string(fields[0]) == "1" || bytes.HasPrefix(fields[0], []byte("1-"))
	if isFirstID && (digitCount == len(fields[headField]) || string(fields[headField]) == "_") {
		return newMismatchError("CoNLL-U", stated, CoNLLU)
	}
	return nil
}

// detectColumns returns an error if lines, which should be in the stated format, are labelled rows.
func detectColumns(lines [][][]byte, stated Format) error {
	if len(lines) >= minEvidenceCount && all(lines, endsInLabel) {
		return newMismatchError("one token and label a row", stated, Columns)
	}
	return nil
}

// detectNonWords returns an error if lines, which should be space-separated words, are rows, word/TAG pairs or raw text.
func detectNonWords(lines [][][]byte, stated Format) error {
	if err := detectColumns(lines, stated); err != nil {
		return err
	}
	if areTagged(slices.Concat(lines...)) {
		return newMismatchError("word/TAG pairs", stated, Tagged)
	}
	if len(lines) >= minEvidenceCount && areUnspaced(lines) {
		return option.Errorf("these lines have no spaces between words, as %s needs; raw text is %s", option.InputFormat.With(stated), option.InputFormat.With(Text))
	}
	return nil
}

// sampleLines returns the fields of the first sampleLineCount non-blank lines.
// With stopsAtBlankLine, the sample ends at the first blank line.
func sampleLines(text []byte, stopsAtBlankLine bool) (lines [][][]byte) {
	const maxLineBytes = 1024 // bytes of a line
	for line := range bytes.Lines(text) {
		fields := bytes.Fields(line[:min(len(line), maxLineBytes)])
		if len(lines) == sampleLineCount || len(fields) == 0 && stopsAtBlankLine {
			break
		}
		if len(fields) > 0 {
			lines = append(lines, fields)
		}
	}
	return lines
}

func all[T any](items []T, predicate func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !predicate(item) })
}

// startWithText reports whether at least half of the lines start with several
// non-ASCII characters. Character corpora often keep a number, a Latin word
// or a doubled dash as one token.
func startWithText(lines [][][]byte) bool {
	textLineCount := 0
	for _, fields := range lines {
		if r, _ := utf8.DecodeRune(fields[0]); isUnspacedText(fields[0], 2) && bytes.ContainsFunc(fields[0], func(c rune) bool { return c != r }) {
			textLineCount++
		}
	}
	return textLineCount > 0 && 2*textLineCount >= len(lines)
}

// areSentences reports whether some line has more than a token and a label, and
// no other lines of that one width show them to be columns.
func areSentences(lines [][][]byte) bool {
	hasUniformWidth := len(lines) > 1 && all(lines, func(fields [][]byte) bool { return len(fields) == len(lines[0]) })
	return !hasUniformWidth && slices.ContainsFunc(lines, func(fields [][]byte) bool { return len(fields) > 2 })
}

// isUnspacedText reports whether a field has at least minCharacters characters, mostly
// from the scripts that are written without spaces, which all take three bytes.
func isUnspacedText(field []byte, minCharacters int) bool {
	runeCount := utf8.RuneCount(field)
	return runeCount >= minCharacters && len(field) > 2*runeCount && !IsCharacter(field)
}

func areUnspaced(lines [][][]byte) bool {
	longLineCount := 0
	for _, fields := range lines {
		if len(fields) > 1 {
			return false
		}
		if isUnspacedText(fields[0], minUnspacedCharacters) {
			longLineCount++
		}
	}
	return 2*longLineCount >= len(lines)
}

// endsInLabel reports whether a line is a row that ends like "S", "B2" or "I-PER".
func endsInLabel(fields [][]byte) bool {
	return len(fields) > 1 && isSpanLabel(fields[len(fields)-1])
}

// startWithLabels reports whether rows start like "O" or "I-PER", and none ends so. Some label
// must have a type, since a row of characters may start with any capital letter.
func startWithLabels(lines [][][]byte) bool {
	hasType := func(fields [][]byte) bool { return len(fields[0]) > 2 }
	return len(lines) >= minEvidenceCount && slices.ContainsFunc(lines, hasType) &&
		all(lines, func(fields [][]byte) bool { return len(fields) > 1 && isSpanLabel(fields[0]) && !endsInLabel(fields) })
}

func isSpanLabel(field []byte) bool {
	return bytes.IndexByte([]byte("BIOMESLU"), field[0]) >= 0 && (len(field) == 1 || bytes.IndexByte([]byte("23-_"), field[1]) >= 0)
}

// areTagged reports whether nearly all fields end in a slash and a short ASCII tag.
func areTagged(fields [][]byte) bool {
	const maxTagBytes = 8
	taggedCount := 0
	for _, field := range fields {
		slash := findTagSlash(field)
		tag := field[slash+1:]
		if slash > 0 && len(tag) <= maxTagBytes && all(tag, func(c byte) bool { return c < utf8.RuneSelf && (c < '0' || c > '9') }) {
			taggedCount++
		}
	}
	return taggedCount >= minEvidenceCount && 10*taggedCount >= 9*len(fields)
}
