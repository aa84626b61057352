package corpus

import (
	"bytes"
	"iter"
	"unicode"
	"unicode/utf8"
)

// splitLines yields the lines of text, without their line ends.
func (b *Batch) splitLines(text []byte) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; start < len(text); {
			content := getFirstLine(text[start:])
			line := newSpan(start, start+len(bytes.TrimRight(content, "\r")))
			if b.isUnicode && bytes.HasPrefix(content, []byte(byteOrderMark)) { // left by concatenating files
				line.Start += uint32(len(byteOrderMark))
			}
			if !yield(line) {
				return
			}
			start += len(content) + 1
		}
	}
}

// parseLines makes each line of text a sentence. addRows adds the rows of one line.
func (b *Batch) parseLines(text []byte, addRows func(line Span) error) error {
	for line := range b.splitLines(text) {
		if err := addRows(line); err != nil {
			return b.newErrorAt(int(line.Start), err)
		}
		b.Lines = append(b.Lines, line)
		b.EndSentence()
	}
	return nil
}

// trimSpaces returns s without the Unicode spaces at its ends.
func (b *Batch) trimSpaces(s Span) Span {
	if s.isEmpty() || !isSpaceLeadByte[b.Text[s.Start]] && b.Text[s.End-1]-'!' <= '~'-'!' {
		return s
	}
	s.Start = s.End - uint32(len(bytes.TrimLeftFunc(b.Bytes(s), unicode.IsSpace)))
	s.End = s.Start + uint32(len(bytes.TrimRightFunc(b.Bytes(s), unicode.IsSpace)))
	return s
}

// splitWords yields the substrings of line between Unicode spaces, or between ASCII spaces under the raw encoding.
func (b *Batch) splitWords(line Span) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		text, start, raw := b.Text[:line.End], int(line.Start), b.source.rules.isRaw
		for offset := start; offset < len(text); {
			if c := text[offset]; !isSpaceLeadByte[c] || raw && c >= utf8.RuneSelf {
				offset++
				continue
			}
			r, size := utf8.DecodeRune(text[offset:])
			if unicode.IsSpace(r) {
				if offset > start && !yield(newSpan(start, offset)) {
					return
				}
				start = offset + size
			}
			offset += size
		}
		if start < len(text) {
			yield(newSpan(start, len(text)))
		}
	}
}

// isSpaceLeadByte marks the first bytes of the UTF-8 encodings of Unicode spaces.
var isSpaceLeadByte = [256]bool{
	'\t': true, '\n': true, '\v': true, '\f': true, '\r': true, ' ': true,
	0xc2: true, 0xe1: true, 0xe2: true, 0xe3: true,
}
