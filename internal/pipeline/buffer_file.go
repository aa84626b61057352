package pipeline

import (
	"fmt"
	"io"

	"example.com/crfkit/internal/dataset"
)

// BufferFile returns the content of a file that must stay in memory during training, and deducts its size from the memory limit.
func (t *Training) BufferFile(r io.Reader, name string) ([]byte, error) {
	limit := &t.Options.Trainer.Memory
	maxBytes := *limit / 2 // io.ReadAll copies its chunks into the result
	content, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > maxBytes {
		return nil, fmt.Errorf("%s: the file must be held in memory, but is larger than half of the %s that training may use; compress it with gzip or zstd",
			name, dataset.FormatBytes(*limit))
	}
	*limit -= int64(len(content))
	return content, nil
}
