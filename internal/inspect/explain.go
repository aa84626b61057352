// Package inspect describes a model, and explains its decisions.
package inspect

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/tag"
)

// An Explanation lists the contributions of features to a sentence's best path.
type Explanation struct {
	Score       float64    `json:"score"` // of the best path: the sum of its tokens' scores
	Probability float64    `json:"probability"`
	Tokens      []Decision `json:"tokens"`
}

// A Pair is one value for the chosen label, and one for the runner-up.
type Pair [2]float64

// A Decision compares a token's label with the runner-up: the other label with the highest marginal.
type Decision struct {
	Token     string         `json:"token"`
	Labels    [2]string      `json:"labels"`
	Marginals Pair           `json:"marginals"`
	Features  []Contribution `json:"features"`
	Scores    Pair           `json:"scores"` // the sums of the features
	// Next is the score of the transition to the next token's label. It is part of that token's score.
	Next *Pair `json:"next,omitempty"`
}

// A Contribution is one feature's weight times its value. A bigram feature's is for the transition from
// the previous token's label.
type Contribution struct {
	Feature string `json:"feature"`
	Weights Pair   `json:"weights"`
}

// Explain lists the features behind each label of the best path.
func Explain(m *model.Model, s *tag.Sentence) Explanation {
	e := Explanation{Probability: s.Probability(), Tokens: make([]Decision, len(s.Path))}
	for i := range e.Tokens {
		e.Tokens[i] = explainToken(m, s, i)
		e.Score += e.Tokens[i].Scores[0]
	}
	return e
}

func explainToken(m *model.Model, s *tag.Sentence, i int) Decision {
	token, marginals := s.First+i, s.Marginals(i)
	chosenLabel := int(s.Path[i])
	runnerUpLabel := findRunnerUp(marginals, chosenLabel)
	chosen, runnerUp := s.FindState(i, chosenLabel), s.FindState(i, runnerUpLabel)
	d := Decision{
		Token:     string(s.Batch.Bytes(s.Batch.TokenText(token))),
		Labels:    [2]string{s.LabelName(chosenLabel), s.LabelName(runnerUpLabel)},
		Marginals: Pair{marginals[chosenLabel], marginals[runnerUpLabel]},
		Features:  []Contribution{},
	}
	addContribution := func(feature string, chosenScore, runnerUpScore float64) {
		weights := Pair{s.CostFactor() * chosenScore, s.CostFactor() * runnerUpScore}
		d.Features = append(d.Features, Contribution{feature, weights})
		d.Scores = Pair{d.Scores[0] + weights[0], d.Scores[1] + weights[1]}
	}
	totals := make([]float64, len(m.Labels))
	s.ForEachFeature(i, func(feature string, weights []float32, value float32) {
		for state, weight := range weights {
			totals[state] += float64(value * weight)
		}
		addContribution(feature, float64(value*weights[chosen]), float64(value*weights[runnerUp]))
	})
	if s.Bias(chosen) != 0 || s.Bias(runnerUp) != 0 {
		addContribution("(bias)", s.Bias(chosen), s.Bias(runnerUp))
	}
	if m.Info.Algorithm == model.MEMM {
		logZ := logSumExp(totals)
		addContribution("(normaliser)", -logZ, -logZ)
	} else if i+1 < len(s.Path) && len(m.Templates.Bigram) > 0 {
		d.Next = &Pair{s.ComputeTransitionScore(i+1, chosen), s.ComputeTransitionScore(i+1, runnerUp)}
	}
	return d
}

// findRunnerUp returns the label other than chosen with the highest marginal, or chosen if it is the only label.
func findRunnerUp(marginals []float64, chosen int) int {
	runnerUp := chosen
	for label, marginal := range marginals {
		if label != chosen && (runnerUp == chosen || marginal > marginals[runnerUp]) {
			runnerUp = label
		}
	}
	return runnerUp
}

func logSumExp(scores []float64) float64 {
	maxScore, sum := slices.Max(scores), 0.0
	for _, score := range scores {
		sum += math.Exp(score - maxScore)
	}
	return maxScore + math.Log(sum)
}

// NewExplanationPrinter returns a printer of explanations, as text or else as JSON.
func NewExplanationPrinter(m *model.Model, format output.Format) tag.Printer {
	return tag.NewSentencePrinter(func(out *tag.Output, s *tag.Sentence) error {
		e := Explain(m, s)
		if format == output.JSON {
			return json.NewEncoder(out).Encode(e)
		}
		for i := range e.Tokens { // text is written in the input's encoding, with the input's own bytes for a token
			e.Tokens[i].Token = string(s.Batch.AppendEcho(nil, s.Batch.TokenText(s.First+i)))
		}
		out.Text = e.appendText(out.Text)
		return out.FlushIfFull()
	})
}

// appendText puts names last on each line, so that wide characters cannot misalign the columns.
func (e *Explanation) appendText(text []byte) []byte {
	text = fmt.Appendf(text, "# score %.4f, probability %.6f\n", e.Score, e.Probability)
	row := func(values Pair, name string) {
		text = fmt.Appendf(text, "%12.4f%12.4f  %s\n", values[0], values[1], name)
	}
	for _, d := range e.Tokens {
		text = fmt.Appendf(text, "%s\n %11s %11s\n", d.Token, d.Labels[0], d.Labels[1])
		for _, c := range d.Features {
			row(c.Weights, c.Feature)
		}
		row(d.Scores, "= score")
		if d.Next != nil {
			row(*d.Next, "> next step")
		}
		row(d.Marginals, "~ marginal")
	}
	return append(text, '\n')
}
