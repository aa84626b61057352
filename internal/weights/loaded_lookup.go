package weights

import (
	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A loadedLookup is one goroutine's workspace for finding features in a loadedTable.
// A position is a token, or one of the shift group's lookahead positions after a sentence.
type loadedLookup struct {
	store *Store
	table *loadedTable

	hashes    []uint64         // [position] for one shift group
	blockRows []uint32         // [shift group][position]
	members   []memberPosition // [template]
	probes    probeBatch
}

// A memberPosition locates a template's features among the blocks that its shift group has found.
type memberPosition struct {
	offset    int // in loadedLookup.blockRows, for token 0
	lookahead int
	rowOffset uint32 // in the block
}

func (l *loadedLookup) findRows(slots vec.Slots, frame *template.Frame, b *corpus.Batch, tokenCount int) (Rows, error) {
	l.findBlocks(frame, b, tokenCount)
	// Each template writes one column of slots, so the tokens are tiled to keep those rows in the L1 cache.
	const tileTokens = 64
	for s := 0; int(b.Sentences[s]) < tokenCount; s++ {
		end := min(int(b.Sentences[s+1]), tokenCount)
		for start := int(b.Sentences[s]); start < end; start += tileTokens {
			for i, member := range l.members {
				blockRows := l.blockRows[member.offset+member.lookahead*s:]
				setMemberRows(slots.IDs[start*slots.Step+i:], slots.Step, blockRows[start:min(start+tileTokens, end)], member.rowOffset)
			}
		}
	}
	return l.table.rows, nil
}

// findBlocks sets l.blockRows and l.members.
func (l *loadedLookup) findBlocks(frame *template.Frame, b *corpus.Batch, tokenCount int) {
	positionCount := 0
	for _, shiftGroup := range l.store.shiftGroups {
		positionCount += tokenCount + shiftGroup.Lookahead()*b.Len()
	}
	l.blockRows, l.members = alloc.Resize(l.blockRows, positionCount), alloc.Resize(l.members, len(l.store.templates))
	offset := 0
	for _, shiftGroup := range l.store.shiftGroups {
		lookahead := shiftGroup.Lookahead()
		size := tokenCount + lookahead*b.Len()
		l.hashes = alloc.Resize(l.hashes, b.TokenCount()+lookahead*b.Len())
		frame.ComputeHashesWithLookahead(l.store.templates[shiftGroup[0].Index], lookahead, l.hashes)
		l.table.blockRows.findAll(&l.probes, l.hashes[:size], l.blockRows[offset:])
		for _, member := range shiftGroup {
			l.members[member.Index] = memberPosition{offset + member.Shift, lookahead, uint32(member.PrefixIndex * l.store.layout.paddedRows)}
		}
		offset += size
	}
}

// setMemberRows sets ids[token*step] to the first row of the token's block, plus rowOffset.
func setMemberRows(ids []uint32, step int, blockRows []uint32, rowOffset uint32) {
	for token, row := range blockRows {
		ids[token*step] = row + rowOffset
	}
}
