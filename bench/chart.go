package main

import (
	"io"
	"slices"
	"strings"

	"github.com/go-analyze/charts"
)

const (
	chartJobCount           = 2 // the first jobs of the table are drawn side by side
	panelWidth, panelHeight = 440, 190
)

// drawChart draws wall times as bars: training above, plain tagging below.
func drawChart(w io.Writer, rows []result) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r result) bool {
		return r.Setting != "" || r.Seconds == 0 || r.Task != trainTask && !strings.HasSuffix(r.Task, " MB")
	})
	tasks := groupBy(rows, byTask)
	page := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartJobCount * panelWidth, Height: max(len(tasks), 1) * panelHeight})
	for y, task := range tasks {
		jobs := groupBy(task, byJob)
		for x, group := range jobs[:min(len(jobs), chartJobCount)] {
			box := charts.NewBox(x*panelWidth, y*panelHeight, (x+1)*panelWidth, (y+1)*panelHeight)
			if err := page.Child(charts.PainterBoxOption(box)).BarChart(newChartPanel(group)); err != nil {
				return err
			}
		}
	}
	svg, err := page.Bytes()
	if err == nil {
		_, err = w.Write(svg)
	}
	return err
}

func newChartPanel(group []result) charts.BarChartOption {
	slices.Reverse(group) // bars are drawn from the bottom
	var seconds []float64
	var labels []string
	for _, r := range group {
		seconds, labels = append(seconds, r.Seconds), append(labels, r.Tool)
	}
	option := charts.NewBarChartOptionWithData([][]float64{seconds})
	option.Horizontal = true
	option.Title.Text = group[0].Task + ": " + group[0].Job
	option.CategoryAxis.Labels = labels
	option.BarSize = 0.65
	const labelMarginFactor = 1.5
	option.ValueAxis = []charts.ValueAxisOption{{Show: new(false), SplitLineShow: new(false), Min: new(0.0), Max: new(labelMarginFactor * slices.Max(seconds))}}
	option.SeriesList[0].Label = charts.SeriesLabel{
		Show: new(true),
		LabelFormatter: func(_ int, _ string, value float64) (string, *charts.LabelStyle) {
			return group[slices.Index(seconds, value)].formatTime(), nil
		},
	}
	return option
}
