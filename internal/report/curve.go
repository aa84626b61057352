package report

import (
	"html/template"
	"math"
	"slices"
	"strconv"

	"github.com/go-analyze/charts"
)

// A Point is the state of training after a pass.
type Point struct {
	Pass      int // consecutive, from 0
	Objective float64
	Score     float64 // on held-out data, in per cent
}

// drawCurves charts the held-out score and the objective.
func drawCurves(curve []Point) ([]template.HTML, error) {
	if len(curve) < 2 {
		return nil, nil
	}
	var scores, objectives []float64
	for _, p := range curve {
		scores = append(scores, p.Score)
		objectives = append(objectives, p.Objective)
	}
	score, err := drawLine("Held-out score", scores, slices.Max(scores))
	if err != nil {
		return nil, err
	}
	objective, err := drawLine("Objective", objectives, slices.Min(objectives))
	return []template.HTML{score, objective}, err
}

// drawLine charts the value after each pass. It counts passes from 1, as the progress bar does.
func drawLine(title string, values []float64, best float64) (template.HTML, error) {
	// The y range omits the first eighth of the passes, whose outlying values would
	// compress the rest. It always includes best.
	rangeValues := append([]float64{best}, values[len(values)/8:]...)
	x := newAxis(0, float64(max(len(values), maxAxisSteps)))
	y := newAxis(slices.Min(rangeValues), slices.Max(rangeValues))

	passes := make([]string, int(x.high)+1)
	plottedValues := make([]float64, len(passes))
	for pass := range passes {
		passes[pass] = strconv.Itoa(pass)
		plottedValues[pass] = charts.GetNullValue()
		if i := pass - 1; i >= 0 && i < len(values) && values[i] >= y.low && values[i] <= y.high {
			plottedValues[pass] = values[i]
		}
	}
	option := charts.NewLineChartOptionWithData([][]float64{plottedValues})
	option.Title.Text = title
	option.Symbol.Shape = charts.SymbolNone
	option.XAxis = charts.XAxisOption{Title: "pass", Labels: passes, BoundaryGap: new(false), LabelCount: x.countTicks()}
	option.YAxis = []charts.YAxisOption{{Min: &y.low, Max: &y.high, LabelCount: y.countTicks(), ValueFormatter: y.formatTick}}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: 520, Height: 300})
	if err := painter.LineChart(option); err != nil {
		return "", err
	}
	svg, err := painter.Bytes()
	return template.HTML(svg), err // safe: it contains only numbers and constant titles
}

// An axis is an axis whose ticks are multiples of step.
type axis struct{ low, high, step float64 }

// maxAxisSteps is the maximum number of steps in a range, before its ends are rounded outwards.
const maxAxisSteps = 5

// newAxis covers a range in steps of 1, 2 or 5 times a power of ten.
func newAxis(low, high float64) axis {
	minStep := max((high-low)/maxAxisSteps, 0.01)
	step := math.Pow(10, math.Floor(math.Log10(minStep)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < minStep {
			step *= factor
		}
	}
	first := math.Floor(low / step)
	last := max(math.Ceil(high/step), first+1)
	// Rounding errors must not put an end of the range outside its axis.
	return axis{min(first*step, low), max(last*step, high), step}
}

func (s axis) countTicks() int { return int(math.Round((s.high-s.low)/s.step)) + 1 }

// formatTick prints tick with the fewest decimals that distinguish adjacent ticks.
func (s axis) formatTick(tick float64) string {
	return strconv.FormatFloat(tick, 'f', max(int(math.Ceil(-math.Log10(s.step))), 0), 64)
}
