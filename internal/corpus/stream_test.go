package corpus

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func mustParseEncoding(name string) Encoding {
	e, err := ParseEncoding(name)
	if err != nil {
		panic(err)
	}
	return e
}

func newEncodingOptions(name string) Options { return Options{Encoding: mustParseEncoding(name)} }

func compressGzip(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	io.WriteString(w, text)
	w.Close()
	return out.String()
}

func compressZstd(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

func TestDecoding(t *testing.T) {
	const gbk, skippable = "\xd6\xd0 S\n", "\x50\x2a\x4d\x18\x01\x00\x00\x00x"
	whole := compressGzip("a\n\nb\n")
	runReadCases(t, []readCase{
		{"UTF-8 mark", "\ufeff中 S\n", Options{}, "中,S|", ""},
		{"mark alone", "\ufeff", Options{}, "", ""},
		{"mark overrides the option", "\ufeff中 S\n", newEncodingOptions("gbk"), "中,S|", ""},
		{"mark and bad UTF-8", "\ufeff" + gbk, newEncodingOptions("gbk"), "", "in:1: the line is not valid UTF-8"},
		{"UTF-16LE", "\xff\xfe\x2d\x4e\r\x00\n\x00", Options{}, "中|", ""},
		{"UTF-16BE", "\xfe\xff\x4e\x2d\x00\n", Options{}, "中|", ""},
		{"UTF-16 truncated", "\xff\xfea\x00\n\x00b", Options{}, "", "in:2: the line has a code that the utf-16 decoder"},
		{"UTF-16 with no mark", "a\x00\n\x00", Options{}, "", "in:1: NUL byte"},
		{"UTF-16 by name", "a\x00\n\x00", newEncodingOptions("utf-16le"), "a|", ""},
		{"GBK", gbk, newEncodingOptions("GB2312"), "中,S|", ""},
		{"bad GBK", gbk + "\n\x81 S\n", newEncodingOptions("gbk"), "中,S|", "in:3: the line has a code that the gbk decoder"},
		{"UTF-8 required", "a\n\n" + gbk, Options{RequireUTF8: true}, "a|", "in:3: the line is not valid UTF-8; name its encoding with encoding"},
		{"UTF-8 by name", "\ufffd\n\n" + gbk, newEncodingOptions("utf8"), "\ufffd|", "in:3: the line is not valid UTF-8"},
		{"raw", "\ufeff" + gbk, Options{RequireUTF8: true, Encoding: mustParseEncoding("raw")}, "\ufeff\xd6\xd0,S|", ""},
		{"gzip", compressGzip(gbk) + compressGzip("\na\n"), newEncodingOptions("gbk"), "中,S|a|", ""},
		{"gzip truncated", whole[:len(whole)-4], Options{}, "a|", "in: the compressed data is truncated"},
		{"zstd", compressZstd("\ufeffa\n"), Options{}, "a|", ""},
		{"zstd after a skippable frame", skippable + compressZstd("a\n"), Options{}, "a|", ""},
		{"starts like zstd", "(\n", Options{}, "(|", ""},
	})
}

func TestEncodeAndDecode(t *testing.T) {
	gbk := mustParseEncoding("gbk")
	if actual, err := gbk.AppendEncoded([]byte("a"), []byte("中")); string(actual) != "a\xd6\xd0" || err != nil {
		t.Errorf("encoded %q, %v", actual, err)
	}
	if actual, err := gbk.AppendDecoded([]byte("a"), []byte("\xd6\xd0")); string(actual) != "a中" || err != nil {
		t.Errorf("decoded %q, %v", actual, err)
	}
	if _, err := gbk.AppendEncoded(nil, []byte("中한")); err == nil || !strings.Contains(err.Error(), "한") {
		t.Errorf("encoding Korean: %v", err)
	}
	if _, err := gbk.AppendDecoded(nil, []byte("\xd6")); err == nil {
		t.Error("decoded half a character")
	}
	for _, name := range []string{"klingon", "iso-2022-kr"} {
		if _, err := ParseEncoding(name); err == nil {
			t.Errorf("accepted %s", name)
		}
	}
}

func TestReadText(t *testing.T) {
	for text, expected := range map[string]string{
		compressGzip("\ufeffab\r\n"): "ab\r\n",
		"a\n\ufeffb":                 "a\nb",
		"a\nb\rc":                    "in:2: carriage return",
		strings.Repeat("a", 1025):    "in: larger than the limit of 1.0 KiB",
	} {
		actual, err := ReadText(strings.NewReader(text), "in", Encoding{}, 1024)
		if err != nil {
			actual = []byte(err.Error())
		}
		if !strings.HasPrefix(string(actual), expected) {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

// A nonblockingPipe fails the test if it is read while it is empty, where a real pipe would block.
type nonblockingPipe struct {
	*testing.T
	pending bytes.Buffer
}

func (p *nonblockingPipe) Read(dst []byte) (int, error) {
	if p.pending.Len() == 0 {
		p.Fatal("the reader would block")
	}
	return p.pending.Read(dst)
}

func TestNextDoesNotBlockWithCompleteSentence(t *testing.T) {
	text := Options{Format: Text}
	for _, c := range []struct {
		options Options
		writes  []string
	}{
		{Options{}, []string{"a\n\n", "\tb\r\n\r\n"}},
		{Options{}, []string{"\xff\xfea\x00\n\x00\n\x00", "b\x00\n\x00\n\x00"}},
		{text, []string{"\n", "a\n"}},
		{text, []string{"(\n", "P\n"}},
		{text, []string{"\ufeff\n", "，\n"}},
		{Options{Format: Text, Encoding: mustParseEncoding("gbk")}, []string{"a\n", "\xd6\xd0\n"}},
	} {
		p := &nonblockingPipe{T: t}
		reader, _ := NewReader(p, "in", c.options)
		for _, write := range c.writes {
			p.pending.WriteString(write)
			var b Batch
			if err := reader.Next(&b); err != nil || b.Parse() != nil || b.Len() != 1 {
				t.Errorf("after %q: %d sentences, %v", write, b.Len(), err)
			}
		}
	}
}

// repeatingReader repeats its text indefinitely.
type repeatingReader struct {
	text   string
	offset int
}

func (e *repeatingReader) Read(dst []byte) (int, error) {
	n := copy(dst, e.text[e.offset:])
	e.offset = (e.offset + n) % len(e.text)
	return n, nil
}

func TestLimits(t *testing.T) {
	for unit, expected := range map[string]string{
		"a":   "in:3: the line is longer than the limit",
		"a\r": "in:3: carriage return",
		"a\n": "in:3: the sentence is longer than the limit",
	} {
		r := io.MultiReader(strings.NewReader("x\n\n"), &repeatingReader{text: strings.Repeat(unit, 1<<15)})
		readCase{expected: "x|", errorPrefix: expected}.assertResult(t, r)
	}
	longest := strings.Repeat("a", MaxLineBytes)
	if actual, err := readAll(strings.NewReader(longest+"\n"), Options{}); actual != longest+"|" || err != nil {
		t.Errorf("the longest line gave %d bytes, %v", len(actual), err)
	}
}
