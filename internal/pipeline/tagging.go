package pipeline

import (
	"errors"
	"fmt"
	"io"
	"math"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/inspect"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/tag"
)

// A Tagging is options resolved against one model. It is safe for concurrent use.
type Tagging struct {
	Engine  *tag.Engine
	Options TagOptions
	Reader  corpus.Options // for its input
	Decoder tag.Options    // for Engine.NewTagger
}

// NewTagging validates o, and checks that it suits the engine's model, which is called modelName in errors.
func NewTagging(engine *tag.Engine, modelName string, o TagOptions) (*Tagging, error) {
	o.applyDefaults(engine)
	if err := o.Validate(); err != nil {
		return nil, err
	}
	reader, err := o.resolveReader(engine, modelName)
	if err != nil {
		return nil, err
	}
	constraints, err := o.resolveConstraints(engine, modelName)
	if err != nil {
		return nil, err
	}
	if err := o.checkBias(engine.Tags, modelName); err != nil {
		return nil, err
	}
	decoder := tag.Options{CostFactor: o.CostFactor, Bias: o.Bias, Constraints: constraints, Probabilities: o.Style.HasProbabilities() || o.Explain || o.Report || o.SelectCount > 0}
	return &Tagging{Engine: engine, Options: o, Reader: reader, Decoder: decoder}, nil
}

// ErrSkippedSentences is wrapped by the error of a Run that wrote all its output, but called Options.OnInputError.
var ErrSkippedSentences = errors.New("invalid sentences were not tagged")

// Run tags the batches of next, and writes their labels, explanations or selection to w.
func (t *Tagging) Run(next corpus.BatchSource, w io.Writer) error {
	o := &t.Options
	stream := &tag.Stream{Engine: t.Engine, Options: t.Decoder, Next: t.guardInput(next), NewPrinter: t.newPrinter, Writer: w}
	selectsJSON := o.SelectCount > 0 && o.InputFormat == corpus.JSONL
	if !o.Style.Format.IsJSON() && !selectsJSON {
		stream.Encoding = o.Encoding
	}
	if o.SelectCount > 0 {
		selected := &selection{count: o.SelectCount, maxConfidence: math.Inf(1)}
		stream.NewPrinter = selected.newPrinter
		if err := stream.Run(); err != nil {
			return err
		}
		return selected.write(w, stream.Encoding)
	}
	skippedCount := 0
	if o.OnInputError != nil {
		stream.OnInputError = func(out *tag.Output, b *corpus.Batch, err error) error {
			if _, isLocated := errors.AsType[*corpus.Error](err); !isLocated { // the model is unreadable
				return err
			}
			skippedCount++
			out.Text = o.Style.Format.AppendError(out.Text, b, o.OnInputError(err))
			return nil
		}
	}
	if err := stream.Run(); err != nil || skippedCount == 0 {
		return err
	}
	return fmt.Errorf("%w: %d", ErrSkippedSentences, skippedCount)
}

func (t *Tagging) guardInput(next corpus.BatchSource) corpus.BatchSource {
	if t.Options.InputFormat == corpus.CRFsuite && !t.Options.IsInputFormatSet {
		return detectForeignInput(next, t.Engine.Model)
	}
	return next
}

func (t *Tagging) newPrinter() tag.Printer {
	if t.Options.Explain {
		return inspect.NewExplanationPrinter(t.Engine.Model, t.Options.Style.Format)
	}
	return output.NewPrinter(t.Engine, t.Options.Style)
}
