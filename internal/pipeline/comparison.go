package pipeline

import (
	"regexp"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
)

// CompareColumns scores the last column of the input against the one before it, with no model.
// openInput returns the batches for the given reader options.
func CompareColumns(o TagOptions, openInput func(corpus.Options) (corpus.BatchSource, error)) (*Evaluation, error) {
	vocabulary, err := o.Vocabulary.load(false)
	if err != nil {
		return nil, err
	}
	next, err := openInput(corpus.Options{Encoding: o.Encoding, Labelled: true, RequireUTF8: o.Style.Format == output.JSON})
	if err != nil {
		return nil, err
	}
	scorer := eval.NewScorer(nil, vocabulary)
	err = corpus.ForEachBatch(next, func(b *corpus.Batch) error {
		if b.TokenCount() > 0 && isPathHeading(b, 0) {
			return b.Errorf(0, "the row is the heading of a path, and has no labels; tag without %s and %s", option.Verbose, option.NBest)
		}
		scorer.AddTagged(b)
		return nil
	})
	if err != nil {
		return nil, err
	}
	scores := scorer.Report()
	if scores.Tokens.Total == 0 {
		return nil, errNoSentences
	}
	if scores.Spans == nil && !haveCommonLabels(scores) {
		return nil, option.Errorf("the last two columns have almost no value in common, so they are not gold and predicted labels; "+
			"to tag the input first, name a model with %s", option.Model)
	}
	return &Evaluation{Scores: scores}, nil
}

// haveCommonLabels reports whether more than 1% of the gold labels occur among the predicted ones.
// A column of words or of parts of speech has at most a few values in common with a column of labels.
func haveCommonLabels(scores *eval.Report) bool {
	var commonCount int64
	for _, label := range scores.Labels {
		if label.Predicted > 0 {
			commonCount += label.Gold
		}
	}
	return 100*commonCount > scores.Tokens.Total
}

var printedProbability = regexp.MustCompile(`^[01]\.\d{6}$`)

// isPathHeading reports whether a row is like "# 0 0.580170", which precedes each path of n-best output.
func isPathHeading(b *corpus.Batch, token int) bool {
	return string(b.Cell(token, 0)) == "#" && printedProbability.Match(b.Label(token))
}
