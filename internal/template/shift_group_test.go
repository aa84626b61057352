package template

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestShiftGroupMembersAreShiftsOfFirstMember(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		gap := rapid.IntRange(-3, 3).Draw(t, "gap")
		for _, row := range rapid.SliceOfN(rapid.IntRange(-6, 6), 1, 5).Draw(t, "rows") {
			fmt.Fprintf(&text, "U%d:%%x[%d,0]/%%x[%d,0|lower]\n", rapid.IntRange(0, 3).Draw(t, "prefix"), row, row+gap)
		}
		s := mustParse(t, text.String())
		f := loadFrame(t, s, rapid.SliceOfN(rapid.StringMatching(`([a-dA] ){0,4}`), 1, 3).Draw(t, "sentences")...)
		for _, shiftGroup := range ShiftGroups(s.Unigram) {
			hashes := make([]uint64, f.batch.TokenCount()+shiftGroup.Lookahead()*f.batch.Len())
			f.ComputeHashesWithLookahead(s.Unigram[shiftGroup[0].Index], shiftGroup.Lookahead(), hashes)
			for _, member := range shiftGroup {
				for token, key := range expandKeys(t, f, s.Unigram[member.Index]) {
					firstMemberKey := shiftGroup[0].Prefix + strings.TrimPrefix(key, member.Prefix)
					if len(shiftGroup) == 1 {
						firstMemberKey = key
					}
					if hashes[token+shiftGroup.Lookahead()*f.findSentence(token)+member.Shift] != Hash([]byte(firstMemberKey)) {
						t.Fatalf("%q at token %d differs from the shifted expansion of the first member", key, token)
					}
				}
			}
		}
	})
}

func TestBagsAndRepeatedLinesShareAShiftGroup(t *testing.T) {
	groups := ShiftGroups(mustParse(t, "U1:%x[0,0]\nU1:%x[0,0]\nU2:%x[-2..-1,0]\nU3:%x[-1,0]\nU4:%x[0,0]\nU4:%x[9,0]").Unigram)
	expected := "[[{5 0  0}] [{6 0  0}] [{2 0 U2: 0} {3 1 U2: 0} {4 1 U3: 1} {0 2 U1: 2} {1 2 U1: 2}]]"
	if got := fmt.Sprint(groups); got != expected {
		t.Errorf("got %s, expected %s", got, expected)
	}
}
