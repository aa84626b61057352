package tag

import (
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/parallel"
)

// Bytes allocated for each element, including the 25% of spare capacity that alloc.Resize adds.
const (
	bytesPerScore         = 5   // a float32 score or a uint32 feature ID
	frameBytesPerColumn   = 100 // a token's span, hashes and path entries
	posteriorBytesPerNode = 80  // six float64 arrays of forward-backward, and the n-best tables
	segmentedBytesPerNode = 50  // three float64 arrays if a sentence in segments falls back on the log domain, and the n-best tables
	posteriorBytesPerEdge = 25  // exp(score), its transpose, and the score times the cost factor
)

// decodingBytes returns the memory that decoding b newly allocates, apart from transition matrices.
func (t *Tagger) decodingBytes(b *corpus.Batch) int64 {
	if b.TokenCount() <= cap(t.statePath) {
		return 0
	}
	set := t.scorer.model.Templates
	scoreCount := len(set.Unigram) + len(set.Bigram) + 2*t.scorer.scores.Stride
	return int64(b.TokenCount()) * int64(bytesPerScore*scoreCount+frameBytesPerColumn*t.scorer.model.Columns)
}

// posteriorBytes returns the memory that probabilities and n-best paths need for tokenCount tokens
// and the current transition matrices.
func (t *Tagger) posteriorBytes(tokenCount int) int64 {
	if !t.needsProbabilities {
		return 0
	}
	bytesPerNode := int64(posteriorBytesPerNode)
	if t.scorer.scores.RunsInSegments(tokenCount) {
		bytesPerNode = segmentedBytesPerNode
	}
	return int64(tokenCount)*int64(t.scorer.scores.Stride)*bytesPerNode + int64(len(t.scorer.scores.Edge))*posteriorBytesPerEdge
}

// checkPosteriorMemory is checkMemory for the probabilities of the decoded batch b.
func (t *Tagger) checkPosteriorMemory(b *corpus.Batch) error {
	if !t.needsProbabilities {
		return nil
	}
	_, tokenCount := findLongestSentence(b)
	requiredBytes := t.posteriorBytes(tokenCount)
	if requiredBytes <= t.maxPosteriorBytes {
		return nil
	}
	if err := checkMemory(b, requiredBytes); err != nil {
		return err
	}
	t.maxPosteriorBytes = requiredBytes
	return nil
}

// mayExhaustMemory reports whether batches like b could exceed the available memory if all workers tagged one at once.
func (t *Tagger) mayExhaustMemory(e *Engine, b *corpus.Batch) bool {
	requiredBytes := int64(b.TokenCount())*int64(e.countCellsPerToken())*bytesPerScore + t.decodingBytes(b) + t.posteriorBytes(b.TokenCount())
	return requiredBytes >= memory.MinCheckedBytes && requiredBytes*int64(parallel.WorkerCount(e.threads)) > memory.Available()
}

// checkMemory returns an error if requiredBytes are not available. It then removes from b
// the longest sentence, which the error names, and all sentences after it.
func checkMemory(b *corpus.Batch, requiredBytes int64) error {
	err := memory.Check(requiredBytes)
	if err == nil {
		return nil
	}
	firstToken, tokenCount := findLongestSentence(b)
	err = b.Errorf(firstToken, "the lattice for this sentence of %d tokens %v", tokenCount, err)
	b.TruncateAtLongSentence(tokenCount-1, "")
	return err
}

func findLongestSentence(b *corpus.Batch) (firstToken, tokenCount int) {
	for i, end := range b.Sentences[1:] {
		if length := int(end - b.Sentences[i]); length > tokenCount {
			firstToken, tokenCount = int(b.Sentences[i]), length
		}
	}
	return firstToken, tokenCount
}
