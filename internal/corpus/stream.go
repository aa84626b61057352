package corpus

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A stream is the decompressed content of a file.
type stream struct {
	reader        io.Reader
	rules         textRules
	needsDecoding bool // the bytes are still in a stateless encoding
}

const byteOrderMark = "\ufeff"

var utf16ByteOrderMarks = []string{"\xff\xfe", "\xfe\xff"}

// IsUTF16 reports whether start begins with a byte order mark of UTF-16.
func IsUTF16(start []byte) bool {
	return startsWith(bufio.NewReader(bytes.NewReader(start)), utf16ByteOrderMarks...)
}

func openStream(r io.Reader, e Encoding) (stream, error) {
	in, err := decompress(bufio.NewReader(r))
	if err != nil {
		return stream{}, err
	}
	s := stream{reader: in, rules: textRules{requiresUTF8: e.name == utf8Name, isRaw: e.IsRaw()}}
	// BOMOverride blocks for three bytes, which a short first sentence on a
	// pipe may not have, so it is applied only to streams that start with a mark.
	switch {
	case s.rules.isRaw:
	case startsWith(in, utf16ByteOrderMarks...):
		s.reader = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		s.rules.decodedFrom = "utf-16"
	case startsWith(in, byteOrderMark):
		s.reader = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
		s.rules.requiresUTF8 = true
	case e.IsStateless():
		s.needsDecoding = true
		s.rules.decodedFrom = e.name
	case e.NeedsConversion():
		s.reader = transform.NewReader(in, e.codec.NewDecoder())
		s.rules.decodedFrom = e.name
	}
	return s, nil
}

// startsWith reports whether in starts with one of prefixes. It blocks for a
// further byte only while the previous ones match.
func startsWith(in *bufio.Reader, prefixes ...string) bool {
	for _, prefix := range prefixes {
		for n := 1; ; n++ {
			if head, _ := in.Peek(n); string(head) != prefix[:n] {
				break
			}
			if n == len(prefix) {
				return true
			}
		}
	}
	return false
}

// ReadText returns the content of a file that is not a corpus, such as a template or a
// word list, decompressed and decoded as a corpus would be. It refuses more
// than limit bytes of text.
func ReadText(r io.Reader, name string, e Encoding, limit int) ([]byte, error) {
	s, err := openStream(r, e)
	if err != nil {
		return nil, newReadError(name, err)
	}
	text, err := io.ReadAll(io.LimitReader(s.reader, int64(limit)+1))
	if err != nil {
		return nil, newReadError(name, err)
	}
	if s.needsDecoding && len(text) <= limit {
		text, _, _ = transform.Bytes(e.codec.NewDecoder(), text) // decoders do not fail
	}
	if len(text) > limit {
		return nil, fmt.Errorf("%s: larger than the limit of %s", name, humanize.IBytes(uint64(limit)))
	}
	if offset, cause := s.rules.findInvalidByte(text); cause != nil {
		return nil, &Error{File: name, Line: 1 + countLines(text[:offset]), Err: cause}
	}
	if joined := []byte("\n" + byteOrderMark); !s.rules.isRaw && bytes.Contains(text, joined) { // left by concatenating files
		text = bytes.ReplaceAll(text, joined, joined[:1])
	}
	return text, nil
}

func newReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the compressed data is truncated: %w", err)
	} else if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("the zstd window is larger than the limit of %d MiB (--long=29); decompress the file with zstd -d --long=31", maxZstdWindowBytes>>20)
	}
	return fmt.Errorf("%s: %w", name, err)
}

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
