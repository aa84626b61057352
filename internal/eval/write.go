package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// maxListedConfusions is the maximum number of confusions in the text report.
const maxListedConfusions = 10

// WriteJSON writes the report as one line of JSON.
func (r *Report) WriteJSON(w io.Writer) error { return json.NewEncoder(w).Encode(r) }

// WriteText writes the report as aligned text.
func (r *Report) WriteText(w io.Writer) error {
	var text bytes.Buffer
	writeRatio := func(name string, v Ratio) {
		fmt.Fprintf(&text, "%-18s %6.2f  (%d of %d)\n", name, v.Percent, v.Count, v.Total)
	}
	writeRatio("Token accuracy", r.Tokens)
	writeRatio("Sentence accuracy", r.Sentences)
	for _, field := range r.Fields {
		writeRatio(strings.ToUpper(field.Name)+" accuracy", field.Ratio)
	}
	if s := r.Spans; s != nil {
		writeRatio("Precision", Ratio{s.Correct, s.Predicted, s.Precision})
		writeRatio("Recall", Ratio{s.Correct, s.Gold, s.Recall})
		fmt.Fprintf(&text, "%-18s %6.2f\n", "F1", s.F1)
	}
	if v := r.Vocabulary; v != nil {
		writeRatio("OOV rate", v.OOVRate)
		writeRatio("OOV recall", v.OOVRecall)
		writeRatio("IV recall", v.IVRecall)
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if r.Spans == nil {
		writeScores(table, "Label", r.Labels)
	} else {
		writeScores(table, "Type", r.Types)
	}
	writeConfusions(table, r.Confusions[:min(len(r.Confusions), maxListedConfusions)])
	table.Flush() // writing to a buffer cannot fail
	_, err := text.WriteTo(w)
	return err
}

func writeScores(table io.Writer, heading string, scores []Score) {
	if len(scores) > 0 {
		fmt.Fprintf(table, "\n%s\tPrecision\tRecall\t    F1\t    Gold\tPredicted\n", heading)
	}
	for _, s := range scores {
		fmt.Fprintf(table, "%s\t%9.2f\t%6.2f\t%6.2f\t%8d\t%9d\n", s.Name, s.Precision, s.Recall, s.F1, s.Gold, s.Predicted)
	}
}

func writeConfusions(table io.Writer, confusions []Confusion) {
	if len(confusions) > 0 {
		fmt.Fprint(table, "\nGold\tTaken for\t  Tokens\n")
	}
	for _, c := range confusions {
		fmt.Fprintf(table, "%s\t%s\t%8d\n", c.Gold, c.Predicted, c.Count)
	}
}
