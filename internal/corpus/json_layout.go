package corpus

import (
	"encoding/binary"
	"slices"
)

// An objectLayout predicts the keys of an object from those of the previous one of its kind. A program writes all
// its tokens or spans alike, so one comparison then replaces the parsing of a comma, a key and a colon.
type objectLayout struct {
	keys       []string // the keys of interest; readField returns an index in it
	separators [maxPredictedMembers]memberSeparator
}

const (
	maxPredictedMembers = 24
	maxSeparatorBytes   = 16
)

// The results of readField that are no index of a key.
const (
	otherField  = -1
	endOfObject = -2
)

// A memberSeparator is the text before a value, from the end of the previous one or from the
// object's opening brace. After the last value it is the text up to the closing brace, inclusive.
type memberSeparator struct {
	words, masks [2]uint64
	size         int // 0 if there is no prediction
	field        int
}

// readField consumes what precedes the value of the member at index of an object, or else the object's end.
func (c *jsonCursor) readField(layout *objectLayout, index int) (field int) {
	if index < maxPredictedMembers && c.offset+maxSeparatorBytes <= len(c.text) {
		s, text := &layout.separators[index], (*[maxSeparatorBytes]byte)(c.text[c.offset:])
		low, high := binary.LittleEndian.Uint64(text[:]), binary.LittleEndian.Uint64(text[8:])
		if (low^s.words[0])&s.masks[0]|(high^s.words[1])&s.masks[1] == 0 && s.size > 0 {
			c.offset += s.size
			return s.field
		}
	}
	return c.parseField(layout, index)
}

// parseField is readField after a wrong prediction, which it replaces.
func (c *jsonCursor) parseField(layout *objectLayout, index int) (field int) {
	start, field := c.offset, endOfObject
	if c.hasItem(index, '{', '}') {
		key := c.readKey()
		field = slices.IndexFunc(layout.keys, func(known string) bool { return string(key) == known })
		c.peek()
	}
	if size := c.offset - start; c.err == nil && index < maxPredictedMembers && size <= maxSeparatorBytes && start+maxSeparatorBytes <= len(c.text) {
		layout.separators[index] = memberSeparator{
			words: [2]uint64{binary.LittleEndian.Uint64(c.text[start:]), binary.LittleEndian.Uint64(c.text[start+8:])},
			masks: [2]uint64{1<<(8*size) - 1, 1<<(8*max(size-8, 0)) - 1},
			size:  size, field: field,
		}
	}
	return field
}
