package pipeline

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crfkit/internal/builtin"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/option"
)

// A WordListLoader returns a word list. byCharacter is as for lexicon.Read, and is known only from the data or the model.
type WordListLoader func(byCharacter bool) (*lexicon.List, error)

// load returns nil if l is nil.
func (l WordListLoader) load(byCharacter bool) (*lexicon.List, error) {
	if l == nil {
		return nil, nil
	}
	return l(byCharacter)
}

// A NamedWordList is a word list or a word map that the templates refer to.
type NamedWordList struct {
	Name  string
	Words *lexicon.List
}

// FormatBuiltin returns the text of a built-in template for the given lists. syntax formats the options in its header.
func FormatBuiltin(t builtin.Template, syntax option.Syntax, lists []NamedWordList) ([]byte, error) {
	byName := map[string]*lexicon.List{}
	for _, list := range lists {
		if byName[list.Name] != nil {
			return nil, option.Invalidf("the name %q is given twice", list.Name)
		}
		byName[list.Name] = list.Words
	}
	return t.FormatText(syntax, byName)
}

// SetWordLists attaches the lists to the templates, and checks that the templates have every list that they name.
// A built-in template that uses lists first gets its lines for them.
func (t *Training) SetWordLists(lists []NamedWordList) error {
	if t.Options.builtin.UsesLists() {
		if err := t.Options.parseBuiltin(lists); err != nil {
			return err
		}
	}
	set := t.Options.Templates
	for _, list := range lists {
		if err := set.SetList(list.Name, list.Words); err != nil {
			return err
		}
	}
	if err := set.CheckLists(); err != nil {
		return err
	}
	return set.CheckListEntries()
}

var errLongCell = errors.New("a cell has more than one character")

// MatchesByCharacter reports whether the named word list is matched against single characters: whether every cell that it
// applies to in the training data is one. It calls openData only if the format does not decide that, stops at the first
// longer cell, and leaves errors in the data for Read to report.
func (t *Training) MatchesByCharacter(listName string, openData func() (io.ReadCloser, error)) (bool, error) {
	options, columns := t.Options.Reader, t.Options.Templates.FindListColumns(listName)
	if t.Options.builtin.UsesLists() {
		columns = []int{0}
	}
	if options.Format.HasCharacterTokens() || len(columns) == 0 {
		return options.Format.HasCharacterTokens(), nil
	}
	data, err := openData()
	if err != nil {
		return false, err
	}
	defer data.Close()
	options.MinColumnCount = slices.Max(columns) + 1
	reader, err := corpus.NewReader(data, "", options)
	if err != nil {
		return false, nil
	}
	err = corpus.ForEachBatch(reader.Next, func(b *corpus.Batch) error {
		for token := range b.TokenCount() {
			if slices.ContainsFunc(columns, func(column int) bool { return !corpus.IsCharacter(b.Cell(token, column)) }) {
				return errLongCell
			}
		}
		return nil
	})
	return err == nil, nil
}

// NewWordList returns the list of the given words or phrases, without the blank ones.
func NewWordList(words []string) (*lexicon.List, error) {
	// These are not lines of a file, in which the 66 of "Route 66" could be a count.
	entries := make([][]byte, 0, len(words))
	for i, word := range words {
		switch entry := strings.Join(strings.Fields(word), " "); {
		case !utf8.ValidString(entry):
			return nil, fmt.Errorf("word %d is not valid UTF-8", i+1)
		case len(entry) > lexicon.MaxEntryBytes:
			return nil, fmt.Errorf("word %d is longer than the limit of %d bytes", i+1, lexicon.MaxEntryBytes)
		case entry != "":
			entries = append(entries, []byte(entry))
		}
	}
	return lexicon.New(entries), nil
}

// NewWordMap returns the word map with the given values, which must be non-empty.
func NewWordMap(values map[string]string) (*lexicon.List, error) {
	entries := make([][]byte, 0, len(values))
	for _, word := range slices.Sorted(maps.Keys(values)) {
		entry, err := lexicon.FormatMapEntry([]byte(word), []byte(values[word]))
		if err != nil {
			return nil, err
		}
		if !utf8.Valid(entry) {
			return nil, fmt.Errorf("the word %.40q or its value is not valid UTF-8", word)
		}
		entries = append(entries, entry)
	}
	return lexicon.New(entries), nil
}
