package inspect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/scheme"
)

// Write writes the summary as text, or else as JSON. syntax formats the training options in the text.
func (s *Summary) Write(w io.Writer, format output.Format, encoding corpus.Encoding, syntax option.Syntax) error {
	if format == output.JSON {
		return json.NewEncoder(w).Encode(s)
	}
	var text bytes.Buffer
	s.writeProperties(&text, syntax)
	fmt.Fprintf(&text, "\nTemplates\n  %s\n", strings.Join(s.Templates, "\n  "))
	s.writeTransitions(&text)
	for label, features := range s.Strongest {
		fmt.Fprintf(&text, "\nStrongest features for %s\n", s.Labels[label])
		for _, f := range features {
			fmt.Fprintf(&text, "%9.3f  %s\n", f.Weight, f.Key)
		}
	}
	encoded, err := encoding.AppendEncoded(nil, text.Bytes())
	if err == nil {
		_, err = w.Write(encoded)
	}
	return err
}

func (s *Summary) writeProperties(text *bytes.Buffer, syntax option.Syntax) {
	writeProperty := func(name, format string, args ...any) {
		fmt.Fprintf(text, "%-11s%s\n", name, fmt.Sprintf(format, args...))
	}
	writeProperty("Format", "%s", s.Format)
	writeProperty("Labels", "%d: %s", len(s.Labels), strings.Join(s.Labels, " "))
	if s.LabelParts > 0 {
		writeProperty("Parts", "%d", s.LabelParts)
	}
	if s.States != nil {
		writeProperty("States", "%d: %s", len(s.States), strings.Join(s.States, " "))
	}
	if bias := s.Training.OutsideBias; bias != 0 {
		writeProperty("Bias", "%g outside spans", bias)
	}
	writeProperty("Columns", "%d", s.Columns)
	writeProperty("Features", "%d unigram, %d bigram", s.Unigrams, s.Bigrams)
	writeProperty("Weights", "%d", s.Weights)
	info := s.Training
	if info.Imported {
		writeProperty("Training", "by another toolkit, which does not record how")
		return
	}
	writeProperty("Training", "%s", formatSettings(syntax, listTrainingSettings(info)...))
	inputSettings := formatSettings(syntax, option.InputFormat.With(info.InputFormat), option.Encoding.With(info.Encoding))
	if info.LabelColumn != (corpus.LabelColumn{}) {
		inputSettings += " " + syntax(option.LabelColumn.With(info.LabelColumn))
	}
	if info.PartialLabels {
		inputSettings += " " + syntax(option.Setting{ID: option.PartialLabels})
	}
	writeProperty("Data", "%d sentences, %d tokens, %s", info.Sentences, info.Tokens, inputSettings)
	if !info.Algorithm.IsGenerative() {
		writeProperty("Passes", "%d%s", info.Passes, formatNonZero(", to an objective of %.5f", info.Objective))
	}
	if info.Stop != "" {
		writeProperty("Stopped", "%s", info.Stop)
	}
	if kind := info.Scheme.Kind.String(); kind != "" {
		if info.Scheme.RolePosition == scheme.Suffix {
			kind += " with the role as a suffix"
		}
		writeProperty("Scheme", "%s%s", kind, s.formatExceptions())
	}
}

// listTrainingSettings omits the optimiser's settings for a model that is estimated from counts, on which they had no effect.
func listTrainingSettings(info model.Info) []option.Setting {
	algorithm, minFreq := option.Algorithm.With(info.Algorithm), option.MinFreq.With(info.MinFreq)
	if info.Algorithm.IsGenerative() {
		return []option.Setting{algorithm, minFreq}
	}
	settings := []option.Setting{
		algorithm, option.Cost.With(info.Cost), option.L1.With(info.L1), option.Eta.With(info.Eta), minFreq,
		option.MaxPasses.With(info.MaxPasses), option.Shrinking.With(info.Shrinking), option.Seed.With(info.Seed),
		option.MinPairFreq.With(info.MinPairFreq), option.TrainScheme.With(info.TrainScheme), option.LabelSeparator.With(info.LabelSeparator),
	}
	if info.ObservedPairs {
		settings = append(settings, option.Pairs.With("observed"))
	}
	if info.ObservedTransitions {
		settings = append(settings, option.Transitions.With("observed"))
	}
	return settings
}

// formatSettings joins the settings whose value is neither empty nor zero.
func formatSettings(syntax option.Syntax, settings ...option.Setting) string {
	var texts []string
	for _, setting := range settings {
		if setting.Value != "" && setting.Value != "0" {
			texts = append(texts, syntax(setting))
		}
	}
	return strings.Join(texts, " ")
}

// formatExceptions lists the transitions in the training data that violate its scheme. They are often annotation errors.
func (s *Summary) formatExceptions() string {
	const maxListed = 5
	name := func(label int32, edge string) string {
		if label <= scheme.SentenceBoundary || int(label) >= len(s.Labels) {
			return edge
		}
		return s.Labels[label]
	}
	all := s.Training.Scheme.Exceptions
	var descriptions []string
	for _, pair := range all[:min(len(all), maxListed)] {
		descriptions = append(descriptions, name(pair[0], "(start)")+" then "+name(pair[1], "(end)"))
	}
	return formatNonZero(", but the data also had %s", strings.Join(descriptions, ", ")) + formatNonZero(" and %d more", len(all)-len(descriptions))
}

// formatNonZero formats value, or returns "" if it is the zero value.
func formatNonZero[T comparable](format string, value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// writeStrongestTransitions lists the few best successors of each label, where a table of all would have millions of cells.
func (s *Summary) writeStrongestTransitions(text *bytes.Buffer) {
	const listedCount = 3
	text.WriteString("\nStrongest transitions; the JSON output has all\n")
	writeRow := func(name string, weights []float32) {
		weights = slices.Clone(weights)
		for range min(listedCount, len(weights)) {
			next := slices.Index(weights, slices.Max(weights))
			fmt.Fprintf(text, "%9.2f  %s then %s\n", weights[next], name, s.Labels[next])
			weights[next] = -math.MaxFloat32
		}
	}
	writeRow("(start)", s.Start)
	for previous, weights := range s.Transitions {
		writeRow(s.Labels[previous], weights)
	}
}

func (s *Summary) writeTransitions(text *bytes.Buffer) {
	if s.Transitions == nil && s.Start == nil {
		return
	}
	const maxTableLabels = 256
	if len(s.Labels) > maxTableLabels {
		s.writeStrongestTransitions(text)
		return
	}
	// Each table has as many columns as fit in about lineWidth characters.
	const lineWidth, minCellWidth, padding = 100, len("-10.00"), 2
	cellWidth := minCellWidth
	for _, label := range s.Labels {
		cellWidth = max(cellWidth, utf8.RuneCountInString(label))
	}
	columns := max(lineWidth/(cellWidth+padding)-1, 1)
	text.WriteString("\nTransitions, from row to column")
	for from := 0; from < len(s.Labels); from += columns {
		to := min(from+columns, len(s.Labels))
		table := tabwriter.NewWriter(text, 0, 0, padding, ' ', tabwriter.AlignRight)
		row := func(name string, weights []float32) {
			fmt.Fprint(table, name, "\t")
			for _, weight := range weights[from:to] {
				fmt.Fprintf(table, "%.2f\t", weight)
			}
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "\n\t%s\t\n", strings.Join(s.Labels[from:to], "\t"))
		if s.Start != nil {
			row("(start)", s.Start)
		}
		for previous, weights := range s.Transitions {
			row(s.Labels[previous], weights)
		}
		table.Flush() // writing to a buffer cannot fail
	}
}
