package tune

import "example.com/crfkit/internal/corpus"

// A Fold is one of Count disjoint parts of a corpus.
type Fold struct{ Index, Count int }

// Contains reports whether a sentence is in the fold. The corpus is split into blocksPerFold*Count contiguous blocks,
// and block i is in fold i % Count. Blocks keep most of a document in one fold, and having many of them
// distributes a sorted file over all folds.
func (f Fold) Contains(sentence, sentenceCount int) bool {
	const blocksPerFold = 10
	blockCount := min(blocksPerFold*f.Count, sentenceCount)
	return int(int64(sentence)*int64(blockCount)/int64(sentenceCount))%f.Count == f.Index
}

// FilterSentences returns a source of the sentences of next that pass filter.
// Empty sentences are dropped and not numbered, as in dataset.Dataset.
func FilterSentences(next corpus.BatchSource, filter func(sentence int) bool) corpus.BatchSource {
	sentenceCount := 0
	return func(b *corpus.Batch) error {
		if err := next(b); err != nil {
			return err
		}
		err := b.Parse()
		isEmpty := make([]bool, b.Len())
		for s := range isEmpty {
			isEmpty[s] = b.Sentences[s] == b.Sentences[s+1]
		}
		b.KeepSentences(func(s int) bool {
			if isEmpty[s] {
				return false
			}
			sentenceCount++
			return filter(sentenceCount - 1)
		})
		return err
	}
}
