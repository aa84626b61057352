package tag

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/scheme"
	"example.com/crfkit/internal/template"
)

// Options configure decoding. The zero value tags as CRF++ does.
type Options struct {
	// CostFactor multiplies every score, which changes probabilities but not the
	// order of paths. It is positive, or 0 for 1.
	CostFactor  float64
	Constraints Constraints
	// Bias is added, with the model's own, to the score of each named label. Each must pass model.CheckBias.
	Bias map[string]float64
	// Probabilities makes Tag also check that memory suffices for Probability, Marginals and Paths.
	Probabilities bool
}

// A Tagger decodes one batch at a time, and holds the results of the last
// one. It reuses its memory, and is not safe for concurrent use.
type Tagger struct {
	wordTags          *scheme.Tagset // for splitting word/TAG input; nil if it is not split
	costFactor        float64
	maxSentenceTokens int
	constraints       constrainer
	scorer            scorer
	scoringPaths      scoringPaths
	states            stateMap
	biases            []stateBias

	batch         *corpus.Batch
	sentenceCount int     // successfully decoded
	statePath     []int32 // [token]
	path          []int32 // [token] the labels of statePath: that slice itself, or pathBuffer
	pathBuffer    []int32
	encodedCells  corpus.Batch // scratch for model.EncodeCells
	viterbi       lattice.Viterbi

	needsProbabilities bool
	maxPosteriorBytes  int64 // the largest size that has passed the memory check

	posterior           lattice.Posterior
	isPosteriorLoaded   bool      // posterior holds this batch's scores
	posteriorStartToken int       // the first token of the sentence that posterior last ran on, or -1
	bestProbability     float64   // of that sentence's best path
	labelMarginals      []float64 // [token][label] of that sentence, if the labels are split; empty until requested

	nbest           lattice.NBest
	nbestPath       []int32 // the states that nbest returned last
	nbestPathBuffer []int32 // for their labels
}

// maxLatticeCells is the maximum number of 4-byte cells for one sentence.
const maxLatticeCells = 1 << 32

// countCellsPerToken returns how many feature ids and scores a tagger may hold for each token.
func (e *Engine) countCellsPerToken() int {
	cells := len(e.Model.Templates.Unigram) + 2*e.shape.Stride
	if hasBigramMacros(e.Model.Templates) {
		cells += e.shape.MatrixSize()
	}
	return cells
}

// NewTagger returns a workspace for one goroutine.
func (e *Engine) NewTagger(o Options) *Tagger {
	var wordTags *scheme.Tagset
	if e.SplitsTaggedWords() {
		wordTags = e.Tags
	}
	return &Tagger{
		wordTags:          wordTags,
		costFactor:        cmp.Or(o.CostFactor, 1),
		maxSentenceTokens: int(maxLatticeCells / int64(e.countCellsPerToken())),
		constraints:       newConstrainer(e, o.Constraints),
		scorer:            newScorer(e),
		scoringPaths:      scoringPaths{store: e.unigrams, fullFrame: template.NewFrame(e.Model.Templates)},
		states:            e.states,
		biases:            e.listStateBiases(o.Bias),

		needsProbabilities: o.Probabilities,
	}
}

// Tag finds the best labels for a parsed batch, which must not change while its
// results are in use. After an error the tagger holds the sentences before the
// invalid one. A sentence that is too long is removed from b, with all after it.
func (t *Tagger) Tag(b *corpus.Batch) error { return t.TagWith(b, nil) }

// TagWith is Tag with emission scores, as [token][label], added to the model's own.
// A score of -Inf forbids its label.
func (t *Tagger) TagWith(b *corpus.Batch, emissions [][]float32) error {
	t.batch = b
	t.sentenceCount = 0
	t.isPosteriorLoaded = false
	if b.Format() == corpus.Tagged && t.wordTags != nil {
		b.SplitTaggedWords(t.wordTags)
	}
	lengthErr := b.TruncateAtLongSentence(t.maxSentenceTokens, "for this model's labels and templates; split it")
	lengthErr = cmp.Or(checkMemory(b, t.decodingBytes(b)), lengthErr)
	loadErr := cmp.Or(t.loadFrame(t.scorer.model.EncodeCells(b, &t.encodedCells)), lengthErr)
	t.statePath = alloc.Resize(t.statePath, b.TokenCount())
	t.path = t.statePath
	if b.TokenCount() == 0 {
		t.sentenceCount = b.Len()
		return loadErr
	}
	if err := t.scorer.score(b); err != nil {
		return err
	}
	emissions, err := t.states.convertEmissions(b, emissions)
	if err = cmp.Or(err, t.scorer.addEmissions(b, emissions)); err != nil {
		return err
	}
	addBiases(&t.scorer.scores, t.biases)
	validTokenCount, err := t.constraints.apply(&t.scorer.scores, b)
	if reachedTokenCount := t.viterbi.Decode(&t.scorer.scores, t.statePath); reachedTokenCount < validTokenCount {
		validTokenCount = reachedTokenCount
		err = b.Errorf(reachedTokenCount, "no labels satisfy the constraints here")
	}
	t.path = t.states.convertPath(&t.pathBuffer, t.statePath)
	if err == nil {
		err = t.checkPosteriorMemory(b)
	}
	t.sentenceCount = sort.Search(b.Len(), func(i int) bool { return int(b.Sentences[i+1]) > validTokenCount })
	return cmp.Or(err, loadErr)
}

// Len returns the number of sentences that the tagger holds.
func (t *Tagger) Len() int { return t.sentenceCount }

// Result returns the last batch and the best label of each token. isComplete is false if an error left a sentence undecoded.
func (t *Tagger) Result() (b *corpus.Batch, path []int32, isComplete bool) {
	return t.batch, t.path, t.sentenceCount == t.batch.Len()
}

// Sentence returns one sentence of the last batch.
func (t *Tagger) Sentence(i int) Sentence {
	first, end := t.batch.Sentences[i], t.batch.Sentences[i+1]
	return Sentence{Batch: t.batch, Index: i, First: int(first), Path: t.path[first:end], statePath: t.statePath[first:end], tagger: t}
}

// A Sentence is a decoded sentence, valid until its tagger's next batch.
type Sentence struct {
	Batch *corpus.Batch
	Index int     // among the batch's sentences
	First int     // its first token in the batch
	Path  []int32 // the best labels

	statePath []int32
	tagger    *Tagger
}

// Probability returns the probability of the best path.
func (s *Sentence) Probability() float64 {
	t := s.tagger
	if len(s.Path) == 0 {
		return 1
	}
	if !t.isPosteriorLoaded {
		t.posterior.Load(&t.scorer.scores, t.costFactor)
		t.isPosteriorLoaded = true
		t.posteriorStartToken = -1
	}
	if t.posteriorStartToken != s.First {
		t.bestProbability = t.posterior.Run(s.First, s.statePath)
		t.labelMarginals = t.labelMarginals[:0]
		t.posteriorStartToken = s.First
	}
	return t.bestProbability
}

// Marginals returns the probability of each label at the sentence's token i. They
// are valid until a probability of another sentence is computed, but see HasTransientMarginals.
func (s *Sentence) Marginals(i int) []float64 {
	s.Probability()
	t, labelCount := s.tagger, s.tagger.states.labelCount
	if t.states.split == nil {
		return t.posterior.Marginals(i)
	}
	if s.HasTransientMarginals() {
		t.labelMarginals = alloc.Resize(t.labelMarginals, labelCount)
		clear(t.labelMarginals)
		t.states.sumMarginals(t.labelMarginals, t.posterior.Marginals(i))
		return t.labelMarginals
	}
	if len(t.labelMarginals) == 0 {
		t.labelMarginals = alloc.Resize(t.labelMarginals, len(s.Path)*labelCount)
		clear(t.labelMarginals)
		for token := range s.Path {
			t.states.sumMarginals(t.labelMarginals[token*labelCount:], t.posterior.Marginals(token))
		}
	}
	return t.labelMarginals[i*labelCount:][:labelCount]
}

// HasTransientMarginals reports whether the sentence is so long that a token's Marginals are valid only until another token's are read.
func (s *Sentence) HasTransientMarginals() bool {
	return s.tagger.scorer.scores.RunsInSegments(len(s.Path))
}

// Paths yields up to n paths and their probabilities, best first. A path is valid
// until the next one.
func (s *Sentence) Paths(n int) iter.Seq2[[]int32, float64] {
	return func(yield func([]int32, float64) bool) {
		t, bestProbability := s.tagger, s.Probability()
		if n < 1 || !yield(s.Path, bestProbability) || n == 1 || len(s.Path) == 0 {
			return
		}
		t.nbestPath = alloc.Resize(t.nbestPath, len(s.Path))
		t.nbest.Reset(&t.scorer.scores, s.First, s.First+len(s.Path))
		// Viterbi rounds differently, so among near ties its path may not be the first here.
		topScore, _ := t.nbest.Next(t.nbestPath)
		pathCount := 1
		for score, hasPath := topScore, true; hasPath; score, hasPath = t.nbest.Next(t.nbestPath) {
			if slices.Equal(t.nbestPath, s.statePath) {
				continue
			}
			pathCount++
			path := t.states.convertPath(&t.nbestPathBuffer, t.nbestPath)
			if !yield(path, bestProbability*math.Exp(t.costFactor*(score-topScore))) || pathCount == n {
				return
			}
		}
	}
}
