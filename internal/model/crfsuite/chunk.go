package crfsuite

import (
	"encoding/binary"
	"fmt"

	"example.com/crfkit/internal/model/codec"
)

// A chunk is a tagged range of a file.
type chunk struct {
	tag    string
	offset int64  // in the file
	data   []byte // from the tag on; at least chunkHeaderBytes
}

// findChunk checks that a chunk with the tag starts at offset, and lies within file.
func findChunk(file []byte, tag string, offset uint32) (chunk, error) {
	start := int64(offset)
	if start < headerBytes || start+chunkHeaderBytes > int64(len(file)) || string(file[start:][:len(tag)]) != tag {
		return chunk{}, codec.NewCorruptError("expected a %s chunk at offset %d", tag, offset)
	}
	size := getWord(file[start:], 1)
	if size < chunkHeaderBytes || start+size > int64(len(file)) {
		return chunk{}, codec.NewCorruptError("the %s chunk at offset %d declares %d bytes, file size is %d", tag, offset, size, len(file))
	}
	return chunk{tag, start, file[start : start+size]}, nil
}

// getCount returns the number of items that the chunk declares.
func (c chunk) getCount() int64 { return getWord(c.data, 2) }

// getRange returns size bytes at an offset from the start of the chunk.
func (c chunk) getRange(offset, size int64) ([]byte, error) {
	if offset < 0 || offset+size > int64(len(c.data)) {
		return nil, c.newError("%d bytes at offset %d are outside its %d bytes", size, offset, len(c.data))
	}
	return c.data[offset : offset+size], nil
}

func (c chunk) newError(format string, args ...any) error {
	return codec.NewCorruptError("the %s chunk at offset %d: %s", c.tag, c.offset, fmt.Sprintf(format, args...))
}

// getWord returns the uint32 with the given index. An int64 holds sums and small multiples of such values.
func getWord(data []byte, index int) int64 {
	return int64(binary.LittleEndian.Uint32(data[wordBytes*index:]))
}

func putWord(data []byte, index, value int) {
	binary.LittleEndian.PutUint32(data[wordBytes*index:], uint32(value))
}

func appendWords(dst []byte, values ...int) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(value))
	}
	return dst
}

// appendChunk appends a chunk whose third word is count. appendBody receives the file so far and the chunk's offset.
func appendChunk(file []byte, tag string, count int, appendBody func(file []byte, start int) []byte) (_ []byte, offset uint32) {
	start := len(file)
	file = appendBody(appendWords(append(file, tag...), 0, count), start)
	putWord(file[start:], 1, len(file)-start)
	return file, uint32(start)
}
