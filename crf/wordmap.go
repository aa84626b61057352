package crf

import (
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/pipeline"
)

// A WordMap gives words their values, such as clusters, for the template function map.
// Any number of trainings may share one. The zero value is empty.
type WordMap struct{ words WordList }

// NewWordMap returns the map with the given values, which must be non-empty.
func NewWordMap(values map[string]string) (*WordMap, error) {
	list, err := pipeline.NewWordMap(values)
	if err != nil {
		return nil, err
	}
	return &WordMap{WordList{list}}, nil
}

func (w *WordMap) getList() *lexicon.List {
	if w == nil {
		w = new(WordMap)
	}
	return w.words.getList()
}
