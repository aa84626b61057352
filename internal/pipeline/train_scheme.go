package pipeline

import (
	"fmt"
	"iter"
	"strings"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/train"
)

// ParseTrainScheme returns the value of TrainOptions.TrainScheme with the given name.
func ParseTrainScheme(name string) (scheme.Kind, error) {
	kind, err := scheme.ParseKind(name)
	if err != nil || kind != scheme.BIOES && kind != scheme.None {
		return scheme.Unknown, fmt.Errorf("unknown training scheme %q: choose bioes or none", strings.ToLower(name))
	}
	return kind, nil
}

// requestsSplitLabels reports whether the model should learn BIOES. Unless the user chose, it follows the initial model,
// whose weights would otherwise have no label in common with it.
func (o *TrainOptions) requestsSplitLabels() bool {
	if o.Trainer.Init != nil && !o.IsSet[option.TrainScheme] {
		return o.Trainer.Init.HasSplitLabels()
	}
	return o.TrainScheme == scheme.BIOES
}

// splitLabels is the train.Options.Relabel that converts to BIOES. It keeps labels that form no spans, that are BIOES
// already, or whose states would exceed model.MaxLabels.
func (t *Training) splitLabels(labels []string, sequences iter.Seq[[]int32]) []string {
	dataScheme := scheme.Learn(labels, func() []uint64 {
		counts := scheme.CountTransitions(len(labels), sequences)
		if t.Options.IsDistributed() {
			t.Options.Trainer.Cluster.AllReduceUint64(counts)
		}
		return counts
	})
	tags := dataScheme.NewTagset(labels)
	if !tags.CanSplit() {
		return labels
	}
	split := tags.NewSplit()
	if len(split.Names) > model.MaxLabels {
		return labels
	}
	split.ConvertPaths(sequences)
	t.metadata.scheme = dataScheme
	t.metadata.trainScheme = scheme.BIOES
	return split.Names
}

// adaptToSpans sets SPARSE's options for labels that form spans: their parts are a position in the span and its type,
// unless the user asked for whole labels with an empty separator.
func (t *Training) adaptToSpans(options *train.Options) (err error) {
	const separator = "\x00" // no label contains it
	header := t.setMetadata(&model.Model{Labels: t.Data.Layout.Labels})
	tags, split := header.NewTagset(), header.NewSplit()
	if !tags.FormsSpans() {
		return nil
	}
	// These were chosen on the development sets of four entity corpora. Those for BIOES lowered the F1 of chunks in BIO.
	options.GoldMargin, options.WeightScale = 4, 0.5
	if t.Options.requestsSplitLabels() {
		options.GoldMargin, options.WeightScale, options.FrequencyExponent = 6, 0.42, -0.1
	}
	if t.Options.IsSet[option.LabelSeparator] {
		return nil
	}
	fields := make([]string, len(header.Labels))
	for state := range int32(len(fields)) {
		if split != nil {
			fields[state] = split.PositionName(state) + separator + tags.TypeName(split.Labels[state])
		} else {
			fields[state] = tags.RoleName(state) + separator + tags.TypeName(state)
		}
	}
	options.LabelParts, err = model.SplitLabels(fields, separator)
	return err
}
