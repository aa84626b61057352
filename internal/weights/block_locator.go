package weights

import (
	"cmp"
	"slices"

	"example.com/crfkit/internal/template"
)

// A memberPrefix identifies the features of one member of a shift group that has several.
type memberPrefix struct {
	prefix      string
	firstPrefix string // of the shift group's first member
	memberIndex uint16
	blockSize   uint16
}

// listMemberPrefixes returns the prefixes in ascending byte order. None is a prefix of another.
func listMemberPrefixes(shiftGroups []template.ShiftGroup) (prefixes []memberPrefix) {
	for _, shiftGroup := range shiftGroups {
		blockSize := shiftGroup.CountPrefixes()
		if blockSize == 1 {
			continue
		}
		for _, member := range shiftGroup {
			prefixes = append(prefixes, memberPrefix{member.Prefix, shiftGroup[0].Prefix, uint16(member.PrefixIndex), uint16(blockSize)})
		}
	}
	slices.SortFunc(prefixes, func(a, b memberPrefix) int { return cmp.Compare(a.prefix, b.prefix) })
	return slices.Compact(prefixes)
}

// blockLocator maps a feature key to its block hash and member index. Keys must be passed in ascending byte order.
type blockLocator struct {
	prefixes        []memberPrefix // those that a later key can still match
	keyBuffer       []byte
	readsAttributes bool
}

func (s *Store) newBlockLocator() blockLocator {
	return blockLocator{prefixes: s.memberPrefixes(), readsAttributes: s.readsAttributes}
}

func (l *blockLocator) locateFeature(key []byte) featureLocation {
	if l.readsAttributes {
		return featureLocation{blockHash: hashAttribute(key), blockSize: 1}
	}
	for ; len(l.prefixes) > 0; l.prefixes = l.prefixes[1:] {
		member := &l.prefixes[0]
		head := key[:min(len(key), len(member.prefix))]
		if string(head) == member.prefix {
			l.keyBuffer = append(append(l.keyBuffer[:0], member.firstPrefix...), key[len(head):]...)
			return featureLocation{blockHash: template.Hash(l.keyBuffer), memberIndex: member.memberIndex, blockSize: member.blockSize}
		}
		if string(head) < member.prefix {
			break
		}
	}
	return featureLocation{blockHash: template.Hash(key), blockSize: 1}
}
