package train

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// collisionTemplates has ambiguous concatenations, templates that share strings,
// functions, a marker, an absolute row, and more macros than a tuple can hold.
var collisionTemplates = "U0:%x[0,0]\nU1:%x[-1,0]%x[0,0]\nU2:%x[0,0]/%x[1,0]\nU2:%x[0,0|prefix 1]/%x[@1,0]\nU2:%x[1,0]\n" +
	"U3:%x[0,0|suffix 2]%x[0,0|same -1]\nU4:" + strings.Repeat("%x[0,0]%x[1,0]", 7) + "\nB\nB1:%x[0,0]\n"

// drawAnagrams returns sentences whose words and labels are often permutations of each other.
func drawAnagrams(sentenceCount int) []string {
	r := rand.New(rand.NewPCG(1, 2))
	data := make([]string, sentenceCount)
	for i := range data {
		for range 1 + r.IntN(6) {
			for range 1 + r.IntN(3) {
				data[i] += string("ab/"[r.IntN(3)])
			}
			data[i] += []string{" cd 0.5 XY\n", " dc 1 YX\n", " cd 2 YY\n"}[r.IntN(3)]
		}
	}
	return data
}

// listFrequentKeys expands the templates to strings, and returns those that occur minFreq times, sorted.
func listFrequentKeys(m *model.Model, data []string, minFreq int) []string {
	r, counts := newReference(m, data), map[string]int{}
	for token := range r.batch.TokenCount() {
		templates := m.Templates.Unigram
		if !slices.Contains(r.batch.Sentences, uint32(token)) {
			templates = slices.Concat(templates, m.Templates.Bigram)
		}
		for _, t := range templates {
			counts[string(r.frame.AppendKey(nil, t, token))]++
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count < minFreq })
	return slices.Sorted(maps.Keys(counts))
}

func TestModelIndependentOfHashBase(t *testing.T) {
	data := drawAnagrams(200)
	for _, minFreq := range []int{1, 3} {
		o := newDefaultOptions(model.CRFL2)
		o.MinFreq, o.MaxPasses = minFreq, 5
		m := fit(collisionTemplates, data, o)
		if !slices.Equal(slices.Sorted(maps.Keys(listWeights(m))), listFrequentKeys(m, data, minFreq)) {
			t.Errorf("MinFreq %d: the features differ from the expanded strings", minFreq)
		}
		expected, expectedOnCluster := serializeModel(m), serializeModel(fitOnCluster(3, data, o)[0])
		for _, base := range []uint64{0, 1, 1234567891011} {
			t.Run(fmt.Sprintf("MinFreq=%d/base=%d", minFreq, base), func(t *testing.T) {
				defer template.SetHashBase(template.SetHashBase(base))
				if !bytes.Equal(serializeModel(fit(collisionTemplates, data, o)), expected) {
					t.Error("the model depends on the base")
				}
				if !bytes.Equal(serializeModel(fitOnCluster(3, data, o)[0]), expectedOnCluster) {
					t.Error("the model of a cluster depends on the base")
				}
			})
		}
	}
}
