package crf

import (
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/pipeline"
)

// A WordList is a user's dictionary. Any number of taggers and trainings may
// share one. The zero value is empty.
type WordList struct{ list *lexicon.List }

// NewWordList returns the list of the given entries: words, or phrases with
// spaces between their words. Blank entries are left out.
func NewWordList(words ...string) (*WordList, error) {
	list, err := pipeline.NewWordList(words)
	if err != nil {
		return nil, err
	}
	return &WordList{list}, nil
}

func (w *WordList) getList() *lexicon.List {
	if w == nil || w.list == nil {
		return lexicon.Load(nil)
	}
	return w.list
}
