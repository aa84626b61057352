package report

import (
	"slices"
	"sort"
	"strings"

	"example.com/crfkit/internal/corpus"
)

const (
	maxMistakes   = 40
	contextTokens = 15 // on each side of a mistake
)

// Mistakes keeps the wrong labels with the highest marginals, at most one
// from each sentence. The zero value is empty. It is not safe for concurrent use.
type Mistakes struct {
	MostConfident []Mistake
}

// A Mistake is a wrongly labelled token among its neighbours.
type Mistake struct {
	Confidence                          float64 // the marginal of the wrong label
	Location                            string
	Tokens                              []Token
	IsTruncatedBefore, IsTruncatedAfter bool // the sentence has more tokens
}

// A Token is a token's text and both its labels.
type Token struct {
	Text, Gold, Predicted string
	IsFocus               bool // it is the mistake itself
}

// Add considers a sentence that starts at a token of b. Labels are indexes into
// names, and confidence gives the marginal of predicted[i].
func (m *Mistakes) Add(b *corpus.Batch, firstToken int, names []string, gold, predicted []int32, confidence func(i int) float64) {
	focus, maxConfidence := -1, -1.0
	for i := range gold {
		if gold[i] != predicted[i] && confidence(i) > maxConfidence {
			focus = i
			maxConfidence = confidence(i)
		}
	}
	rank := sort.Search(len(m.MostConfident), func(i int) bool { return m.MostConfident[i].Confidence < maxConfidence })
	if focus < 0 || rank == maxMistakes {
		return
	}
	from, to := max(focus-contextTokens, 0), min(focus+contextTokens+1, len(gold))
	mistake := Mistake{Confidence: maxConfidence, Location: formatLocation(b, firstToken+focus), IsTruncatedBefore: from > 0, IsTruncatedAfter: to < len(gold)}
	for i := from; i < to; i++ {
		mistake.Tokens = append(mistake.Tokens, Token{string(b.Bytes(b.TokenText(firstToken + i))), names[gold[i]], names[predicted[i]], i == focus})
	}
	m.MostConfident = slices.Insert(m.MostConfident, rank, mistake)
	m.MostConfident = m.MostConfident[:min(len(m.MostConfident), maxMistakes)]
}

// formatLocation returns a token's file and line, in the format of error messages.
func formatLocation(b *corpus.Batch, token int) string {
	return strings.TrimSuffix(b.Errorf(token, "").Error(), ": ")
}
