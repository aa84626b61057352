// Package wapiti reads Wapiti's models.
package wapiti

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"sort"
	"strings"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// A Wapiti model is lines of text: "#mdl#type#weights", "#rdr#patterns/columns/maxent" and the patterns,
// "#qrk#n" and the labels, "#qrk#n" and the features, and "index=weight" for each weight that is not zero.
// A feature is assigned the next L indexes if it starts with u, L×L with b, and both, in that order, with *.

const memmType = 1

// Codec is Wapiti's format, which is read-only.
var Codec = &codec.Codec{Format: model.Wapiti, Matches: codec.MatchTextPrefix("#mdl#"), Read: readModel}

func readModel(m *model.Model, src codec.Source) error {
	l, err := codec.NewLineReader(src)
	if err != nil {
		return err
	}
	count, err := readHeader(m, l)
	if err != nil {
		return err
	}
	var keys [2]model.Keys
	var firstIndexes [2][]int64 // the index of each key's first weight
	var total int64
	widths := m.RowWidths()
	err = readQuark(l, func(key []byte) error {
		if len(key) == 0 || !strings.ContainsRune("ub*", rune(key[0])) {
			return l.NewSyntaxError("a feature that starts with u, b or *", key)
		}
		for i, width := range widths {
			if key[0] == "ub"[i] || key[0] == '*' {
				keys[i].Append(key)
				firstIndexes[i] = append(firstIndexes[i], total)
				total += int64(width)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	weights, err := readWeights(l, count, total)
	if err != nil {
		return err
	}
	var tables [2]model.Table
	for i, width := range widths {
		if tables[i], err = weights.buildTable(&keys[i], firstIndexes[i], width); err != nil {
			return err
		}
	}
	m.SetTables(tables)
	return model.CheckWeightCount(m.WeightCount())
}

// readHeader reads everything before the features, and returns the number of stored weights.
func readHeader(m *model.Model, l *codec.LineReader) (int64, error) {
	modelCounts, err := readCounts(l, "#mdl#", "#")
	if err != nil {
		return 0, err
	}
	reader, err := readCounts(l, "#rdr#", "/")
	if err != nil {
		return 0, err
	}
	switch {
	case len(modelCounts) > 1 && modelCounts[0] == memmType:
		return 0, errors.New("this Wapiti model is a MEMM, and only its CRFs can be read")
	case len(reader) > 2 && reader[2] != 0:
		return 0, errors.New("this Wapiti model was trained with --me, and only its CRFs can be read")
	case reader[0] == 0:
		return 0, errors.New("this Wapiti model has no patterns, and only those with patterns can be read")
	}
	var patterns []string
	collect := func(list *[]string) func([]byte) error {
		return func(text []byte) error {
			*list = append(*list, string(text))
			return nil
		}
	}
	if err := readNetstrings(l, reader[0], collect(&patterns)); err != nil {
		return 0, err
	}
	if err := readQuark(l, collect(&m.Labels)); err != nil {
		return 0, err
	}
	return modelCounts[len(modelCounts)-1], m.SetTemplates(patterns, template.Wapiti)
}

// readCounts reads a line of one or more counts after a tag.
func readCounts(l *codec.LineReader, tag, separator string) ([]int64, error) {
	line := l.ReadLine()
	rest, found := bytes.CutPrefix(line, []byte(tag))
	var counts []int64
	for _, field := range bytes.SplitN(rest, []byte(separator), 3) {
		counts = append(counts, codec.ParseCount(field))
	}
	if !found || len(counts) == 0 || slices.Contains(counts, -1) {
		return nil, l.NewSyntaxError(tag+" and its counts", line)
	}
	return counts, nil
}

// readQuark reads a #qrk# header and its strings. A quark is Wapiti's string table.
func readQuark(l *codec.LineReader, visit func(text []byte) error) error {
	counts, err := readCounts(l, "#qrk#", "#")
	if err != nil {
		return err
	}
	return readNetstrings(l, counts[0], visit)
}

// readNetstrings reads count lines of the form "length:text,".
func readNetstrings(l *codec.LineReader, count int64, visit func(text []byte) error) error {
	for range count {
		line := l.ReadLine()
		length, rest, _ := bytes.Cut(line, []byte(":"))
		text, ended := bytes.CutSuffix(rest, []byte(","))
		if !ended || codec.ParseCount(length) != int64(len(text)) {
			return l.NewSyntaxError("length:text,", line)
		}
		if err := visit(text); err != nil {
			return err
		}
	}
	return nil
}

// sparseWeights is sorted by index. Wapiti's models are mostly zeros, so they stay in this form.
type sparseWeights []indexedWeight

type indexedWeight struct {
	index  int64
	weight float32
}

func readWeights(l *codec.LineReader, count, total int64) (sparseWeights, error) {
	weights := make(sparseWeights, 0, min(count, int64(len(l.Rest)/len("0=1\n"))))
	for range count {
		line := l.ReadLine()
		left, right, _ := bytes.Cut(line, []byte("="))
		index := codec.ParseCount(left)
		weight, ok := codec.ParseWeight(right)
		if !ok || index < 0 || index >= total {
			return nil, l.NewSyntaxError("the index of a feature's weight, = and a number", line)
		}
		weights = append(weights, indexedWeight{index, weight})
	}
	if len(l.Rest) == 0 && l.LacksFinalLineEnd { // the last exponent may have lost a digit
		return nil, l.AddLineNumber(codec.ErrMissingLineEnd)
	}
	slices.SortStableFunc(weights, func(a, b indexedWeight) int { return cmp.Compare(a.index, b.index) })
	return weights, l.CheckEnd()
}

// getRange returns the weights of the n indexes that start at first.
func (s sparseWeights) getRange(first int64, n int) sparseWeights {
	s = s[sort.Search(len(s), func(i int) bool { return s[i].index >= first }):]
	end := 0
	for end < len(s) && s[end].index < first+int64(n) {
		end++
	}
	return s[:end]
}

// buildTable returns the table of keys, omitting those that have no weights.
func (s sparseWeights) buildTable(keys *model.Keys, firstIndexes []int64, width int) (model.Table, error) {
	var kept model.Keys
	var keptIndexes []int64
	for i, first := range firstIndexes {
		if len(s.getRange(first, width)) > 0 {
			kept.Append(keys.At(i))
			keptIndexes = append(keptIndexes, first)
		}
	}
	t := model.NewTable(&kept, width, func(i int, dst []float32) {
		clear(dst)
		for _, w := range s.getRange(keptIndexes[i], width) {
			dst[w.index-keptIndexes[i]] = w.weight
		}
	})
	return t, t.CheckDistinct()
}
