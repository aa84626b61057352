package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A Source is a stored model. It is read by offset and never memory-mapped, so a file that shrinks causes an error, not SIGBUS.
type Source struct {
	Name         string
	Reader       io.ReaderAt
	Size         int64
	IsUnmodified func() bool // for formats without checksums: whether the file is as it was when opened
}

// ErrTruncated is the error for a file that ends too early.
var ErrTruncated = NewCorruptError("truncated")

// NewCorruptError returns the error for a file that violates its format.
func NewCorruptError(format string, args ...any) error {
	return fmt.Errorf("corrupt model: "+format, args...)
}

// NewMemorySource returns a Source for data that does not change. name is used in errors.
func NewMemorySource(name string, data []byte) Source {
	return Source{Name: name, Reader: bytes.NewReader(data), Size: int64(len(data)), IsUnmodified: func() bool { return true }}
}

// A lineError is an error at a line of a text model.
type lineError struct {
	line int
	err  error
}

func (e lineError) Error() string { return e.err.Error() }
func (e lineError) Unwrap() error { return e.err }

// AddLocation prefixes err with the file name and, for a lineError, the line number.
func (s Source) AddLocation(err error) error {
	if err == nil {
		return nil
	}
	if lineErr, ok := errors.AsType[lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", s.Name, lineErr.line, lineErr.err)
	}
	return fmt.Errorf("%s: %w", s.Name, err)
}

// ReadAt reads size bytes at offset, into buffer if they fit. It never allocates more than the file's size.
func (s Source) ReadAt(buffer []byte, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > s.Size-offset {
		return nil, s.newTruncatedError(offset, size)
	}
	buffer = Resize(buffer, int(size))
	switch readCount, err := s.Reader.ReadAt(buffer, offset); {
	case readCount == len(buffer):
		return buffer, nil
	case err == io.EOF:
		return nil, s.newTruncatedError(offset, size)
	default:
		return nil, err
	}
}

func (s Source) newTruncatedError(offset, size int64) error {
	return fmt.Errorf("%w: expected %d bytes at offset %d, file size was %d", ErrTruncated, size, offset, s.Size)
}

// ReadIfUnmodified is ReadAt for formats without checksums. It fails if the file has changed since it was opened.
func (s Source) ReadIfUnmodified(offset, size int64) ([]byte, error) {
	data, err := s.ReadAt(nil, offset, size)
	if !s.IsUnmodified() {
		return nil, errors.New("the file was overwritten while in use")
	}
	return data, err
}

// Resize returns n elements with unspecified values, reusing s if they fit. Unlike alloc.Resize it adds no alignment or
// spare capacity, which would be a quarter of all that start-up allocates.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
