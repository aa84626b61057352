package scheme

import (
	"iter"
	"slices"
	"strings"
	"testing"
)

// enumeratePaths yields every path of the given length whose transitions pass allows.
func enumeratePaths(labelCount, length int, allows func(from, to int32) bool) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		var extend func(path []int32, last int32) bool
		extend = func(path []int32, last int32) bool {
			if len(path) == length {
				return !allows(last, SentenceBoundary) || yield(slices.Clone(path))
			}
			for label := range int32(labelCount) {
				if allows(last, label) && !extend(append(path, label), label) {
					return false
				}
			}
			return true
		}
		extend(nil, SentenceBoundary)
	}
}

func TestSplitIsBijective(t *testing.T) {
	for _, c := range []struct {
		scheme         Scheme
		labels, states string
	}{
		{Scheme{Kind: BIO}, "B-X B-Y I-X O", "B-X/B B-X/S B-Y/S I-X/I I-X/E O/O"},
		{Scheme{Kind: BIO, Exceptions: [][2]int32{{2, 1}}}, "B-X I-X O", "B-X/B B-X/S I-X/I I-X/B I-X/E I-X/S O/O"},
		{Scheme{Kind: BIO, RolePosition: Suffix}, "O X_B X_I", "O/O X_B/B X_B/S X_I/I X_I/E"},
		{Scheme{Kind: BIO}, "B I", "B/B B/S I/I I/E"},
		{Scheme{Kind: IOB1}, "B-X I-X I-Y O", "B-X/B B-X/S I-X/I I-X/B I-X/E I-X/S I-Y/I I-Y/B I-Y/E I-Y/S O/O"},
		{Scheme{Kind: IOE2}, "E-X I-X O", "E-X/E E-X/S I-X/I I-X/B O/O"},
		{Scheme{Kind: IOE1}, "E-X I-X O", "E-X/E E-X/S I-X/I I-X/B I-X/E I-X/S O/O"},
	} {
		labels := strings.Fields(c.labels)
		names := c.scheme.NewTagset(labels).NewSplit().Names
		split, err := c.scheme.NewTagset(ListStateLabels(names)).ParseSplit(names)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(split.Names, " "); got != c.states {
			t.Errorf("%v %q: got states %q, expected %q", c.scheme.Kind, c.labels, got, c.states)
		}
		for length := 1; length <= 4; length++ {
			statePaths := map[string][]int32{} // by their labels
			for states := range enumeratePaths(len(split.Names), length, split.Allows) {
				var key string
				for _, state := range states {
					key += string(split.Labels[state])
				}
				if statePaths[key] != nil {
					t.Fatalf("%q: the state paths %v and %v have the same labels", c.labels, states, statePaths[key])
				}
				statePaths[key] = states
			}
			for path := range enumeratePaths(len(labels), length, c.scheme.NewRules(labels).Allows) {
				expected := statePaths[string(path)]
				split.ConvertPaths(slices.Values([][]int32{path}))
				if !slices.Equal(path, expected) {
					t.Fatalf("%q: got state path %v, expected %v", c.labels, path, expected)
				}
			}
		}
	}
}

func TestParseSplitRejectsUnknownStates(t *testing.T) {
	for _, text := range []string{"B-X", "O/S", "B-X/O", "B-X/Z", "B-X/B O/O B-X/S", "x"} {
		names := strings.Fields(text)
		if _, err := (Scheme{Kind: BIO}).NewTagset(ListStateLabels(names)).ParseSplit(names); err == nil {
			t.Errorf("the states %q were accepted", names)
		}
	}
}
