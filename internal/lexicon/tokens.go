package lexicon

import (
	"bytes"
	"unicode/utf8"

	"example.com/crfkit/internal/corpus"
)

// Tokens is a sequence in which to find the entries of a list. A phrase matches one token per word.
// A word matches one token, or one token per character.
type Tokens struct {
	Text func(i int) []byte
	// Cells, if not nil, gives each token an index in Cache, which is for one list. Tokens with the same index must have the same text.
	Cells []uint32
	Cache []TokenFlags
}

// TokenFlags say how a token can be part of the entries of one list. The zero value means that they are not known yet.
type TokenFlags uint8

// isExact marks the flags that can be cached.
const isExact = allFlags + 1

// ForEachMatch calls onMatch(from, to) for all tokens [from, to) within [start, limit) that form an entry, by ascending from.
func (l *List) ForEachMatch(tokens Tokens, start, limit int, onMatch func(from, to int)) {
	var previousFlags flags
	for i := start; i <= limit; i++ {
		var f flags
		switch {
		case i == limit:
		case tokens.Cells != nil && tokens.Cache[tokens.Cells[i]] != 0:
			f = flags(tokens.Cache[tokens.Cells[i]])
		default:
			f = l.findTokenFlags(tokens.Text(i))
			if tokens.Cells != nil && f&isExact != 0 {
				tokens.Cache[tokens.Cells[i]] = TokenFlags(f)
			}
		}
		if f&isPhraseContinuation == 0 {
			previousFlags &^= isPhrasePrefix
		}
		if previousFlags&(isEntry|isWordPrefix|isPhrasePrefix) != 0 {
			l.extendMatch(tokens.Text, previousFlags, i-1, limit, onMatch)
		}
		previousFlags = f
	}
}

// findTokenFlags returns the flags of a token. Without isExact, all but isEntry may be false positives.
func (l *List) findTokenFlags(token []byte) flags {
	c := l.newCursor()
	c.appendText(token)
	f := c.getFlags()
	if !isWordCharacter(token) {
		f &^= isWordPrefix
	}
	if c.index == nil || bytes.IndexByte(token, ' ') >= 0 {
		return f | isPhraseContinuation
	}
	return f | isExact
}

// extendMatch calls onMatch for the entries that begin at the token start, whose flags are startFlags.
func (l *List) extendMatch(token func(i int) []byte, startFlags flags, start, limit int, onMatch func(from, to int)) {
	if startFlags&isEntry != 0 {
		onMatch(start, start+1)
	}
	if startFlags&(isWordPrefix|isPhrasePrefix) == 0 {
		return
	}
	head := l.newCursor()
	head.appendText(token(start))
	for c, f, i := head, startFlags, start+1; i < limit && f&isWordPrefix != 0 && isWordCharacter(token(i)); i++ {
		c.appendText(token(i))
		f = c.getFlags()
		if f&isEntry != 0 {
			onMatch(start, i+1)
		}
	}
	for c, f, i := head, startFlags, start+1; i < limit && f&isPhrasePrefix != 0; i++ {
		c.appendText(space)
		c.appendText(token(i))
		f = c.getFlags()
		if f&isEntry != 0 {
			onMatch(start, i+1)
		}
	}
}

var space = []byte{' '}

// isWordCharacter reports whether a token can be one character of a word.
func isWordCharacter(token []byte) bool {
	return len(token) > 0 && token[0] != ' ' && utf8.RuneStart(token[0]) && corpus.IsCharacter(token)
}
