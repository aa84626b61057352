package template

import (
	"slices"
	"testing"
)

func TestInternWordsKeysAreMarksAndWord(t *testing.T) {
	// The first set has no cache of cells, and the second has one.
	for _, text := range []string{"U%x[0,0|same -1]", "U%x[0,0|same -1]%x[0,0|lower]"} {
		s := mustParse(t, text)
		frames := NewWordFrames(s, nil, s.Unigram)
		for i, test := range []struct {
			sentence    string
			reset       func()
			expectedIDs []uint32
			lastKey     string
		}{
			{"a a b a", func() {}, []uint32{0, 1, 2, 0}, "\x00a"},
			{"b a b b", func() {}, []uint32{2, 0, 2, 3}, "\x01b"},
			{"c b a c", frames.Context.sources[0].cache.reset, []uint32{4, 2, 0, 4}, "\x00c"},
			{"a c c b", frames.ResetKeys, []uint32{0, 1, 2, 3}, "\x00b"},
		} {
			test.reset()
			if err := frames.Context.Load(newTestBatch(test.sentence)); err != nil {
				t.Fatal(err)
			}
			ids := make([]uint32, 4)
			frames.InternWords(ids)
			if key := string(frames.Keys.At(ids[3])); !slices.Equal(ids, test.expectedIDs) || key != test.lastKey {
				t.Errorf("%s, batch %d: ids %v and last key %q, expected %v and %q", text, i, ids, key, test.expectedIDs, test.lastKey)
			}
		}
	}
}
