package pipeline

import (
	"fmt"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
)

// OpenModel opens a model for input that is decoded from encoding. Close it after use.
func OpenModel(path string, encoding corpus.Encoding) (*model.Model, error) {
	m, err := modelio.Open(path)
	if err != nil {
		return nil, err
	}
	if err := m.DecodeText(encoding); err != nil {
		m.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
