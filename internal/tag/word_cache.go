package tag

import (
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/weights"
)

// scoringPaths are a scorer's two ways to the unigram scores: by each feature, or through a weights.WordCache.
type scoringPaths struct {
	store        *weights.Store
	fullFrame    *template.Frame
	cache        *weights.WordCache // nil until the weights are loaded, and for a model that has none
	isCacheTried bool
}

// loadFrame selects the scorer's path for b, and loads its frame as template.Frame.Load does.
func (t *Tagger) loadFrame(b *corpus.Batch) error {
	p, s := &t.scoringPaths, &t.scorer
	if !p.isCacheTried && p.store.IsLoaded() {
		p.cache, p.isCacheTried = p.store.NewWordCache(s.model), true
	}
	s.frame, s.wordCache = p.fullFrame, nil
	if p.cache.Accepts(b) {
		s.frame, s.wordCache = p.cache.Frame, p.cache
	}
	return s.frame.Load(b)
}

// findAllFeatures fills the unigram slots of the last batch, if the word cache has scored it without them.
func (t *Tagger) findAllFeatures() {
	s := &t.scorer
	if s.wordCache == nil {
		return
	}
	s.frame, s.wordCache = t.scoringPaths.fullFrame, nil
	// Neither call can fail: the cache's frame has accepted the batch, and the weights are loaded.
	_ = s.frame.Load(t.batch)
	_ = s.unigrams.Find(s.frame, t.batch, t.batch.TokenCount())
}
