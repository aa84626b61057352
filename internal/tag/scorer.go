package tag

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/weights"
)

// A scorer turns batches into lattices.
type scorer struct {
	model                    *model.Model
	frame                    *template.Frame
	unigrams, bigrams        weights.Finder
	wordCache                *weights.WordCache // if not nil, it replaces unigrams for this batch
	hasRealValues            bool               // some template has real values
	hasTokenDependentBigrams bool               // some bigram template has a macro
	scores                   lattice.Scores

	constantEdges *constantEdges // set if the engine's taggers share their transitions
	classes       lattice.ClassTable
	normalizer    lattice.Normalizer
}

func newScorer(e *Engine) scorer {
	set := e.Model.Templates
	s := scorer{
		model:                    e.Model,
		unigrams:                 e.unigrams.NewFinder(),
		bigrams:                  e.bigrams.NewFinder(),
		hasRealValues:            slices.ContainsFunc(set.Unigram, (*template.Template).HasValue),
		hasTokenDependentBigrams: hasBigramMacros(set),
		scores:                   lattice.Scores{Shape: e.shape},
	}
	if e.sharesEdges() {
		s.constantEdges = &e.constantEdges
	}
	return s
}

func hasBigramMacros(set *template.Set) bool {
	return slices.ContainsFunc(set.Bigram, func(t *template.Template) bool { return !t.IsConstant() })
}

// score fills s.scores for b, which must be loaded in s.frame and have at least one token.
func (s *scorer) score(b *corpus.Batch) error {
	// One tagger builds the shared transitions while the others load the unigram weights.
	if c := s.constantEdges; c != nil && !c.isStarted.Load() && !c.isStarted.Swap(true) {
		s.buildConstantEdges(b)
	}
	if err := s.scoreNodes(b); err != nil {
		return err
	}
	if err := s.scoreEdges(b); err != nil {
		return err
	}
	if s.model.Start != nil {
		s.addStartScores()
	}
	if s.model.Info.Algorithm == model.MEMM {
		s.normalizer.Normalize(&s.scores)
	}
	return nil
}

func (s *scorer) scoreNodes(b *corpus.Batch) error {
	s.scores.Node = alloc.Resize(s.scores.Node, b.TokenCount()*s.scores.Stride)
	if s.wordCache != nil {
		return s.wordCache.SumUnigrams(s.scores.Node, b)
	}
	if err := s.unigrams.Find(s.frame, b, b.TokenCount()); err != nil {
		return err
	}
	s.unigrams.PrefetchFirst()
	if s.hasRealValues {
		s.unigrams.FindValues(s.frame)
	}
	s.unigrams.SumUnigrams(s.scores.Node)
	if s.unigrams.Slots.Values != nil {
		if i := slices.IndexFunc(s.scores.Node, isOutOfRange); i >= 0 {
			return b.Errorf(i/s.scores.Stride, "the real values here are so large that a score overflows")
		}
	}
	return nil
}

// maxAbsScore bounds a node score, so that sums of scores stay finite in float32.
const maxAbsScore = 1e30

// isOutOfRange reports whether |score| >= maxAbsScore or score is NaN.
func isOutOfRange(score float32) bool { return !(-maxAbsScore < score && score < maxAbsScore) }

// sharesEdges reports whether the engine's taggers use its constantEdges.
func (e *Engine) sharesEdges() bool {
	return e.shape.Labels >= lattice.MinSharedLabels && !hasBigramMacros(e.Model.Templates)
}

// constantEdges holds the one transition matrix of a model with many labels, for all taggers. The first to need it builds it.
type constantEdges struct {
	isStarted atomic.Bool
	once      sync.Once
	edges     *lattice.SharedEdges
	bigrams   weights.Finder // has found the features of edges, and is read-only
	err       error
}

func (s *scorer) scoreEdges(b *corpus.Batch) error {
	c := s.constantEdges
	if c == nil {
		return s.sumEdges(b)
	}
	s.buildConstantEdges(b)
	if c.err != nil {
		return c.err
	}
	s.bigrams = c.bigrams
	s.assignEdgeClasses(b)
	s.scores.UseSharedEdges(c.edges)
	return nil
}

// buildConstantEdges returns once s.constantEdges is built or has an error.
func (s *scorer) buildConstantEdges(b *corpus.Batch) {
	c := s.constantEdges
	c.once.Do(func() {
		if c.err = s.sumEdges(b); c.err == nil {
			c.edges, c.bigrams = lattice.NewSharedEdges(s.scores.Shape, s.scores.Edge), s.bigrams
		}
	})
}

// sumEdges sums one matrix for each distinct list of bigram features.
func (s *scorer) sumEdges(b *corpus.Batch) error {
	lookupTokenCount := 1
	if s.hasTokenDependentBigrams {
		lookupTokenCount = b.TokenCount()
	}
	if err := s.bigrams.Find(s.frame, b, lookupTokenCount); err != nil {
		return err
	}
	s.assignEdgeClasses(b)
	slots := s.bigrams.Slots
	slots.IDs = s.classes.Rows[slots.Count:] // the matrix of lattice.Start stays zero
	edgeCount := s.classes.Len() * s.scores.MatrixSize()
	if edgeCount > cap(s.scores.Edge) {
		if err := memory.Check(5 * int64(edgeCount)); err != nil { // float32, plus the 25% that Resize adds
			return b.Errorf(0, "scoring %d transition matrices for the %d tokens from here %v", s.classes.Len(), b.TokenCount(), err)
		}
	}
	s.scores.Edge = alloc.Resize(s.scores.Edge, edgeCount)
	s.scores.Gather(s.scores.Edge[s.scores.MatrixSize():], s.bigrams.Rows.Dense, slots, s.scores.Rows)
	return nil
}

// assignEdgeClasses sets s.scores.Class. Tokens with the same bigram features share a class.
func (s *scorer) assignEdgeClasses(b *corpus.Batch) {
	class := alloc.Resize(s.scores.Class, b.TokenCount())
	s.scores.Class = class
	// lattice.Start has no features, and row 0 is all zeros.
	s.classes.Reset(append(s.classes.Rows[:0], make([]uint32, s.bigrams.Slots.Count)...))
	if !s.hasTokenDependentBigrams {
		shared := s.internClass(0)
		for t := range class {
			class[t] = shared
		}
	}
	for i, end := range b.Sentences[1:] {
		if start := b.Sentences[i]; start < end {
			class[start] = lattice.Start
			for t := start + 1; s.hasTokenDependentBigrams && t < end; t++ {
				class[t] = s.internClass(int(t))
			}
		}
	}
}

// getBigramItem returns a token's item index in the bigram slots. Without macros, all tokens share item 0.
func (s *scorer) getBigramItem(token int) int {
	if s.hasTokenDependentBigrams {
		return token
	}
	return 0
}

// internClass returns the class of an item of the bigram slots, and adds the class if it is new.
func (s *scorer) internClass(item int) uint32 {
	return s.classes.Intern(s.bigrams.Slots.IDs[item*s.bigrams.Slots.Step:][:s.bigrams.Slots.Count])
}

func (s *scorer) addStartScores() {
	for t, class := range s.scores.Class {
		if class == lattice.Start {
			for label, score := range s.model.Start {
				s.scores.Node[t*s.scores.Stride+label] += score
			}
		}
	}
}

func (s *scorer) addEmissions(b *corpus.Batch, emissions [][]float32) error {
	for token, row := range emissions {
		if len(row) != s.scores.Labels {
			return b.Errorf(token, "%d scores for %d labels", len(row), s.scores.Labels)
		}
		node := s.scores.Node[token*s.scores.Stride:]
		for label, score := range row {
			if !(score < maxAbsScore) {
				return b.Errorf(token, "a score of %v is out of range", score)
			}
			node[label] += score
		}
	}
	return nil
}
