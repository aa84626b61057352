package template

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/option"
)

// A wordList is the name of a word list or a word map that templates use. words is nil until SetList is called.
type wordList struct {
	name   string
	kind   listKind
	words  *lexicon.List
	line   Line // of the first use
	offset int
}

// A listKind describes word lists or word maps, for messages.
type listKind struct {
	noun, function string
	option         option.ID
}

var (
	wordListKind = listKind{"word list", "place", option.Lexicon}
	wordMapKind  = listKind{"word map", "map", option.WordMap}
)

// parseListName parses the name of a word list or a word map.
func (p *parser) parseListName(kind listKind) *wordList {
	name, start := p.scanWord()
	if name == "" {
		p.failAt(start, "expected the name of a %s", kind.noun)
	}
	list := p.set.findList(name)
	if list == nil {
		list = &wordList{name: name, kind: kind, line: p.Line, offset: start}
		p.set.lists = append(p.set.lists, list)
	} else if list.kind != kind {
		p.failAt(start, "expected a %s, but line %d uses %q as a %s", kind.noun, list.line.Number, name, list.kind.noun)
	}
	return list
}

// CheckListName returns an error unless templates can refer to a word list or a word map by this name.
func CheckListName(name string) error {
	if name == "" || strings.ContainsAny(name, wordDelimiters) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the name %q must be non-empty and contain no blank and none of %s", name, strings.TrimSpace(wordDelimiters))
	}
	return nil
}

func (s *Set) findList(name string) *wordList {
	if i := slices.IndexFunc(s.lists, func(l *wordList) bool { return l.name == name }); i >= 0 {
		return s.lists[i]
	}
	return nil
}

// SetList attaches a word list or a word map to its name. Call it before the set is expanded.
func (s *Set) SetList(name string, words *lexicon.List) error {
	kind := wordListKind
	if words.IsMap() {
		kind = wordMapKind
	}
	switch list := s.findList(name); {
	case list == nil:
		return fmt.Errorf("no template uses the %s %q, as U:%%x[0,0|%s %s] would", kind.noun, name, kind.function, name)
	case list.words != nil:
		return fmt.Errorf("the %s %q is given twice", kind.noun, name)
	case list.kind != kind && len(words.Bytes()) > 0:
		return list.line.errorAt(list.offset, "%q is used as a %s: give it with %s, not %s", name, list.kind.noun, list.kind.option, kind.option)
	default:
		list.words = words
		return nil
	}
}

// CheckLists returns an error at the first use of a word list that has not been attached.
func (s *Set) CheckLists() error {
	for _, list := range s.lists {
		if list.words == nil {
			return list.line.errorAt(list.offset, "there is no %s %q: give it with %s", list.kind.noun, list.name, list.kind.option.With(list.name+"=FILE"))
		}
	}
	return nil
}

// Lists yields the attached word lists and word maps with their names, in order of first use.
func (s *Set) Lists() iter.Seq2[string, *lexicon.List] {
	return func(yield func(string, *lexicon.List) bool) {
		for _, list := range s.lists {
			if list.words != nil && !yield(list.name, list.words) {
				return
			}
		}
	}
}

func (s *Set) hasEqualLists(other *Set) bool {
	for name, words := range s.Lists() {
		if list := other.findList(name); list == nil || list.words == nil || !bytes.Equal(words.Bytes(), list.words.Bytes()) {
			return false
		}
	}
	return true
}

// A listUse is a macro that matches a word list against the tokens of an input view.
type listUse struct {
	list     *wordList
	input    *view
	template *Template
	offset   int // of the macro in its line
}

func (s *Set) findListUses() []listUse {
	var uses []listUse
	for _, t := range s.listTemplates() {
		for _, m := range t.macros {
			v := s.views[m.view]
			if v.hasSelector {
				v = s.views[v.input]
			}
			if v.marker != nil && v.marker.list != nil {
				uses = append(uses, listUse{v.marker.list, s.views[v.input], t, m.offset})
			}
		}
	}
	return uses
}

// FindListColumns returns the sorted, distinct columns that the named word list is matched against.
func (s *Set) FindListColumns(name string) []int {
	var columns []int
	for _, use := range s.findListUses() {
		if use.list.name == name {
			columns = append(columns, use.input.column)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// CheckListEntries returns an error at the first macro whose functions cannot produce any entry of its word list,
// as lower cannot produce "Oslo". It is for training: a stored model stays valid.
func (s *Set) CheckListEntries() error {
	for _, use := range s.findListUses() {
		if use.list.words != nil && !canProduceEntry(use.input.functions, use.list.words) {
			firstEntry, _, _ := bytes.Cut(use.list.words.Bytes(), []byte{'\n'})
			return use.template.Line.errorAt(use.offset,
				"no entry of the word list %q, such as %.40q, can match: entries are compared with the output of the macro's functions, so convert them in the same way",
				use.list.name, firstEntry)
		}
	}
	return nil
}

// canProduceEntry reports whether some entry has only characters that can occur in the output of functions.
// It returns true for an empty list, which has nothing to convert.
func canProduceEntry(functions []function, words *lexicon.List) bool {
	isImpossible := func(r rune) bool { return r != ' ' && r != '\n' && !canProduceRune(functions, r) }
	for entry := range bytes.Lines(words.Bytes()) {
		if !bytes.ContainsFunc(entry, isImpossible) {
			return true
		}
	}
	return len(words.Bytes()) == 0
}

// canProduceRune returns false only if r never occurs in the output of functions.
func canProduceRune(functions []function, r rune) bool {
	for _, f := range slices.Backward(functions) {
		switch name, _, _ := strings.Cut(f.canonicalKey, " "); {
		case name == "lower" && unicode.ToLower(r) != r, name == "width" && foldWidth(r) != r, name == "digits" && foldDigit(r) != r:
			return false
		case name == "map":
			return true
		case name == "shape":
			return r == 'd' || getShape(r) == r
		case name == "class":
			return strings.ContainsRune("DNTLPCHKO", r)
		case name == "length":
			return unicode.IsDigit(r)
		case name == "test":
			return strings.ContainsRune("truefalse", r)
		}
	}
	return true
}
