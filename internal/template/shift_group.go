package template

import (
	"cmp"
	"fmt"
	"slices"
)

// A ShiftGroup is templates that read the same pattern at different rows, such as U01:%x[-1,0]/%x[0,0] and
// U02:%x[0,0]/%x[1,0]. Apart from the prefix, a member's expansion at token t equals the first member's at
// t+Shift. So a tagger can look each pattern up once, for all members.
type ShiftGroup []Member

// A Member is one template of a ShiftGroup.
type Member struct {
	Index int // of the template
	Shift int // 0 for the first member, and never less than that of the previous member
	// Prefix starts all features of this template. In a group with several prefixes, no template outside the group, or with
	// another prefix, has such features. Members share a prefix if they are a repeated line or a bag of words.
	Prefix      string
	PrefixIndex int // among the group's distinct prefixes
}

// Lookahead returns the number of positions past a sentence's last token at which the first member must be expanded.
func (g ShiftGroup) Lookahead() int { return g[len(g)-1].Shift }

// CountPrefixes returns the number of distinct prefixes, which is that of the features with the same cells.
func (g ShiftGroup) CountPrefixes() int {
	return slices.MaxFunc(g, func(a, b Member) int { return a.PrefixIndex - b.PrefixIndex }).PrefixIndex + 1
}

// maxRowGap is the largest gap between consecutive members. Each row of a gap costs one lookup per sentence.
const maxRowGap = 4

// ShiftGroups partitions ts. Many of the groups have one member.
func ShiftGroups(ts []*Template) []ShiftGroup {
	firstRow := func(i int) int { return ts[i].macros[0].row }
	var shiftGroups []ShiftGroup
	var bags [][]int // templates that share their features and can be shifted, by ascending row
	for _, group := range GroupByPrefix(ts) {
		if sortBag(ts, group) {
			bags = append(bags, group)
			continue
		}
		for _, i := range group {
			shiftGroups = append(shiftGroups, ShiftGroup{{Index: i}})
		}
	}
	slices.SortStableFunc(bags, func(a, b []int) int { return cmp.Compare(firstRow(a[0]), firstRow(b[0])) })
	latestByPattern := map[string]int{} // the index in shiftGroups
	for _, bag := range bags {
		pattern := ts[bag[0]].formatPattern()
		latest, found := latestByPattern[pattern]
		var group ShiftGroup
		baseRow, prefixIndex := firstRow(bag[0]), 0
		if found && baseRow-firstRow(shiftGroups[latest][0].Index) <= shiftGroups[latest].Lookahead()+maxRowGap {
			group = shiftGroups[latest]
			baseRow, prefixIndex = firstRow(group[0].Index), group.CountPrefixes()
		} else {
			latest = len(shiftGroups)
			latestByPattern[pattern] = latest
			shiftGroups = append(shiftGroups, nil)
		}
		for _, i := range bag {
			group = append(group, Member{i, firstRow(i) - baseRow, ts[i].prefix.text, prefixIndex})
		}
		slices.SortStableFunc(group, func(a, b Member) int { return a.Shift - b.Shift })
		shiftGroups[latest] = group
	}
	return shiftGroups
}

// sortBag reports whether the templates with the given indexes differ only by shifts of at most maxRowGap.
// It may sort indexes by row.
func sortBag(ts []*Template, indexes []int) (isBag bool) {
	first := ts[indexes[0]]
	for k, i := range indexes {
		if !ts[i].isShiftable() || k > 0 && (ts[i].prefix != first.prefix || ts[i].formatPattern() != first.formatPattern()) {
			return false
		}
	}
	slices.SortStableFunc(indexes, func(a, b int) int { return ts[a].macros[0].row - ts[b].macros[0].row })
	for k := 1; k < len(indexes); k++ {
		if ts[indexes[k]].macros[0].row-ts[indexes[k-1]].macros[0].row > maxRowGap {
			return false
		}
	}
	return true
}

func (t *Template) isShiftable() bool {
	return !t.IsConstant() && !slices.ContainsFunc(t.macros, func(m macro) bool { return m.absolute })
}

// formatPattern returns equal strings for templates that differ only in their prefix and by a shift of all rows.
func (t *Template) formatPattern() string {
	var text []byte
	for _, m := range t.macros {
		text = fmt.Appendf(text, "%d %d %q", m.view, m.row-t.macros[0].row, m.after.text)
	}
	return string(text)
}
