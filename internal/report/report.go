// Package report writes an evaluation as one self-contained HTML page, with no
// scripts. All of the user's text goes through html/template, and so stays text.
package report

import (
	_ "embed"
	"html/template"
	"io"

	"example.com/crfkit/internal/eval"
)

// A Page is what a report shows. Only Title and Scores are required.
type Page struct {
	Title    string
	Scores   *eval.Report
	Mistakes *Mistakes
	Curve    []Point

	Labels      []string
	Transitions []float32 // [previous*L+current], for Labels
}

// maxListedConfusions is the number of confusions listed with their counts, which a dense map does not show.
const maxListedConfusions = 10

//go:embed page.html
var pageTemplate string

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	// Parsing at package initialization would slow every run of the tagger.
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	curves, err := drawCurves(p.Curve)
	if err != nil {
		return err
	}
	confusions := p.Scores.Confusions
	return page.Execute(w, struct {
		*Page
		Curves                      []template.HTML
		ConfusionMap, TransitionMap *heatMap
		TopConfusions               []eval.Confusion
	}{p, curves, newConfusionMap(p.Scores), newTransitionMap(p.Labels, p.Transitions, p.Scores), confusions[:min(len(confusions), maxListedConfusions)]})
}
