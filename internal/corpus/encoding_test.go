package corpus

import (
	"errors"
	"strings"
	"testing"
)

func TestEchoRestoresEveryCode(t *testing.T) {
	for _, name := range []string{"big5", "shift_jis", "euc-jp", "euc-kr", "gbk", "gb18030", "latin1"} {
		e := mustParseEncoding(name)
		var input []byte
		for code := 0x8000; code <= 0xffff; code++ {
			cell := []byte{byte(code >> 8), byte(code)}
			if _, err := e.AppendDecoded(nil, cell); err == nil && cell[1] > ' ' {
				input = append(append(input, cell...), "a\n"...)
			}
		}
		reader, _ := NewReader(strings.NewReader(string(input)), "in", Options{Encoding: e})
		var b, encoded Batch
		if err := errors.Join(reader.Next(&b), b.Parse()); err != nil {
			t.Fatal(name, err)
		}
		b.EncodeCells(&encoded, e)
		var echoed, encodedCells []byte
		for token := range b.TokenCount() {
			echoed = append(b.AppendEcho(echoed, b.TokenSpan(token)), '\n')
			encodedCells = append(append(encodedCells, encoded.Cell(token, 0)...), '\n')
		}
		output, err := e.AppendEncoded(nil, echoed)
		if err != nil || len(input) < 1000 || string(output) != string(input) || string(encodedCells) != string(input) {
			t.Errorf("%s: %d input bytes were not restored: %v", name, len(input), err)
		}
	}
}

func TestReaderReportsVariantCodes(t *testing.T) {
	for input, expected := range map[string]bool{"\x81\xe6 A\n": false, "\x81\xe6 A\n\x87\x9a A\n": true} {
		reader, _ := NewReader(strings.NewReader(input), "in", newEncodingOptions("shift_jis"))
		var b Batch
		if err := errors.Join(reader.Next(&b), b.Parse()); err != nil || reader.HasVariantCodes() != expected {
			t.Errorf("%q: HasVariantCodes() = %v, error %v", input, !expected, err)
		}
	}
}

func TestCharsetMismatch(t *testing.T) {
	expect := func(charset Charset, encoding string) Options {
		return Options{Encoding: mustParseEncoding(encoding), ExpectedCharset: func() Charset { return charset }}
	}
	const gbk, unicodeError = "\xd6\xd0\n", "the text is Unicode"
	runReadCases(t, []readCase{
		{"GBK for UTF-8", "a\n\n" + gbk, expect(UTF8Charset, ""), "a|", "in:3: the line is not valid UTF-8"},
		{"decoded GBK for UTF-8", gbk, expect(UTF8Charset, "gbk"), "中|", ""},
		{"UTF-8 for GBK", "a\n\n中\n文\n", expect(LegacyCharset, ""), "a|", "in:4: " + unicodeError},
		{"UTF-16 for GBK", "\xff\xfe\xe9\x00\n\x00", expect(LegacyCharset, ""), "", "in:1: " + unicodeError},
		{"GBK that starts as valid UTF-8", "\xc4\xa3\n\n" + gbk, expect(LegacyCharset, ""), "\xc4\xa3|\xd6\xd0|", ""},
		{"raw", "中文\n", expect(LegacyCharset, "raw"), "中文|", ""},
		{"ASCII model", gbk, expect(UnknownCharset, ""), "\xd6\xd0|", ""},
	})
	var b Batch
	b.Reset()
	b.AddRow("a")
	b.AddRow("b", "\xd6\xd0")
	b.EndSentence()
	if err := b.CheckCharset(func() Charset { return UTF8Charset }); !errors.Is(err, ErrNotUTF8) || !strings.Contains(err.Error(), "token 2") {
		t.Errorf("rows in memory: error = %v", err)
	}
}

func TestCompressedFileEndings(t *testing.T) {
	padding := strings.Repeat("\x00", 5000)
	runReadCases(t, []readCase{
		{"gzip with padding", compressGzip("a\n") + padding, Options{}, "a|", ""},
		{"padding between members", compressGzip("a\n") + padding + compressGzip("") + compressGzip("b\n"), Options{}, "a b|", ""},
		{"gzip with trailing text", compressGzip("a\n\n") + "b\n", Options{}, "a|", "in: trailing bytes after the gzip data"},
		{"truncated gzip header", "\x1f\x8b\x08\x00", Options{}, "", "in: the compressed data is"},
		{"last skippable frame number", "\x5f\x2a\x4d\x18\x00\x00\x00\x00" + compressZstd("a\n"), Options{}, "a|", ""},
		{"zstd window of 1 GiB", "\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00a", Options{}, "", "in: the zstd window is larger than the limit of 512 MiB"},
		{"xz", "\xfd7zXZ\x00\x00", Options{}, "", "in: xz, bzip2 and zip are not supported"},
	})
}
