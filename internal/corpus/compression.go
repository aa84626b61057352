package corpus

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// maxZstdWindowBytes is the window of zstd --long=29.
const maxZstdWindowBytes = 512 << 20

// The magic numbers of the compression formats.
var (
	gzipMagics        = []string{"\x1f\x8b"}
	zstdMagics        = append(listSkippableFrameMagics(), "\x28\xb5\x2f\xfd")
	unsupportedMagics = []string{"\xfd7zXZ\x00", "BZh91AY&SY", "PK\x03\x04"}
)

// listSkippableFrameMagics returns 0x184D2A50 to 0x184D2A5F (RFC 8878, 3.1.2). pzstd starts with such a frame.
func listSkippableFrameMagics() (magics []string) {
	for low := range byte(16) {
		magics = append(magics, string([]byte{0x50 + low, 0x2a, 0x4d, 0x18}))
	}
	return magics
}

// IsCompressed reports whether start is the beginning of a compressed file.
func IsCompressed(start []byte) bool {
	return startsWith(bufio.NewReader(bytes.NewReader(start)), slices.Concat(gzipMagics, zstdMagics, unsupportedMagics)...)
}

func decompress(in *bufio.Reader) (*bufio.Reader, error) {
	switch {
	case startsWith(in, gzipMagics...):
		return bufio.NewReader(&gzipReader{in: in}), nil
	case startsWith(in, zstdMagics...):
		// With a concurrency of 1 the decoder starts no goroutine, so it needs no Close.
		r, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
		return bufio.NewReader(r), err
	case startsWith(in, unsupportedMagics...):
		return nil, errors.New("xz, bzip2 and zip are not supported: decompress the file, or use gzip or zstd")
	}
	return in, nil
}

// A gzipReader reads concatenated gzip members, and skips the zero padding that
// block devices and tar add after a member.
type gzipReader struct {
	in       *bufio.Reader
	member   gzip.Reader
	inMember bool
	err      error // the first error, which every later Read returns too
}

func (r *gzipReader) Read(dst []byte) (n int, _ error) {
	for n == 0 && r.err == nil {
		if !r.inMember {
			r.err = r.openMember()
			continue
		}
		n, r.err = r.member.Read(dst)
		if r.err == io.EOF {
			r.inMember = false
			r.err = nil
		}
	}
	return n, r.err
}

// openMember reads the next member's header. It returns io.EOF if only padding is left.
func (r *gzipReader) openMember() error {
	for startsWith(r.in, "\x00") {
		r.in.Discard(1)
	}
	if _, err := r.in.Peek(1); err != nil {
		return err
	}
	if !startsWith(r.in, gzipMagics...) {
		return errors.New("trailing bytes after the gzip data")
	}
	err := r.member.Reset(r.in)
	r.member.Multistream(false)
	r.inMember = err == nil
	return err
}
