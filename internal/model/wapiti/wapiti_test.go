package wapiti

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
	"example.com/crfkit/internal/template"
)

const smallWapiti = `#mdl#2#4
#rdr#2/0/0
1:*,
10:u:%X[-1,0],
#qrk#2
1:Z,
1:A,
#qrk#3
6:u:_x-1,
1:*,
4:u:a,,
1=0x1p-1
2=-0x1.8p+1
7=0x1p+0
5=0x1p+2
`

func TestWapitiLayout(t *testing.T) {
	m, err := modeltest.Deserialize(Codec, []byte(smallWapiti))
	modeltest.RequireNoError(t, err)
	actual := []modeltest.Features{modeltest.CollectFeatures(t, m.Unigrams), modeltest.CollectFeatures(t, m.Bigrams)}
	if expected := []modeltest.Features{{"u:_x-1": {0, 0.5}, "*": {-3, 0}}, {"*": {0, 4, 0, 1}}}; !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	if !slices.Equal(m.Labels, []string{"Z", "A"}) || m.Columns != 1 || m.Templates.Dialect != template.Wapiti {
		t.Errorf("got labels %q, %d columns and dialect %d", m.Labels, m.Columns, m.Templates.Dialect)
	}
	modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, native.Codec), m)
	modeltest.AssertErrorContains(t, crfpp.BinaryCodec.Encode(io.Discard, m, 0), "boundary tokens")
}

func TestWapitiRefusals(t *testing.T) {
	for _, c := range []struct{ old, new, expected string }{
		{"#mdl#2", "#mdl#1", "MEMM"},
		{"2/0/0", "2/0/1", "--me"},
		{"2/0/0", "0/0/0", "no patterns"},
		{"#qrk#3", "#qrk#9999999999999", "model:12: corrupt model: expected length:text,"},
		{"4:u:a,,", "4:x:a,,", "model:11: corrupt model: expected a feature"},
		{"7=", "10=", "model:14: corrupt model: expected the index"},
		{"5=0x1p+2\n", "", "truncated"},
		{"5=0x1p+2\n", "5=0x1p+2", "truncated"},
	} {
		_, err := modeltest.Deserialize(Codec, []byte(strings.Replace(smallWapiti, c.old, c.new, 1)))
		modeltest.AssertErrorContains(t, err, c.expected)
	}
}

// drawPattern returns a line of Wapiti's with a regular expression.
func drawPattern(r *rand.Rand, id int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	expression := pick("", "", "^")
	for range 1 + r.IntN(3) {
		expression += pick("a", "B", "é", "-", ".", `\.`, `\a`, `\d`, `\l`, `\p`, `\u`, `\w`, `\A`, `\L`, `\P`, `\S`) + pick("", "", "?", "*")
	}
	row := pick("0", "0", "0", "-1", " 2", "-6", "@1", "@-2", "@0", "@9")
	return fmt.Sprintf(`u%d:%%%s[%s,0,"%s"]/%%%s[0,0]`, id, pick("t", "m", "M"), row, expression+pick("", "", "$"), pick("x", "X"))
}

func TestPatternsMatchWapitiFeatures(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var patterns []string
	for len(patterns) < 300 {
		line := drawPattern(r, len(patterns))
		if _, err := template.ParseStored("pattern", []string{line}, template.Wapiti); err == nil {
			patterns = append(patterns, line)
		} else {
			modeltest.AssertErrorContains(t, err, "miscounts")
		}
	}
	var data strings.Builder
	var batch corpus.Batch
	batch.Reset()
	for range 20 {
		for range 1 + r.IntN(7) {
			var token []rune
			for range 1 + r.IntN(5) {
				token = append(token, []rune("aaBBéÉ1-.")[r.IntN(9)])
			}
			batch.AddRow(string(token))
			fmt.Fprintln(&data, string(token), r.IntN(2))
		}
		batch.EndSentence()
		data.WriteByte('\n')
	}
	path := filepath.Join(t.TempDir(), "model")
	modeltest.RunPeer(t, "wapiti", "train", "-i", "1", "-p", modeltest.WriteTempFile(t, []byte(strings.Join(patterns, "\n"))), modeltest.WriteTempFile(t, []byte(data.String())), path)
	assertWapitiFeatures(t, path, &batch)
}

// assertWapitiFeatures compares the strings in a model, whatever their weights, with the expansions over its training data.
func assertWapitiFeatures(t *testing.T, path string, batch *corpus.Batch) {
	text, err := os.ReadFile(path)
	modeltest.RequireNoError(t, err)
	m, l, expected := &model.Model{Format: model.Wapiti}, &codec.LineReader{Rest: text}, map[string]bool{}
	_, err = readHeader(m, l)
	modeltest.RequireNoError(t, err)
	modeltest.RequireNoError(t, readQuark(l, func(key []byte) error {
		expected[string(key)] = true
		return nil
	}))
	frame, actual := template.NewFrame(m.Templates), map[string]bool{}
	modeltest.RequireNoError(t, frame.Load(batch))
	for _, pattern := range m.Templates.Unigram {
		for token := range batch.TokenCount() {
			key := string(frame.AppendKey(nil, pattern, token))
			actual[key] = true
			if !expected[key] {
				t.Fatalf("%v gives %q, which Wapiti lacks", pattern, key)
			}
		}
	}
	if len(actual) != len(expected) {
		t.Errorf("%d features, but Wapiti has %d", len(actual), len(expected))
	}
}

func FuzzWapiti(f *testing.F) {
	f.Add([]byte(smallWapiti))
	f.Fuzz(func(t *testing.T, data []byte) { modeltest.AssertRejectedOrConsistent(t, Codec, native.Codec, data) })
}
