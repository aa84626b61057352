package eval

import (
	"cmp"
	"slices"
	"strings"
)

// A Ratio is Count out of Total.
type Ratio struct {
	Count   int64   `json:"count"`
	Total   int64   `json:"total"`
	Percent float64 `json:"percent"`
}

func (r *Ratio) add(isCounted bool) {
	r.Total++
	if isCounted {
		r.Count++
	}
}

func (r Ratio) withPercent() Ratio { return Ratio{r.Count, r.Total, computePercent(r.Count, r.Total)} }

func computePercent(part, total int64) float64 {
	if total == 0 {
		return 0
	}
	return 100 * float64(part) / float64(total)
}

// Counts are numbers of spans, or of tokens.
type Counts struct {
	Gold      int64 `json:"gold"`
	Predicted int64 `json:"predicted"`
	Correct   int64 `json:"correct"`
}

// A Score is precision, recall and F1 in percent, of one type or label or of all.
type Score struct {
	Name      string  `json:"name,omitempty"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	Counts
}

func (c Counts) toScore(name string) Score {
	s := Score{Name: name, Precision: computePercent(c.Correct, c.Predicted), Recall: computePercent(c.Correct, c.Gold), Counts: c}
	if c.Correct > 0 {
		s.F1 = 2 * s.Precision * s.Recall / (s.Precision + s.Recall)
	}
	return s
}

// A Confusion counts the tokens with one gold label and another predicted label.
type Confusion struct {
	Gold      string `json:"gold"`
	Predicted string `json:"predicted"`
	Count     int64  `json:"count"`
}

// Vocabulary holds the SIGHAN Bakeoff's scores of gold spans, or of tokens
// where labels form no spans, in and out of a vocabulary.
type Vocabulary struct {
	OOVRate   Ratio `json:"oov_rate"`
	OOVRecall Ratio `json:"oov_recall"`
	IVRecall  Ratio `json:"iv_recall"`
}

// A Report is the result of an evaluation.
type Report struct {
	Tokens    Ratio   `json:"token_accuracy"`
	Sentences Ratio   `json:"sentence_accuracy"`
	Fields    []Field `json:"fields,omitempty"` // in CoNLL-U
	// PartialTokens is the number of tokens whose gold label is unknown or a choice. If there are any, Spans and Vocabulary are nil.
	PartialTokens int64       `json:"partial_tokens,omitempty"`
	Spans         *Score      `json:"spans,omitempty"` // nil if the labels form no spans
	Types         []Score     `json:"types,omitempty"` // by name; none if spans have no types
	Labels        []Score     `json:"labels"`          // by name, counting tokens
	Vocabulary    *Vocabulary `json:"vocabulary,omitempty"`
	Confusions    []Confusion `json:"confusions"` // all of them, most frequent first
}

// SelectionMetric returns the metric for model selection: span F1, or token
// accuracy where labels form no spans.
func (r *Report) SelectionMetric() float64 {
	if r.Spans != nil {
		return r.Spans.F1
	}
	return r.Tokens.Percent
}

// Report returns the scores of the sentences added so far.
func (s *Scorer) Report() *Report {
	r := &Report{
		Tokens:     s.tokens.withPercent(),
		Sentences:  s.sentences.withPercent(),
		Labels:     computeScores(s.tags.Names, s.byLabel),
		Confusions: s.listConfusions(),

		PartialTokens: s.partialTokenCount,
	}
	if r.PartialTokens > 0 {
		return r
	}
	recall := s.tokenRecall
	if counter := s.selectSpanCounter(); counter != nil {
		var all Counts
		for _, c := range counter.byType {
			all = Counts{all.Gold + c.Gold, all.Predicted + c.Predicted, all.Correct + c.Correct}
		}
		r.Spans = new(all.toScore(""))
		recall = counter.recall
		byType := computeScores(counter.tags.Types, counter.byType)
		if slices.ContainsFunc(byType, func(score Score) bool { return score.Name != "" }) {
			r.Types = byType
		}
	}
	if s.vocabulary != nil {
		oov, iv := recall.outOfVocabulary, recall.inVocabulary
		rate := Ratio{Count: oov.Total, Total: oov.Total + iv.Total}
		r.Vocabulary = &Vocabulary{rate.withPercent(), oov.withPercent(), iv.withPercent()}
	}
	return r
}

// computeScores returns the scores of the names with nonzero counts, sorted by name.
func computeScores(names []string, counts []Counts) []Score {
	list := []Score{}
	for i, c := range counts {
		if c != (Counts{}) {
			list = append(list, c.toScore(names[i]))
		}
	}
	slices.SortFunc(list, func(a, b Score) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func (s *Scorer) listConfusions() []Confusion {
	list := []Confusion{}
	for pair, n := range s.confusions {
		list = append(list, Confusion{s.tags.Names[pair[0]], s.tags.Names[pair[1]], n})
	}
	slices.SortFunc(list, func(a, b Confusion) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Gold, b.Gold), strings.Compare(a.Predicted, b.Predicted))
	})
	return list
}
