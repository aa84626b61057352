// Package modeltest has the models and assertions that the tests of the codecs share.
package modeltest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/template"
)

// TestingT is the part of testing.T that rapid.T shares.
type TestingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// RequireNoError fails the test if err is not nil.
func RequireNoError(t TestingT, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// AssertErrorContains fails the test unless the message of err contains text.
func AssertErrorContains(t TestingT, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, expected an error with %q", err, text)
	}
}

// Features maps keys to rows.
type Features map[string][]float32

func (f Features) BuildTable(width int) model.Table {
	var keys model.Keys
	var weights []float32
	for key, row := range f {
		keys.Append([]byte(key))
		weights = append(weights, row...)
	}
	return model.NewDenseTable(&keys, width, weights)
}

func (f Features) OmitZeroRows() Features {
	kept := maps.Clone(f)
	maps.DeleteFunc(kept, func(_ string, row []float32) bool { return slices.Max(row) == 0 && slices.Min(row) == 0 })
	return kept
}

// NewTwoLabelModel returns a model with the labels A and B.
func NewTwoLabelModel(t TestingT, templates string, unigrams, bigrams Features) *model.Model {
	t.Helper()
	set, err := template.Parse("template", []byte(templates))
	RequireNoError(t, err)
	return &model.Model{
		Labels: []string{"A", "B"}, Templates: set, Columns: set.Columns(),
		Unigrams: unigrams.BuildTable(2), Bigrams: bigrams.BuildTable(4),
	}
}

// NewSmallModel has four unigram features and one bigram feature.
func NewSmallModel(t TestingT) *model.Model {
	m := NewTwoLabelModel(t, "U0:%x[0,0]\nB",
		Features{"U0:a": {1, -0.5}, "U0:ab": {0, 300.25}, "U0:a b": {-2, 0}, "U0:中": {0.125, 4}}, Features{"B": {1, 2, -3, 0}})
	m.Info = model.Info{Algorithm: model.SGD, Cost: 4, Passes: 7, Step: 1.0 / 512}
	return m
}

// Serialize returns the bytes of m in the format of c.
func Serialize(t TestingT, m *model.Model, c *codec.Codec) []byte {
	t.Helper()
	var b bytes.Buffer
	RequireNoError(t, c.Encode(&b, m, 0))
	return b.Bytes()
}

// Deserialize checks the prefix of data as modelio does, and opens it under the name "model".
func Deserialize(c *codec.Codec, data []byte) (*model.Model, error) {
	if !c.Matches(data[:min(len(data), codec.PrefixBytes)]) {
		return nil, fmt.Errorf("not in the %s format", c.Format)
	}
	return c.Decode(codec.NewMemorySource("model", data))
}

// RoundTrip serializes and deserializes m.
func RoundTrip(t TestingT, m *model.Model, c *codec.Codec) *model.Model {
	t.Helper()
	reloaded, err := Deserialize(c, Serialize(t, m, c))
	RequireNoError(t, err)
	return reloaded
}

// CollectFeatures scans a table, and checks its order, its counts, and that Lookup agrees.
func CollectFeatures(t TestingT, table model.Table) Features {
	t.Helper()
	found, previous, lookedUpRow := Features{}, "", make([]float32, table.Width())
	for part := range table.PartCount() {
		if table.PartStart(part) != len(found) {
			t.Fatalf("part %d starts at %d, expected %d", part, table.PartStart(part), len(found))
		}
		RequireNoError(t, table.Scan(part, func(key []byte, row []float32) {
			if ok, err := table.Lookup(key, lookedUpRow); !ok || err != nil || !slices.Equal(lookedUpRow, row) {
				t.Fatalf("Lookup(%q) = %v, %v, %v; Scan gives %v", key, lookedUpRow, ok, err, row)
			}
			if len(found) > 0 && string(key) <= previous {
				t.Fatalf("%q comes after %q", key, previous)
			}
			previous = string(key)
			found[previous] = slices.Clone(row)
		}))
	}
	if table.Len() != len(found) || table.PartStart(table.PartCount()) != len(found) {
		t.Fatalf("Len is %d, but there are %d features", table.Len(), len(found))
	}
	return found
}

// AssertSameModel checks that two models have the same header and nonzero weights.
func AssertSameModel(t TestingT, actual, expected *model.Model) {
	t.Helper()
	if !slices.Equal(actual.Labels, expected.Labels) || !actual.Templates.Equal(expected.Templates) || actual.Columns != expected.Columns || !slices.Equal(actual.Start, expected.Start) {
		t.Fatalf("got %q %q, expected %q %q", actual.Labels, actual.Templates.Lines(), expected.Labels, expected.Templates.Lines())
	}
	for i, table := range actual.Tables() {
		if g, w := CollectFeatures(t, table).OmitZeroRows(), CollectFeatures(t, expected.Tables()[i]).OmitZeroRows(); !reflect.DeepEqual(g, w) {
			t.Fatalf("table %d differs: %d features, expected %d", i, len(g), len(w))
		}
	}
}

// GetCorpusPath returns a path in the directory of real data, or skips the test.
func GetCorpusPath(t testing.TB, path ...string) string {
	t.Helper()
	root := os.Getenv("CRFKIT_CORPORA")
	if root == "" {
		t.Skip("CRFKIT_CORPORA is not set")
	}
	return filepath.Join(root, filepath.Join(path...))
}

// ReadModelFile reads the model at path into memory.
func ReadModelFile(t testing.TB, c *codec.Codec, path string) *model.Model {
	t.Helper()
	data, err := os.ReadFile(path)
	RequireNoError(t, err)
	m, err := Deserialize(c, data)
	RequireNoError(t, err)
	return m
}

// WriteTempFile returns the path of a temporary file that holds data.
func WriteTempFile(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	RequireNoError(t, os.WriteFile(path, data, 0o666))
	return path
}

// MustParseEncoding returns the named encoding.
func MustParseEncoding(t TestingT, name string) corpus.Encoding {
	e, err := corpus.ParseEncoding(name)
	RequireNoError(t, err)
	return e
}

// RunPeer runs another toolkit's program and returns its output, or skips the test if it is not on PATH.
func RunPeer(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	out, err := exec.Command(program, args...).Output()
	RequireNoError(t, err)
	return out
}

// ReadAllFeatures opens a model and reads all of it.
func ReadAllFeatures(c *codec.Codec, data []byte) (*model.Model, error) {
	m, err := Deserialize(c, data)
	if err != nil {
		return nil, err
	}
	for _, table := range m.Tables() {
		if err := model.ForEachFeature(table, func([]byte, []float32) {}); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// NewLargeModel has many parts and blocks.
func NewLargeModel(t TestingT, rows int) *model.Model {
	r := rand.New(rand.NewPCG(1, 2))
	unigrams := Features{}
	for range rows {
		key := fmt.Sprintf("U%02d:%c/%c", r.IntN(10), '一'+r.IntN(300), '一'+r.IntN(3000))
		unigrams[key] = []float32{float32(int(r.NormFloat64()*200)) / 512, float32(r.IntN(3)) / 512}
	}
	m := NewTwoLabelModel(t, "U%x[0,0]\nB", unigrams, Features{"B": {1, 2, 3, 4}})
	m.Info.Step = 1.0 / 512
	return m
}

// AssertRejectedOrConsistent checks that data is refused, or is a model whose Lookup agrees with its Scan and that round-trips through lossless.
func AssertRejectedOrConsistent(t *testing.T, c, lossless *codec.Codec, data []byte) {
	m, err := Deserialize(c, data)
	if err != nil || m.WeightCount() > 1<<20 {
		return
	}
	for _, table := range m.Tables() {
		if table.Width() > 1<<20 {
			return
		}
		for _, key := range []string{"", "B", "U0:a", "U0:中"} {
			table.Lookup([]byte(key), make([]float32, table.Width())) // may fail, but not panic
		}
	}
	if m, err = ReadAllFeatures(c, data); err == nil {
		AssertSameModel(t, RoundTrip(t, m, lossless), m)
	}
}
