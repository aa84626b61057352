package native

import (
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"

	"example.com/crfkit/internal/model/codec"
)

// The primitive types of the native format: numbers, strings, compressed strings and checksums.

// maxDecompressedBytes limits the data of one compressed string.
const maxDecompressedBytes = 1 << 28

// maxCompressionRatio is zstd's maximum: a run of 128 KiB in a block of four bytes.
const maxCompressionRatio = 1 << 15

var (
	// A single shared encoder would rotate through one hash table per core, and a small model would page in all of them.
	compressors = sync.Pool{New: func() any {
		return must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithAllLitEntropyCompression(true), zstd.WithWindowSize(1<<17), zstd.WithEncoderConcurrency(1)))
	}}
	getDecompressor = sync.OnceValue(func() *zstd.Decoder {
		return must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true),
			zstd.WithDecoderMaxMemory(maxDecompressedBytes)))
	})
)

// must is for constructors that fail only on invalid options.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func computeChecksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func appendNumber(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

func appendString[S string | []byte](dst []byte, s S) []byte {
	return append(appendNumber(dst, len(s)), s...)
}

func appendStrings(dst []byte, list []string) []byte {
	dst = appendNumber(dst, len(list))
	for _, s := range list {
		dst = appendString(dst, s)
	}
	return dst
}

// appendCompressed appends the length of data, and a string that is its zstd frame or else data itself.
func appendCompressed(dst, data []byte) []byte {
	const minSavedBytes = 128 // bytes; decoding a frame's entropy tables takes microseconds, regardless of its size
	dst = appendNumber(dst, len(data))
	start := len(dst)
	compressor := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(compressor)
	dst = compressor.EncodeAll(data, append(dst, make([]byte, binary.MaxVarintLen64)...))
	if frame := dst[start+binary.MaxVarintLen64:]; len(frame)+minSavedBytes < len(data) {
		data = frame
	}
	return appendString(dst[:start], data)
}

// appendUncompressed appends a compressed string that stores data as it is.
func appendUncompressed(dst, data []byte) []byte {
	return appendString(appendNumber(dst, len(data)), data)
}

// A wireDecoder consumes primitive values from a byte slice. After a malformed value it returns only zero values.
type wireDecoder struct {
	rest   []byte
	failed bool
}

func (d *wireDecoder) fail() {
	d.rest = nil
	d.failed = true
}

// isComplete reports whether every value was well formed and no bytes remain.
func (d *wireDecoder) isComplete() bool { return !d.failed && len(d.rest) == 0 }

func (d *wireDecoder) readNumber(maxValue int) int {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 || n > uint64(maxValue) {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return int(n)
}

func (d *wireDecoder) readBytes(n int) []byte {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	data := d.rest[:n:n]
	d.rest = d.rest[n:]
	return data
}

func (d *wireDecoder) readUint32() uint32 {
	if b := d.readBytes(4); !d.failed {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (d *wireDecoder) readString() []byte { return d.readBytes(d.readNumber(len(d.rest))) }

func (d *wireDecoder) readStrings(maxCount int) []string {
	list := make([]string, d.readNumber(maxCount))
	for i := range list {
		list[i] = string(d.readString())
	}
	return list
}

// readCompressedFrame returns the length of a compressed string's data, and its stored bytes.
func (d *wireDecoder) readCompressedFrame(maxSize int) (size int, stored []byte) {
	size = d.readNumber(maxSize)
	stored = d.readString()
	if size/maxCompressionRatio > len(stored) {
		d.fail()
	}
	return size, stored
}

// viewCompressed is readCompressed without a copy of data that is stored as it is. Otherwise it updates *buffer.
func (d *wireDecoder) viewCompressed(buffer *[]byte, maxSize int) []byte {
	ahead := *d
	if size, stored := ahead.readCompressedFrame(maxSize); len(stored) == size {
		*d = ahead
		return stored
	}
	*buffer = d.readCompressed(*buffer, maxSize)
	return *buffer
}

// readCompressed returns the data of a compressed string of at most maxSize bytes, in buffer if it fits.
func (d *wireDecoder) readCompressed(buffer []byte, maxSize int) []byte {
	const slack = 32 // lets zstd copy in whole words
	size, stored := d.readCompressedFrame(maxSize)
	if d.failed {
		return buffer[:0]
	}
	if len(stored) == size {
		return append(codec.Resize(buffer, size+slack)[:0], stored...)
	}
	data, err := getDecompressor().DecodeAll(stored, codec.Resize(buffer, size+slack)[:0:size+slack])
	if err != nil || len(data) != size {
		d.fail()
		return buffer[:0]
	}
	return data
}
