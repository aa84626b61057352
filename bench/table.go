package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A column formats one table cell from a row and all rows with the same task and job.
type column struct {
	title string
	cell  func(r result, group []result) string
}

var columns = []column{
	{"Job", func(r result, _ []result) string { return r.Job }},
	{"Tool", func(r result, _ []result) string { return r.formatConfiguration() }},
	{"Time", func(r result, _ []result) string { return r.formatTime() }},
	{"Speed-up on CRF++", func(r result, group []result) string { return formatSpeedup(r, group, crfpp) }},
	{"On Wapiti", func(r result, group []result) string { return formatSpeedup(r, group, wapiti) }},
	{"On CRFsuite", func(r result, group []result) string { return formatSpeedup(r, group, crfsuite) }},
	{"On MarMoT", func(r result, group []result) string { return formatSpeedup(r, group, marmot) }},
	{"Tokens a second", func(r result, _ []result) string {
		return blankIfZero(float64(r.Tokens), formatSignificant(float64(r.Tokens)/r.Seconds/1e6)+" M")
	}},
	{"Peak memory", func(r result, _ []result) string { return r.Peak.String() }},
	{"Passes", func(r result, _ []result) string { return blankIfZero(float64(r.Passes), strconv.Itoa(r.Passes)) }},
	{"A late pass", func(r result, _ []result) string { return result{Seconds: r.PassSeconds}.formatTime() }},
	{"Objective", func(r result, _ []result) string { return formatTwoDecimals(r.Objective) }},
	{"Accuracy", func(r result, _ []result) string { return formatTwoDecimals(r.Accuracy) }},
	{"F1", func(r result, _ []result) string { return formatTwoDecimals(r.F1) }},
	{"Model", func(r result, _ []result) string {
		return blankIfZero(float64(r.ModelBytes), formatSignificant(float64(r.ModelBytes)/1e6)+" MB")
	}},
	{"Note", func(r result, _ []result) string { return r.Note }},
}

// formatMarkdown returns one table for each task, omitting empty columns.
func formatMarkdown(rows []result) string {
	var text strings.Builder
	for _, task := range groupBy(rows, byTask) {
		lines := make([]string, 2+len(task))
		for _, c := range columns {
			var cells []string
			for _, group := range groupBy(task, byJob) {
				for _, r := range group {
					cells = append(cells, c.cell(r, group))
				}
			}
			if slices.Max(cells) == "" {
				continue
			}
			for i, cell := range append([]string{c.title, "---"}, cells...) {
				lines[i] += "| " + cell + " "
			}
		}
		fmt.Fprintf(&text, "### %s\n\n%s|\n\n", task[0].Task, strings.Join(lines, "|\n"))
	}
	return text.String()
}

// formatSpeedup returns the peer's time divided by that of the crfkit row r. It is an estimate or a bound if the peer's
// time is.
func formatSpeedup(r result, group []result, peer *tool) string {
	i := slices.IndexFunc(group, func(other result) bool { return other.Tool == peer.name && other.Seconds > 0 })
	if i < 0 || r.Tool != crfkit.name {
		return ""
	}
	return group[i].Kind.formatValue(formatSignificant(group[i].Seconds/r.Seconds) + "×")
}

func (k timingKind) formatValue(value string) string {
	return strings.TrimSpace(string(k) + " " + value)
}

func (r result) formatTime() string {
	switch {
	case r.Seconds == 0:
		return ""
	case r.Seconds < 1e-3:
		return r.Kind.formatValue(formatSignificant(r.Seconds*1e6) + " µs")
	case r.Seconds < 1:
		return r.Kind.formatValue(formatSignificant(r.Seconds*1e3) + " ms")
	}
	return r.Kind.formatValue(formatSignificant(r.Seconds) + " s")
}

func (m memoryUsage) String() string {
	text := fmt.Sprintf("%.0f MiB", math.Ceil(float64(m.Bytes)/(1<<20)))
	if m.AtMost {
		text = "≤ " + text
	}
	return blankIfZero(float64(m.Bytes), text)
}

// formatSignificant formats x with three significant digits and no exponent.
func formatSignificant(x float64) string {
	return strconv.FormatFloat(x, 'f', min(max(2-int(math.Floor(math.Log10(x))), 0), 6), 64)
}

func formatTwoDecimals(x float64) string { return blankIfZero(x, fmt.Sprintf("%.2f", x)) }

// blankIfZero returns text, or "" if value is 0, which means not measured.
func blankIfZero(value float64, text string) string {
	if value == 0 {
		return ""
	}
	return text
}
