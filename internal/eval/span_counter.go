package eval

import "example.com/crfkit/internal/scheme"

// A spanCounter counts spans under one interpretation of the labels.
type spanCounter struct {
	tags   *scheme.Tagset
	byType []Counts
	recall vocabularyRecall

	gold, predicted []scheme.Span // of the last sentence
}

func (c *spanCounter) addSentence(gold, predicted []int32) {
	c.byType = growCounts(c.byType, len(c.tags.Types))
	c.gold = c.tags.AppendSpans(c.gold[:0], gold)
	c.predicted = c.tags.AppendSpans(c.predicted[:0], predicted)
	for _, span := range c.predicted {
		c.byType[span.Type].Predicted++
	}
	c.forEachGoldSpan(func(span scheme.Span, isCorrect bool) {
		c.byType[span.Type].Gold++
		if isCorrect {
			c.byType[span.Type].Correct++
		}
	})
}

// addMissedSpan counts a gold span that no labels can mark.
func (c *spanCounter) addMissedSpan(typeName string) {
	typeIndex := c.tags.InternType(typeName)
	c.byType = growCounts(c.byType, len(c.tags.Types))
	c.byType[typeIndex].Gold++
}

// forEachGoldSpan visits each gold span of the last sentence, with whether it was predicted.
func (c *spanCounter) forEachGoldSpan(visit func(span scheme.Span, isCorrect bool)) {
	remaining := c.predicted
	for _, span := range c.gold {
		for len(remaining) > 0 && remaining[0].Start < span.Start {
			remaining = remaining[1:]
		}
		visit(span, len(remaining) > 0 && remaining[0] == span)
	}
}

// selectSpanCounter returns the counter to report, or nil if the labels form no spans.
func (s *Scorer) selectSpanCounter() *spanCounter {
	labelScheme := s.tags.Scheme()
	if len(s.spanCounters) > 1 {
		labelScheme = scheme.Guess(s.tags.Names)
	}
	for _, counter := range s.spanCounters {
		if labelScheme.Kind != scheme.None && counter.tags.Scheme().RolePosition == labelScheme.RolePosition {
			return counter
		}
	}
	return nil
}
