package main

import (
	"fmt"
	"os"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/template"
)

// stdinPath is the path that means standard input.
const stdinPath = "-"

// maxTemplateBytes is far above the size of real templates, and below that of most corpora.
const maxTemplateBytes = 1 << 20

// openInput returns an input, and its name for messages.
func openInput(path string) (*os.File, string, error) {
	if path == stdinPath {
		return os.Stdin, "stdin", nil
	}
	file, err := os.Open(path)
	return file, path, err
}

// bufferInput returns the name and the content of an input, which counts against the memory limit.
func (r *trainingRun) bufferInput(path string) (name string, content []byte, err error) {
	file, name, err := openInput(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	content, err = r.training.BufferFile(file, name)
	return name, content, err
}

func readTemplates(path string, encoding corpus.Encoding) (*template.Set, error) {
	file, name, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := corpus.ReadText(file, name, encoding, maxTemplateBytes)
	if err != nil {
		return nil, err
	}
	return template.Parse(name, text)
}

// detectSwappedArguments returns a more specific error than err if the file at data parses as a template.
func detectSwappedArguments(err error, data string, encoding corpus.Encoding) error {
	if info, statErr := os.Stat(data); statErr != nil || !info.Mode().IsRegular() {
		return err
	}
	if set, parseErr := readTemplates(data, encoding); parseErr != nil || set.Columns() == 0 {
		return err
	}
	return fmt.Errorf("%s is a template, not training data: the template comes first, as in crflearn TEMPLATE TRAIN MODEL", data)
}
