package corpus

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
)

func BenchmarkRead(b *testing.B) {
	rows, err := os.ReadFile("../../testdata/msr/train.txt")
	if err != nil {
		b.Fatal(err)
	}
	words, err := os.ReadFile("../../testdata/msr/train.seg")
	if err != nil {
		b.Fatal(err)
	}
	attributes := strings.Repeat(strings.Repeat("B-LOC\tbias\tword.lower()\\:melbourne\tword[-3\\:]\\:rne\tword.isupper():0\tword.istitle()\tpostag\\:NP\n", 30)+"\n", 30)
	const sentence = "The committee said on Monday that it would not approve the plan , which costs 25 million ."
	english := strings.Repeat(sentence+"\n", 300)
	var conllu, tokenObjects []byte
	offset := 0
	for i, word := range strings.Fields(sentence) {
		conllu = fmt.Appendf(conllu, "%d\t%s\t%[2]s\tNOUN\tNN\tNumber=Sing\t2\tnsubj\t_\t_\n", i+1, word)
		tokenObjects = fmt.Appendf(tokenObjects, `,{"text":%q,"start":%d,"end":%d,"id":%d,"ws":true}`, word, offset, offset+len(word), i)
		offset += len(word) + 1
	}
	conllu = bytes.Repeat(append(conllu, '\n'), 300)
	repeatRecord := func(members string) []byte {
		return bytes.Repeat([]byte(`{"text":"`+sentence+`","spans":[{"start":22,"end":28,"label":"DATE"}]`+members+"}\n"), 300)
	}
	for _, c := range []struct {
		name    string
		text    []byte
		options Options
	}{
		{"columns", rows, Options{}},
		{"columns-checked", rows, Options{RequireUTF8: true}},
		{"columns-crlf", bytes.ReplaceAll(rows, []byte("\n"), []byte("\r\n")), Options{}},
		{"columns-labelled", rows, labelledOptions},
		{"text", bytes.ReplaceAll(words, []byte(" "), nil), Options{Format: Text}},
		{"segmented", words, Options{Format: Segmented}},
		{"tokens", words, Options{Format: Tokens}},
		{"english-columns", []byte(strings.NewReplacer(" ", " O\n", "\n", " O\n\n").Replace(english)), labelledOptions},
		{"english-text", []byte(english), Options{Format: Text, Unit: WordUnit}},
		{"english-jsonl", repeatRecord(""), jsonlOptions},
		{"english-jsonl-tokens", repeatRecord(`,"tokens":[` + string(tokenObjects[1:]) + "]"), jsonlOptions},
		{"conllu", conllu, Options{Format: CoNLLU, Labelled: true}},
		{"conllu-as-columns", conllu, Options{Labelled: true, AcceptsCoNLLUAsColumns: true}},
		{"crfsuite", []byte(attributes), Options{Format: CRFsuite}},
	} {
		b.Run(c.name, func(b *testing.B) {
			text, tokens := bytes.Repeat(c.text, 50), 0
			var batch Batch
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				reader, _ := NewReader(bytes.NewReader(text), "in", c.options)
				for reader.Next(&batch) == nil {
					if err := batch.Parse(); err != nil {
						b.Fatal(err)
					}
					tokens += batch.TokenCount()
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(tokens), "ns/token")
		})
	}
}
