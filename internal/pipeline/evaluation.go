package pipeline

import (
	"errors"
	"fmt"
	"io"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/inspect"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/report"
	"example.com/crfkit/internal/tag"
)

// An Evaluation is the result of scoring predicted labels against gold ones.
type Evaluation struct {
	Scores *eval.Report
	Page   *report.Page // nil unless requested; the caller sets its Title and Curve
	Notice error        // why the scores may be meaningless, or nil
}

var errNoSentences = errors.New("the input has no sentences to score")

// Evaluate scores the model against the labels in the batches of next. It needs Options.Evaluate.
func (t *Tagging) Evaluate(next corpus.BatchSource) (*Evaluation, error) {
	vocabulary, err := t.Options.Vocabulary.load(t.Options.hasCharacterTokens(t.Engine))
	if err != nil {
		return nil, err
	}
	scorer := eval.NewScorer(t.Engine.Tags, vocabulary)
	stream := &tag.Stream{Engine: t.Engine, Options: t.Decoder, Next: t.guardInput(next), Writer: io.Discard}
	e, err := evaluateStream(stream, scorer, t.Options.Report)
	if err != nil {
		return nil, err
	}
	o := &t.Options
	if e.Scores.PartialTokens > 0 {
		e.Notice = fmt.Errorf("%d gold labels are _ or A|B, so only the tokens with known labels are scored", e.Scores.PartialTokens)
		return e, nil
	}
	if o.InputFormat == corpus.CoNLLU {
		e.Scores.SetFields(o.LabelColumn)
	}
	if e.Scores.Tokens.Count == 0 {
		e.Notice = errors.New("no prediction equals its gold label; check that the input has labels, and that they are the model's")
		return e, nil
	}
	readsLastColumn := o.InputFormat == corpus.Columns && o.LabelColumn == corpus.LabelColumn{}
	return e, e.checkSelfComparison(readsLastColumn && scorer.HasTwoLabelColumns(t.Engine.Model.Columns))
}

// evaluateStream runs a stream of labelled sentences, which needs no printer, into scorer.
func evaluateStream(stream *tag.Stream, scorer *eval.Scorer, needsReport bool) (*Evaluation, error) {
	if stream.Engine.Tags.FormsSpans() || stream.Engine.Model.Info.PartialLabels {
		scorer.AcceptPartialLabels()
	}
	e := new(Evaluation)
	if needsReport {
		e.Page = &report.Page{Mistakes: new(report.Mistakes), Labels: stream.Engine.Tags.Names}
	}
	scoreBatch := func(out *tag.Output, t *tag.Tagger) error {
		// Waiting for the previous batch serializes access to scorer and the page.
		if err := out.WaitForPreviousBatch(); err != nil {
			return err
		}
		if batch, path, isComplete := t.Result(); isComplete {
			scorer.Add(batch, path)
			e.recordMistakes(t, scorer)
		}
		return nil
	}
	stream.NewPrinter = func() tag.Printer { return scoreBatch }
	err := stream.Run()
	if err != nil {
		return nil, err
	}
	e.Scores = scorer.Report()
	if e.Scores.Tokens.Total == 0 {
		return nil, errNoSentences
	}
	if e.Page != nil {
		e.Page.Scores = e.Scores
		e.Page.Transitions, err = inspect.SumTransitions(stream.Engine.Model)
	}
	return e, err
}

// recordMistakes adds the mistakes of the batch that was scored last to the page, if there is one.
func (e *Evaluation) recordMistakes(t *tag.Tagger, scorer *eval.Scorer) {
	if e.Page == nil {
		return
	}
	gold, predicted := scorer.LastBatch()
	for i := range t.Len() {
		s := t.Sentence(i)
		end := s.First + len(s.Path)
		getConfidence := func(token int) float64 { return s.Marginals(token)[s.Path[token]] }
		e.Page.Mistakes.Add(s.Batch, s.First, scorer.Labels(), gold[s.First:end], predicted[s.First:end], getConfidence)
	}
}

// checkSelfComparison rejects input that is the model's own output for a labelled file. With only
// one of the two signs of that, the input may be valid, so it sets e.Notice and returns nil.
func (e *Evaluation) checkSelfComparison(hasTwoLabelColumns bool) error {
	hint := option.Errorf("to score a tagger's output, use %s without %s", option.Evaluate, option.Model)
	isExactMatch := e.Scores.Tokens.Count == e.Scores.Tokens.Total
	switch {
	case isExactMatch && hasTwoLabelColumns:
		return fmt.Errorf("the rows end in two labels, and the last is always this model's prediction; %w", hint)
	case hasTwoLabelColumns:
		e.Notice = fmt.Errorf("the rows end in two labels, and the last was taken as gold; %w", hint)
	case isExactMatch:
		e.Notice = errors.New("the input's labels equal every prediction; if they are this model's output and not gold, the scores are meaningless")
	}
	return nil
}
