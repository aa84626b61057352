package crf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"example.com/crfkit/internal/atomicfile"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/template"
)

// A Model is labels, templates and weights, all in memory. It is safe for concurrent use.
type Model struct {
	engine  *tag.Engine
	taggers sync.Pool
}

func newModel(m *model.Model, err error) (*Model, error) {
	if err != nil {
		return nil, option.Translate(err, formatFileOption)
	}
	engine := tag.NewEngine(m, 0)
	if err := engine.LoadWeights(); err != nil {
		return nil, err
	}
	return &Model{engine: engine}, nil
}

// Open reads a model in crfkit's format, in either of CRF++'s, in CRFsuite's, or in Wapiti's.
// The model does not need the file afterwards.
func Open(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return newModel(modelio.Load(path, file))
}

// Load is Open for a reader, such as a file of an embed.FS.
func Load(r io.Reader) (*Model, error) { return newModel(modelio.Load("model", r)) }

// NewChain returns a model with no features, for decoding the scores of a neural
// encoder with [Tagger.Decode]. transitions[i][j] is the score of label j after
// label i. start holds the scores of a sentence's first label, and may be nil.
func NewChain(labels []string, transitions [][]float32, start []float32) (*Model, error) {
	n, weights := len(labels), slices.Concat(transitions...)
	if len(transitions) != n || slices.ContainsFunc(transitions, func(row []float32) bool { return len(row) != n }) {
		return nil, fmt.Errorf("%d labels need %[1]d rows of %[1]d transitions", n)
	}
	if slices.ContainsFunc(weights, func(w float32) bool { return !(math.Abs(float64(w)) <= math.MaxFloat32) }) {
		return nil, errors.New("a transition is not a finite number; to forbid some, use Options.Scheme")
	}
	set, err := template.Parse("chain", []byte("B"))
	if err != nil {
		return nil, err
	}
	var keys model.Keys
	keys.Append([]byte("B"))
	m := &model.Model{
		Labels: slices.Clone(labels), Templates: set, Start: slices.Clone(start), Info: model.Info{Imported: true},
		Unigrams: model.NewTable(new(model.Keys), n, nil),
		Bigrams:  model.NewTable(&keys, n*n, func(_ int, dst []float32) { copy(dst, weights) }),
	}
	// Writing checks the labels and the start scores as it does any model's.
	return newModel(m, modelio.Write(io.Discard, m, model.Native, 1))
}

// Labels returns the labels, in the order of marginals and of emission scores.
func (m *Model) Labels() []string { return slices.Clone(m.engine.Tags.Names) }

// Columns returns how many columns a row needs.
func (m *Model) Columns() int { return m.engine.Model.Columns }

// A Format is a model file format.
type Format int

// The formats that a model can be written in.
const (
	Native    Format = iota // crfkit's own: the smallest, and the only one that holds every model
	CRFPP                   // CRF++'s binary model
	CRFPPText               // CRF++'s text model
	CRFsuite                // CRFsuite's model, for attribute lists
)

var internalFormats = map[Format]model.Format{Native: model.Native, CRFPP: model.CRFPP, CRFPPText: model.CRFPPText, CRFsuite: model.CRFsuite}

// Write writes the model. It fails if the format's own toolkit would tag differently.
func (m *Model) Write(w io.Writer, f Format) error {
	format, known := internalFormats[f]
	if !known {
		return fmt.Errorf("unknown format %d", f)
	}
	return option.Translate(modelio.Write(w, m.engine.Model, format, 0), formatOption)
}

// Save writes the model to a file. If it fails, an existing file is unchanged.
func (m *Model) Save(path string, f Format) error {
	return atomicfile.Write(path, func(w io.Writer) error { return m.Write(w, f) })
}

// Tag returns the best labels for a sentence.
func (m *Model) Tag(rows [][]string) ([]string, error) {
	return m.copyLabels(func(t *Tagger) (*Result, error) { return t.Tag(rows) })
}

// copyLabels calls tag with a pooled tagger, and returns a copy of the best labels.
func (m *Model) copyLabels(tag func(*Tagger) (*Result, error)) ([]string, error) {
	t, err := m.acquireTagger()
	if err != nil {
		return nil, err
	}
	defer m.taggers.Put(t)
	result, err := tag(t)
	if err != nil {
		return nil, err
	}
	return slices.Clone(result.Labels), nil
}

// Segment splits text into words, as [Tagger.Segment] does.
func (m *Model) Segment(text string) ([]string, error) {
	t, err := m.acquireTagger()
	if err != nil {
		return nil, err
	}
	defer m.taggers.Put(t)
	words, err := t.Segment(text)
	return slices.Clone(words), err
}

func (m *Model) acquireTagger() (*Tagger, error) {
	if t, ok := m.taggers.Get().(*Tagger); ok {
		return t, nil
	}
	return m.NewTagger(Options{})
}
