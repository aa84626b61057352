// Package builtin contains crflearn's named templates and their default hyperparameters.
package builtin

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/template"
)

// Prefix starts the name of a built-in template.
const Prefix = "builtin:"

// A Template is a template file and its defaults for the training options.
type Template struct {
	Name        string
	Cost        float64 // for every algorithm but SPARSE
	MinFreq     int
	Tags        int         // 0 if the template is not for segmented text
	TrainScheme scheme.Kind // Unknown keeps the data's labels
	// ForCharacters is set if the tokens are expected to be characters.
	ForCharacters bool
	// Sparse, if not nil, makes SPARSE the default algorithm, unless an option needs CRF-L2.
	Sparse *SparseDefaults
	// LabelSeparator, if not empty, also makes SPARSE the default algorithm.
	LabelSeparator string

	source   string
	patterns *listPatterns // nil if the template uses no word list or word map
}

// SparseDefaults are a template's defaults under the algorithm SPARSE.
type SparseDefaults struct {
	Cost      float64
	PassCount int
}

var entityDefaults = SparseDefaults{Cost: 1, PassCount: 10}

var (
	//go:embed cws.template
	cws string
	//go:embed pos.template
	pos string
	//go:embed morph.template
	morph string
	//go:embed ner_base.template
	nerBase string
	//go:embed ner.template
	ner string
	//go:embed ner_document.template
	nerDocument string
	//go:embed ner_char.template
	nerChar string
)

var templates = []Template{
	{Name: Prefix + "cws", Cost: 10, MinFreq: 1, Tags: 6, ForCharacters: true, source: cws},
	{Name: Prefix + "pos", Cost: 20, MinFreq: 1, source: pos},
	{Name: Prefix + "ner", Cost: 4, MinFreq: 1, Sparse: &entityDefaults, TrainScheme: scheme.BIOES, source: nerBase + ner, patterns: &wordPatterns},
	{Name: Prefix + "ner-document", Cost: 4, MinFreq: 1, Sparse: &entityDefaults, TrainScheme: scheme.BIOES, source: nerBase + nerDocument, patterns: &documentPatterns},
	{Name: Prefix + "ner-char", Cost: 8, MinFreq: 1, Sparse: &entityDefaults, TrainScheme: scheme.BIOES, ForCharacters: true, source: nerChar, patterns: &characterPatterns},
	{Name: Prefix + "morph", Cost: 1, MinFreq: 1, LabelSeparator: "|", source: morph},
}

// Find returns the template with a name such as "builtin:cws".
func Find(name string) (Template, error) {
	var names []string
	for _, t := range templates {
		if t.Name == name {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Template{}, fmt.Errorf("unknown template %q: expected one of %s", name, strings.Join(names, ", "))
}

// UsesLists reports whether the template has lines for each word list and word map that it is given.
func (t Template) UsesLists() bool { return t.patterns != nil }

// FormatText returns the template file, with lines for the named word lists and word maps if it uses any. A file carries
// no defaults, so its first line lists, in the given syntax, the options with which a copy trains the same model.
func (t Template) FormatText(syntax option.Syntax, lists map[string]*lexicon.List) ([]byte, error) {
	text := fmt.Appendf(nil, "# %s. Train a copy of this file with:", t.Name)
	settings := []option.Setting{option.Cost.With(t.Cost)}
	if t.Sparse != nil {
		settings = []option.Setting{option.Algorithm.With(model.Sparse), option.Cost.With(t.Sparse.Cost), option.MaxPasses.With(t.Sparse.PassCount)}
	}
	settings = append(settings, option.MinFreq.With(t.MinFreq), option.Tags.With(t.Tags),
		option.TrainScheme.With(t.TrainScheme), option.LabelSeparator.With(t.LabelSeparator))
	for _, setting := range settings {
		if setting.Value != "0" && setting.Value != "" {
			text = fmt.Appendf(text, " %s", syntax(setting))
		}
	}
	text = fmt.Appendf(text, "\n%s", t.source)
	if !t.UsesLists() {
		return text, nil
	}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if err := template.CheckListName(name); err != nil {
			return nil, err
		}
		text = t.patterns.appendLines(text, name, lists[name])
	}
	return text, nil
}
