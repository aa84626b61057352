package report

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/eval"
	"example.com/crfkit/internal/scheme"
)

// markup closes an attribute and the title, and adds elements, unless it is escaped.
const markup = `"></title><script>document.title='changed'</script><img>`

// renderMarkupPage returns a page with markup in every user-supplied field, and enough labels for a dense heat map.
func renderMarkupPage(t *testing.T) string {
	labels := []string{markup, "O"}
	for i := range 28 {
		labels = append(labels, fmt.Sprint("L", i))
	}
	var batch corpus.Batch
	batch.Reset()
	var gold []int32
	for i := range labels {
		batch.AddRow(markup)
		gold = append(gold, int32(i))
	}
	batch.EndSentence()
	predicted := slices.Clone(gold)
	predicted[0], predicted[1], predicted[2] = 1, 0, 0
	transitions := make([]float32, len(labels)*len(labels))
	transitions[1], transitions[2], transitions[len(labels)+1] = -2, -0.01, 2
	scorer := eval.NewScorer(scheme.NewTagset(labels), nil)
	scorer.AddSentence(gold, predicted)
	page := Page{
		Title: markup, Scores: scorer.Report(), Mistakes: new(Mistakes),
		Curve:  []Point{{0, 9, 50}, {1, 5, 50}},
		Labels: labels, Transitions: transitions,
	}
	page.Mistakes.Add(&batch, 0, labels, gold, predicted, func(int) float64 { return 0.75 })
	var html strings.Builder
	if err := page.Write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestPage(t *testing.T) {
	html := renderMarkupPage(t)
	for _, expected := range []string{"<b>90.00%</b>of 30 tokens", "tagged as <b>O</b>: 1<", "<svg", "tagged as O: 1 of 1", `style="--opacity: 75%" title="O then O: 2.000">2.0<`, "probability 0.7500", "&lt;script&gt;"} {
		if !strings.Contains(html, expected) {
			t.Errorf("the page lacks %q", expected)
		}
	}
	for _, forbidden := range []string{"<script", "ZgotmplZ", "NaN", ">-0.0<"} {
		if strings.Contains(html, forbidden) {
			t.Errorf("the page has %q", forbidden)
		}
	}
}

func TestAxisTicksAreRoundNumbers(t *testing.T) {
	for expected, bounds := range map[string][2]float64{
		"76 77 78 79":                     {76.18, 78.9},
		"83.0 83.5 84.0 84.5":             {83.04, 84.37},
		"50.00 50.01":                     {50, 50},
		"0 1 2 3 4 5":                     {0, 5},
		"0 5 10 15 20 25":                 {0, 21},
		"1200000 1400000 1600000 1800000": {1234567, 1765432},
	} {
		s := newAxis(bounds[0], bounds[1])
		var ticks []string
		for i := range s.countTicks() {
			ticks = append(ticks, s.formatTick(s.low+float64(i)*s.step))
		}
		if actual := strings.Join(ticks, " "); actual != expected {
			t.Errorf("%v has the ticks %s, expected %s", bounds, actual, expected)
		}
	}
}

func TestCurveRangeIncludesEarlyBestScore(t *testing.T) {
	curve := slices.Repeat([]Point{{Objective: 1, Score: 90}}, 16)
	curve[0].Score = 95
	charts, err := drawCurves(curve)
	if err != nil || !strings.Contains(string(charts[0]), ">95<") {
		t.Errorf("no tick at 95 in %s, error %v", charts, err)
	}
}

func TestTransitionOpacityIsRelativeToMean(t *testing.T) {
	scores := &eval.Report{Labels: []eval.Score{{Name: "B", Gold: 1}}}
	actual := newTransitionMap([]string{"A", "B"}, []float32{-9, -5, -5, -1}, scores).Rows
	expected := []heatRow{
		{"B", []heatCell{{"-1.0", "B then B: -1.000", 75, false}, {"-5.0", "B then A: -5.000", 0, false}}},
		{"A", []heatCell{{"-5.0", "A then B: -5.000", 0, false}, {"-9.0", "A then A: -9.000", 75, true}}},
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("rows %v, expected %v", actual, expected)
	}
}

func TestMistakesRetainHighestConfidence(t *testing.T) {
	const length, errorIndex = 100, 50
	var batch corpus.Batch
	batch.Reset()
	for i := range length {
		batch.AddRow(fmt.Sprint(i))
	}
	batch.EndSentence()
	gold, predicted := make([]int32, length), make([]int32, length)
	var m Mistakes
	m.Add(&batch, 0, []string{"A", "B"}, gold, predicted, func(int) float64 { return 1 })
	predicted[2], predicted[errorIndex] = 1, 1
	for n := range 100 {
		m.Add(&batch, 0, []string{"A", "B"}, gold, predicted, func(i int) float64 { return float64(n*37%100*i) / errorIndex / 100 })
	}
	if len(m.MostConfident) != maxMistakes {
		t.Fatalf("kept %d", len(m.MostConfident))
	}
	for rank, actual := range m.MostConfident {
		focus := actual.Tokens[contextTokens]
		if actual.Confidence != float64(99-rank)/100 || focus != (Token{"50", "A", "B", true}) || !actual.IsTruncatedBefore || !actual.IsTruncatedAfter {
			t.Errorf("rank %d: confidence %g at %+v", rank, actual.Confidence, focus)
		}
	}
}
