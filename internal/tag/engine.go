package tag

import (
	"cmp"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/vec"
	"example.com/crfkit/internal/weights"
)

// An Engine is a model prepared for tagging. It is safe for concurrent use.
type Engine struct {
	Model *model.Model
	Tags  *scheme.Tagset // the output labels under the model's scheme; paths and marginals index its Names

	states            stateMap
	shape             vec.Shape
	threads           int
	unigrams, bigrams *weights.Store
	constantEdges     constantEdges
	allowedPairs      allowedPairCache
}

// NewEngine reads no weights. They are loaded on demand, with threads goroutines (0 is all cores).
func NewEngine(m *model.Model, threads int) *Engine {
	e := &Engine{Model: m, Tags: m.NewTagset(), shape: vec.NewShape(len(m.Labels)), threads: threads}
	e.states = stateMap{split: m.NewSplit(), labelCount: len(e.Tags.Names), stateCount: len(m.Labels)}
	e.unigrams, e.bigrams = weights.NewUnigramStore(m, threads), weights.NewBigramStore(m, threads)
	return e
}

// SplitsTaggedWords reports whether word/TAG input is split into labelled characters. The model must segment
// characters. An imported model does not record its unit.
func (e *Engine) SplitsTaggedWords() bool {
	info := &e.Model.Info
	return e.Tags.Segments() && (info.Characters || info.Imported)
}

// LoadWeights loads every weight now. The engine then never reads the stored model again.
func (e *Engine) LoadWeights() error {
	return cmp.Or(e.unigrams.Load(), e.bigrams.Load())
}

// SetExpectedInputBytes declares the size of the input, so that a large file loads all weights without
// lazy lookups first. It must be called before any tagging.
func (e *Engine) SetExpectedInputBytes(inputBytes int64) {
	const cellBytes = 4 // an estimate, including the separator
	tokenBytes := cellBytes * int64(e.Model.Columns+1)
	e.unigrams.ExpectTokens(inputBytes / tokenBytes)
}
