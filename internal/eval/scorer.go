// Package eval scores predicted labels against gold ones, by token, by
// sentence and by span. Span scores are those of conlleval.
package eval

import (
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/scheme"
)

// A Scorer accumulates counts one sentence at a time, in memory that does not
// grow with the number of sentences. It is not safe for concurrent use.
type Scorer struct {
	tags       *scheme.Tagset // the model's labels, followed by those that occur only in the data
	vocabulary *lexicon.List
	// spanCounters has one element for a model. Without a model, only the complete
	// label set determines the role position, so it has one for each and Report selects.
	spanCounters []*spanCounter

	tokens, sentences Ratio
	byLabel           []Counts
	confusions        map[[2]int32]int64 // wrong tokens by gold and predicted label
	tokenRecall       vocabularyRecall
	penultimateColumn columnSample

	gold, predicted []int32 // [token] of the last batch
	wordSpans       []scheme.Span

	acceptsPartialLabels bool
	partialTokenCount    int64
	isUnknown            []bool // [token] of the last batch, if acceptsPartialLabels
}

// NewScorer returns a scorer for a model with the labels of tags; gold data may have others.
// If tags is nil, the scheme is guessed from all the labels that were added. If vocabulary
// is not nil, the report includes out-of-vocabulary scores.
func NewScorer(tags *scheme.Tagset, vocabulary *lexicon.List) *Scorer {
	s := &Scorer{vocabulary: vocabulary, confusions: map[[2]int32]int64{}}
	if tags != nil {
		s.spanCounters = []*spanCounter{{tags: tags.Scheme().NewTagset(tags.Names)}}
		s.penultimateColumn.labels = tags
	} else {
		for _, position := range []scheme.RolePosition{scheme.Prefix, scheme.Suffix} {
			s.spanCounters = append(s.spanCounters, &spanCounter{tags: scheme.Scheme{RolePosition: position}.NewTagset(nil)})
		}
	}
	s.tags = s.spanCounters[0].tags
	return s
}

// InternLabel returns the index of a label, and appends it after the model's if it is new.
func (s *Scorer) InternLabel(label []byte) int32 {
	for _, counter := range s.spanCounters[1:] {
		counter.tags.Intern(label)
	}
	return s.tags.Intern(label)
}

// Labels returns the model's labels, followed by those that occur only in the data.
func (s *Scorer) Labels() []string { return s.tags.Names }

// LastBatch returns the labels that were compared for each token of the last batch, as indexes into Labels.
func (s *Scorer) LastBatch() (gold, predicted []int32) { return s.gold, s.predicted }

// Add scores the model's label for each token of b against the last cell of its row.
// Segmented text has no span types, so it is scored on word boundaries alone.
func (s *Scorer) Add(b *corpus.Batch, predicted []int32) {
	s.predicted = append(s.predicted[:0], predicted...)
	if b.Format() == corpus.Segmented && s.tags.Segments() {
		s.gold = s.appendWordLabels(s.gold[:0], b)
		s.removeTypes(s.predicted)
		s.addBatch(b)
		return
	}
	if s.acceptsPartialLabels {
		s.isUnknown = s.isUnknown[:0]
		s.gold = s.appendPartialLabels(s.gold[:0], b)
	} else {
		s.gold = s.appendColumn(s.gold[:0], b, 1)
	}
	s.penultimateColumn.add(b)
	s.addBatch(b)
	for _, span := range b.UnalignedSpans {
		s.spanCounters[0].addMissedSpan(string(b.Bytes(span.Type)))
	}
}

// AddTagged scores a tagger's output, whose rows end in a gold label and a predicted one.
func (s *Scorer) AddTagged(b *corpus.Batch) {
	s.gold = s.appendColumn(s.gold[:0], b, 2)
	s.predicted = s.appendColumn(s.predicted[:0], b, 1)
	s.addBatch(b)
}

func (s *Scorer) appendColumn(dst []int32, b *corpus.Batch, offsetFromEnd int) []int32 {
	for token := range b.TokenCount() {
		dst = append(dst, s.InternLabel(b.Cell(token, b.Width(token)-offsetFromEnd)))
	}
	return dst
}

// appendWordLabels encodes the words of segmented text in the model's scheme, without types.
func (s *Scorer) appendWordLabels(dst []int32, b *corpus.Batch) []int32 {
	untyped := s.tags.InternType("")
	for i := range b.Len() {
		firstToken, tokenCount := int(b.Sentences[i]), int(b.Sentences[i+1]-b.Sentences[i])
		s.wordSpans = s.wordSpans[:0]
		for token := range tokenCount {
			if b.FollowsSpace(firstToken + token) {
				s.wordSpans = append(s.wordSpans, scheme.Span{Start: int32(token), Type: untyped})
			}
			s.wordSpans[len(s.wordSpans)-1].End = int32(token + 1)
		}
		dst = s.tags.AppendPath(dst, s.wordSpans, tokenCount)
	}
	return dst
}

// removeTypes replaces each label of path by its role alone: B-n by B.
func (s *Scorer) removeTypes(path []int32) {
	for token, label := range path {
		if s.tags.TypeName(label) != "" {
			path[token] = s.InternLabel([]byte(s.tags.RoleName(label)))
		}
	}
}

func (s *Scorer) addBatch(b *corpus.Batch) {
	for i := range b.Len() {
		start, end := int(b.Sentences[i]), int(b.Sentences[i+1])
		s.AddSentence(s.selectKnownTokens(start, end))
		if s.vocabulary != nil && end > start && s.partialTokenCount == 0 {
			s.addVocabularyCounts(b, start, end)
		}
	}
}

// AddSentence scores one sentence, given as label indexes. It ignores an empty one.
func (s *Scorer) AddSentence(gold, predicted []int32) {
	if len(gold) == 0 {
		return
	}
	s.byLabel = growCounts(s.byLabel, len(s.tags.Names))
	for i, g := range gold {
		p := predicted[i]
		s.tokens.add(g == p)
		s.byLabel[g].Gold++
		s.byLabel[p].Predicted++
		if g == p {
			s.byLabel[g].Correct++
		} else {
			s.confusions[[2]int32{g, p}]++
		}
	}
	s.sentences.add(slices.Equal(gold, predicted))
	for _, counter := range s.spanCounters {
		counter.addSentence(gold, predicted)
	}
}

func growCounts(counts []Counts, length int) []Counts {
	return append(counts, make([]Counts, length-len(counts))...)
}

// addVocabularyCounts looks up the tokens and gold spans of the last sentence, which is the tokens [start, end) of b.
func (s *Scorer) addVocabularyCounts(b *corpus.Batch, start, end int) {
	tokenText := func(i int) []byte { return b.Cell(start+i, 0) }
	for i := range end - start {
		s.tokenRecall.add(s.vocabulary.Contains(tokenText(i)), s.gold[start+i] == s.predicted[start+i])
	}
	for _, counter := range s.spanCounters {
		counter.forEachGoldSpan(func(span scheme.Span, isCorrect bool) {
			isListed := s.vocabulary.FindLongestMatch(tokenText, int(span.Start), int(span.End)) == int(span.End)
			counter.recall.add(isListed, isCorrect)
		})
	}
}

// vocabularyRecall counts the gold items that were predicted, in and out of the vocabulary.
type vocabularyRecall struct{ inVocabulary, outOfVocabulary Ratio }

func (r *vocabularyRecall) add(isListed, isCorrect bool) {
	if isListed {
		r.inVocabulary.add(isCorrect)
	} else {
		r.outOfVocabulary.add(isCorrect)
	}
}
