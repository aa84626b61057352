package corpus

import "io"

// A BatchSource fills a batch as Reader.Next does, and returns io.EOF after the last one.
type BatchSource = func(*Batch) error

// ForEachBatch parses each batch of next and calls visit with it, until the first error.
func ForEachBatch(next BatchSource, visit func(*Batch) error) error {
	var b Batch
	for {
		if err := next(&b); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := b.Parse(); err != nil {
			return err
		}
		if err := visit(&b); err != nil {
			return err
		}
	}
}
