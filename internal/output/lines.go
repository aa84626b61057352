package output

import (
	"encoding/binary"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/tag"
)

// A linePrinter writes a sentence as words, or as word/TAG pairs.
type linePrinter struct {
	engine           *tag.Engine
	format           Format
	formsTaggedWords bool
	// The text after a word that ends in each label, if tokens are joined into words and if they are not.
	wordSuffixes, tokenSuffixes []string
	// Adjacent labels are in one word if endKeys of the first equals startKeys of the second.
	endKeys, startKeys []int32
}

func newLinePrinter(e *tag.Engine, style Style) *linePrinter {
	labelCount := len(e.Tags.Names)
	p := &linePrinter{engine: e, format: style.Format, wordSuffixes: make([]string, labelCount), tokenSuffixes: make([]string, labelCount)}
	if style.Format == Tagged {
		for label, name := range e.Tags.Names {
			p.wordSuffixes[label] = "/" + e.Tags.TypeName(int32(label))
			p.tokenSuffixes[label] = "/" + name
		}
	}
	p.endKeys, p.startKeys = slices.Repeat([]int32{-1}, labelCount), slices.Repeat([]int32{-2}, labelCount)
	for label := range int32(labelCount) {
		typeIndex := int32(slices.Index(e.Tags.Types, e.Tags.TypeName(label)))
		if e.Tags.CanPrecede(label) {
			p.endKeys[label] = typeIndex
		}
		if e.Tags.CanContinue(label) {
			p.startKeys[label] = typeIndex
		}
	}
	p.formsTaggedWords = e.Tags.FormsTaggedWords()
	return p
}

// joinsTokens reports whether the tokens of each span are written as one word. For word/TAG
// pairs they must be characters. If the model does not record that, the input decides.
func (p *linePrinter) joinsTokens(s *tag.Sentence) bool {
	info, inputFormat := &p.engine.Model.Info, s.Batch.Format()
	switch {
	case p.format == Words:
		return true
	case !p.formsTaggedWords:
		return false
	case info.Characters || inputFormat == corpus.Segmented || s.Batch.HasRawCharacters():
		return true
	case !info.Imported || inputFormat == corpus.Tokens:
		return false
	}
	for i := range s.Path {
		if !corpus.IsCharacter(s.Batch.Cell(s.First+i, 0)) {
			return false
		}
	}
	return true
}

func (p *linePrinter) print(out *tag.Output, s *tag.Sentence) error {
	if p.format == Words && !s.Batch.HasVariantCodes() {
		out.Text = p.appendWords(out.Text, s)
		return nil
	}
	joinsTokens, suffixes := p.joinsTokens(s), p.tokenSuffixes
	if joinsTokens {
		suffixes = p.wordSuffixes
	}
	text, tags := out.Text, p.engine.Tags
	for i, label := range s.Path {
		text = s.Batch.AppendEcho(text, s.Batch.TokenText(s.First+i))
		if i+1 == len(s.Path) {
			text = append(text, suffixes[label]...)
		} else if !joinsTokens || !tags.Joins(label, s.Path[i+1]) {
			text = append(append(text, suffixes[label]...), ' ')
		}
	}
	out.Text = append(text, '\n')
	return nil
}

// appendWords is print for Words. It has no branch on the word boundaries, which would be mispredicted.
func (p *linePrinter) appendWords(text []byte, s *tag.Sentence) []byte {
	const wordBytes = 8
	b, previousKey := s.Batch, int32(0)
	if len(s.Path) > 0 {
		previousKey = p.startKeys[s.Path[0]]
	}
	for i, label := range s.Path {
		token, end := b.TokenText(s.First+i), len(text)
		size := int(token.End - token.Start)
		text = slices.Grow(text, 1+max(size, wordBytes))[:end+1]
		text[end] = ' '
		if previousKey != p.startKeys[label] {
			end++
		}
		previousKey = p.endKeys[label]
		if size <= wordBytes && int(token.Start)+wordBytes <= len(b.Text) {
			binary.LittleEndian.PutUint64(text[end:end+wordBytes], binary.LittleEndian.Uint64(b.Text[token.Start:]))
			text = text[:end+size]
		} else {
			text = append(text[:end], b.Bytes(token)...)
		}
	}
	return append(text, '\n')
}
