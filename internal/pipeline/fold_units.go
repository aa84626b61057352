package pipeline

import (
	"fmt"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/tune"
)

// foldUnits are what cross-validation assigns to folds: sentences, or documents if the templates read them.
// A held-out sentence then has the features that tagging would give it.
type foldUnits struct {
	count     int
	documents []int32 // [sentence] its unit; nil if each sentence is one
}

// listFoldUnits returns an error if there are fewer units than folds.
func (t *Training) listFoldUnits() (foldUnits, error) {
	units, noun := foldUnits{count: t.Data.SentenceCount}, "sentences"
	if t.Options.Templates.ReadsDocuments() {
		units, noun = foldUnits{}, "documents"
		if err := t.trainingSet.forEachBatch(units.addDocuments); err != nil {
			return units, err
		}
	}
	if t.Options.FoldCount > units.count {
		return units, fmt.Errorf("%s: %d %s are too few for %d folds", t.trainingSet.name, units.count, noun, t.Options.FoldCount)
	}
	return units, nil
}

// addDocuments numbers the documents of b. Empty sentences are not numbered, as in dataset.Dataset.
func (u *foldUnits) addDocuments(b *corpus.Batch) error {
	for first, end := range b.Documents() {
		for s := first; s < end; s++ {
			if b.Sentences[s] < b.Sentences[s+1] {
				u.documents = append(u.documents, int32(u.count))
			}
		}
		if b.Sentences[first] < b.Sentences[end] {
			u.count++
		}
	}
	return nil
}

func (u *foldUnits) isInFold(sentence int, fold tune.Fold) bool {
	if u.documents != nil {
		return fold.Contains(int(u.documents[sentence]), u.count)
	}
	return fold.Contains(sentence, u.count)
}
