package eval

import (
	"fmt"
	"strings"
	"testing"
)

// The expected counts follow from the CoNLL shared tasks' definition of a chunk, which conlleval and seqeval's default
// mode implement: a chunk is correct if its start, end and type match, and a label that cannot continue a chunk starts one.
func TestSpanCountsFollowCoNLLDefinition(t *testing.T) {
	for _, c := range []struct {
		name, gold, predicted string // "|" ends a sentence
		expected              Counts
		expectedF1            string
	}{
		{"early start", "O O B-A I-A O | B-P I-P O", "O B-A I-A I-A O | B-P I-P O", Counts{Gold: 2, Predicted: 2, Correct: 1}, "50.00"},
		{"wrong type", "B-A I-A O B-P", "B-P I-P O B-P", Counts{Gold: 2, Predicted: 2, Correct: 1}, "50.00"},
		{"I after O starts a span", "O B-A I-A", "O I-A I-A", Counts{Gold: 1, Predicted: 1, Correct: 1}, "100.00"},
		{"change of type starts a span", "B-A B-P O", "B-A I-P O", Counts{Gold: 2, Predicted: 2, Correct: 2}, "100.00"},
		{"adjacent spans merged", "B-A B-A O B-P", "B-A I-A O B-P", Counts{Gold: 3, Predicted: 2, Correct: 1}, "40.00"},
		{"span split", "B-A I-A I-A O B-P", "B-A I-A B-A O B-P", Counts{Gold: 2, Predicted: 3, Correct: 1}, "40.00"},
		{"sentence end closes a span", "O B-A | B-A I-A", "O B-A | I-A I-A", Counts{Gold: 2, Predicted: 2, Correct: 2}, "100.00"},
		{"no predictions", "B-A I-A O", "O O O", Counts{Gold: 1}, "0.00"},
		{"no gold spans", "O O O", "B-A I-A O", Counts{Predicted: 1}, "0.00"},
		{"type with a hyphen", "B-A-X I-A-X B-A-Y", "B-A-X I-A-X I-A-Y", Counts{Gold: 2, Predicted: 2, Correct: 2}, "100.00"},
		{"IOB1", "I-A B-A I-A O I-P", "I-A I-A I-A O I-P", Counts{Gold: 3, Predicted: 2, Correct: 1}, "40.00"},
		{"IOE2", "I-A E-A E-A O E-P", "I-A I-A E-A O E-P", Counts{Gold: 3, Predicted: 2, Correct: 1}, "40.00"},
		{"BIOES", "S-A B-A I-A E-A O S-P", "S-A B-A E-A S-A O S-P", Counts{Gold: 3, Predicted: 4, Correct: 2}, "57.14"},
		{"BIOES without an end", "B-A E-A O S-P", "B-A I-A O S-P", Counts{Gold: 2, Predicted: 2, Correct: 2}, "100.00"},
		{"I after E starts a span", "B-A E-A B-A E-A O", "B-A E-A I-A E-A O", Counts{Gold: 2, Predicted: 2, Correct: 2}, "100.00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var rows strings.Builder
			predicted := strings.Fields(c.predicted)
			for i, gold := range strings.Fields(c.gold) {
				if gold != "|" {
					fmt.Fprintf(&rows, "x %s %s", gold, predicted[i])
				}
				rows.WriteByte('\n')
			}
			spans := scoreText(t, rows.String(), nil).Spans
			if spans == nil || spans.Counts != c.expected || fmt.Sprintf("%.2f", spans.F1) != c.expectedF1 {
				t.Errorf("got %+v, expected %+v and F1 %s", spans, c.expected, c.expectedF1)
			}
		})
	}
}
