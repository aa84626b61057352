package modelio

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// Open opens a model in any format, detected by its content. The path may name a pipe.
// A binary model in a regular file is read on demand, so Close it after use.
func Open(path string) (*model.Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	m, err := openFile(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	m.File = f
	return m, nil
}

func openFile(f *os.File) (*model.Model, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return Load(f.Name(), f)
	}
	return readModel(codec.Source{Name: f.Name(), Reader: f, Size: info.Size(), IsUnmodified: func() bool {
		now, err := f.Stat()
		return err == nil && now.Size() == info.Size() && now.ModTime().Equal(info.ModTime())
	}})
}

// Load reads a model in any format into memory. name is used in errors.
func Load(name string, r io.Reader) (*model.Model, error) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(codec.PrefixBytes)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if _, err := detectCodec(start); err != nil { // before reading a stream that may be infinite
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	data, err := io.ReadAll(buffered)
	if err != nil {
		return nil, err
	}
	return readModel(codec.NewMemorySource(name, data))
}

// Read opens a model in any format. It retains r to read features on demand. name is used in errors.
func Read(name string, r io.ReaderAt, size int64) (*model.Model, error) {
	return readModel(codec.Source{Name: name, Reader: r, Size: size, IsUnmodified: func() bool { return true }})
}

func readModel(src codec.Source) (*model.Model, error) {
	prefix, err := src.ReadAt(nil, 0, min(codec.PrefixBytes, src.Size))
	if err != nil {
		return nil, src.AddLocation(err)
	}
	c, err := detectCodec(prefix)
	if err != nil {
		return nil, src.AddLocation(err)
	}
	return c.Decode(src)
}
