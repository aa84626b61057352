package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
)

// An Attribute is a feature of one token, and its value.
type Attribute struct {
	Name  string
	Value float32
}

// A Sequence is a labelled sentence of attribute lists.
type Sequence struct {
	Items  [][]Attribute // [token]
	Labels []string      // [token]
	Weight float32       // multiplies the sentence's loss; 0 means 1
}

// AddTo appends the sequence to a batch of attribute lists. Labels may be nil.
func (s *Sequence) AddTo(b *corpus.Batch) error {
	for token, item := range s.Items {
		for _, attribute := range item {
			if !(math.Abs(float64(attribute.Value)) <= corpus.MaxValue) {
				return fmt.Errorf("token %d: the value %v of the attribute %q is not finite", token+1, attribute.Value, attribute.Name)
			}
			b.AddAttribute([]byte(attribute.Name), attribute.Value)
		}
		label := ""
		if s.Labels != nil {
			label = s.Labels[token]
		}
		b.EndAttributeRow([]byte(label))
	}
	if s.Weight != 0 {
		b.SetWeight(s.Weight)
	}
	b.EndSentence()
	return nil
}

func (s *Sequence) validate() error {
	if len(s.Labels) != len(s.Items) {
		return fmt.Errorf("%d labels for %d items", len(s.Labels), len(s.Items))
	}
	if !(0 <= s.Weight && s.Weight <= corpus.MaxValue) {
		return errors.New("the weight must be finite and >= 0")
	}
	for token, label := range s.Labels {
		if label == "" || strings.ContainsAny(label, "\t\r\n\x00") {
			return fmt.Errorf("token %d: the label %q is empty or has a control character", token+1, label)
		}
	}
	return nil
}

// hasOnlyZeroValues reports whether there are attributes and all have the value 0, as when literals omit the field.
func hasOnlyZeroValues(sequences []Sequence) (hasAttributes bool) {
	for _, sequence := range sequences {
		for _, item := range sequence.Items {
			if slices.ContainsFunc(item, func(a Attribute) bool { return a.Value != 0 }) {
				return false
			}
			hasAttributes = hasAttributes || len(item) > 0
		}
	}
	return hasAttributes
}

// ReadSequences indexes attribute lists in memory.
func (t *Training) ReadSequences(ctx context.Context, sequences []Sequence) error {
	if hasOnlyZeroValues(sequences) {
		return errors.New("the Value of every Attribute is 0; a feature that is present has the value 1")
	}
	return t.ReadBatches(ctx, func() corpus.BatchSource {
		const batchCellCount = 32 << 10
		index := 0
		return func(b *corpus.Batch) error {
			if index == len(sequences) {
				return io.EOF
			}
			b.ResetAttributes()
			for ; index < len(sequences) && len(b.Cells) < batchCellCount; index++ {
				err := sequences[index].validate()
				if err == nil {
					err = sequences[index].AddTo(b)
				}
				if err != nil {
					return fmt.Errorf("sequence %d: %w", index+1, err)
				}
			}
			return nil
		}
	})
}

// detectForeignInput wraps next, for input that was taken as attribute lists only because the model reads them.
// It refuses the input if the first batch with any token has no attribute of the model.
func detectForeignInput(next corpus.BatchSource, m *model.Model) corpus.BatchSource {
	isChecked := false
	return func(b *corpus.Batch) error {
		if err := next(b); err != nil || isChecked {
			return err
		}
		if b.Parse() != nil || b.TokenCount() == 0 { // Parse returns its error again to the caller
			return nil
		}
		isChecked = true
		row := make([]float32, m.Unigrams.Width())
		for token := range b.TokenCount() {
			for column := range b.Width(token) - 1 {
				if isKnown, err := m.Unigrams.Lookup(b.Cell(token, column), row); isKnown || err != nil {
					return err
				}
			}
		}
		return b.Errorf(0, "the model reads attribute lists, but has none of these rows' attributes; if they are such lists, use %s", option.InputFormat.With(corpus.CRFsuite))
	}
}
