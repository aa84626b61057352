package main

import (
	"bytes"
	"io"
	"os"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/pipeline"
)

// readLexicons reads the --lexicon and --word-map files and attaches them to the templates.
func (r *trainingRun) readLexicons() error {
	lists, err := r.flags.readLists(func(name string) (bool, error) { return r.training.MatchesByCharacter(name, r.peekData) })
	if err != nil {
		return err
	}
	return r.training.SetWordLists(lists)
}

// readLists reads the --lexicon and --word-map files. matchesByCharacter gives lexicon.Read its parameter for a named list.
func (f *flags) readLists(matchesByCharacter func(name string) (bool, error)) (lists []pipeline.NamedWordList, _ error) {
	encoding := f.options.Reader.Encoding
	for i, list := range slices.Concat(f.lexicons, f.wordMaps) {
		read := lexicon.ReadMap
		if i < len(f.lexicons) {
			byCharacter, err := matchesByCharacter(list.name)
			if err != nil {
				return nil, err
			}
			read = func(r io.Reader, name string, encoding corpus.Encoding) (*lexicon.List, error) {
				return lexicon.Read(r, name, encoding, byCharacter)
			}
		}
		file, name, err := openInput(list.path)
		if err != nil {
			return nil, err
		}
		words, err := read(file, name, encoding)
		file.Close()
		if err != nil {
			return nil, err
		}
		lists = append(lists, pipeline.NamedWordList{Name: list.name, Words: words})
	}
	return lists, nil
}

// peekData opens the training data without consuming it. A pipe cannot be read twice, so it is buffered in r.dataContent.
func (r *trainingRun) peekData() (_ io.ReadCloser, err error) {
	if info, err := os.Stat(r.dataPath); r.dataPath != stdinPath && err == nil && info.Mode().IsRegular() {
		return os.Open(r.dataPath)
	}
	if r.dataContent == nil {
		r.dataName, r.dataContent, err = r.bufferInput(r.dataPath)
	}
	return io.NopCloser(bytes.NewReader(r.dataContent)), err
}
