package pipeline

import (
	"slices"
	"strings"

	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
)

// detectPartialLabels returns an error if "_" or "A|B" stands among labels that form spans, where it would become a label itself.
func detectPartialLabels(labels []string) error {
	isPartial := func(label string) bool { return label == "_" || strings.Contains(label, "|") }
	others := slices.DeleteFunc(slices.Clone(labels), isPartial)
	tags := scheme.NewTagset(others)
	if !tags.FormsSpans() {
		return nil
	}
	// Some corpora have B-X and I-X, and write "_" for O.
	mayLackOutside := tags.FormsTaggedWords() && tags.Scheme().Kind != scheme.BIOES
	for _, label := range labels {
		first, _, _ := strings.Cut(label, "|")
		if label == "_" && !mayLackOutside || label != first && tags.IsLabelName([]byte(first)) {
			return option.Errorf("%q stands among labels that mark spans; use %s if it means an unknown label or a choice of labels, or else %s",
				label, option.PartialLabels, option.PartialLabels.With(false))
		}
	}
	return nil
}
