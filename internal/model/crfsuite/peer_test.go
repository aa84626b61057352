package crfsuite

import (
	"bytes"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
	"example.com/crfkit/internal/tag"
)

// The subdirectories of models/ in the corpora that hold a model by CRFsuite, an input, and CRFsuite's output for it.
var recordedDirectories = []string{"crfsuite-usaddress", "crfsuite-gruut", "crfsuite-han-solo"}

func readRecordedFile(t *testing.T, directory, name string) []byte {
	data, err := os.ReadFile(modeltest.GetCorpusPath(t, "models", directory, name))
	modeltest.RequireNoError(t, err)
	return data
}

func TestMarshalReproducesRealFiles(t *testing.T) {
	for _, directory := range recordedDirectories {
		expected := readRecordedFile(t, directory, "model")
		f, err := Parse(expected)
		modeltest.RequireNoError(t, err)
		if actual, err := f.Marshal(); err != nil || !bytes.Equal(actual, expected) {
			t.Errorf("%s: the bytes differ (%v)", directory, err)
		}
	}
}

func TestCRFsuiteOutputMatchesWithExports(t *testing.T) {
	for _, directory := range recordedDirectories {
		m := modeltest.ReadModelFile(t, Codec, modeltest.GetCorpusPath(t, "models", directory, "model"))
		path := modeltest.WriteTempFile(t, modeltest.Serialize(t, modeltest.RoundTrip(t, m, native.Codec), Codec))
		actual := modeltest.RunPeer(t, "crfsuite", "tag", "-m", path, modeltest.GetCorpusPath(t, "models", directory, "input"))
		if !bytes.Equal(actual, readRecordedFile(t, directory, "plain")) {
			t.Errorf("%s: crfsuite tags differently with the export", directory)
		}
	}
}

func TestCRFsuiteDumpsExportedWeights(t *testing.T) {
	path := modeltest.WriteTempFile(t, modeltest.Serialize(t, newAttributeModel(attributeWeights), Codec))
	dump := string(modeltest.RunPeer(t, "crfsuite", "dump", path))
	for _, expected := range []string{"num_attrs: 5\n", "(1) A --> Z: -3.000000\n", "(0)  --> Z: 0.500000\n", "(0) a:b c --> A: -2.000000\n"} {
		if !strings.Contains(dump, expected) {
			t.Errorf("the dump lacks %q:\n%s", expected, dump)
		}
	}
}

func TestTaggingMatchesRecordedMarginals(t *testing.T) {
	for _, directory := range recordedDirectories {
		imported := modeltest.ReadModelFile(t, Codec, modeltest.GetCorpusPath(t, "models", directory, "model"))
		for _, m := range []*model.Model{imported, modeltest.RoundTrip(t, imported, native.Codec)} {
			// The recorded lines are "@score ...", "@probability TAB p", and "label:marginal" for each token.
			var expected []string
			for line := range strings.Lines(string(readRecordedFile(t, directory, "marginals"))) {
				if line != "\n" && !strings.HasPrefix(line, "@score\t") {
					expected = append(expected, strings.Replace(strings.TrimSpace(line), "@probability\t", "@probability:", 1))
				}
			}
			forEachProbability(t, m, readRecordedFile(t, directory, "input"), func(name string, actual float64) {
				expectedName, text, _ := strings.CutLast(expected[0], ":")
				probability, err := strconv.ParseFloat(text, 64)
				if err != nil || name != expectedName || !(math.Abs(actual-probability) <= 2e-6) {
					t.Errorf("%s as %s: got %s:%.7f, expected %s", directory, m.Format, name, actual, expected[0])
				}
				expected = expected[1:]
			})
			if len(expected) > 0 {
				t.Errorf("%s: %d recorded lines were not produced", directory, len(expected))
			}
		}
	}
}

// forEachProbability tags input, and visits each best path's probability and then the marginals of its labels.
func forEachProbability(t *testing.T, m *model.Model, input []byte, visit func(name string, probability float64)) {
	reader, err := corpus.NewReader(bytes.NewReader(input), "input", corpus.Options{Format: corpus.CRFsuite})
	modeltest.RequireNoError(t, err)
	tagger := tag.NewEngine(m, 1).NewTagger(tag.Options{})
	modeltest.RequireNoError(t, corpus.ForEachBatch(reader.Next, func(b *corpus.Batch) error {
		err := tagger.Tag(b)
		for i := range tagger.Len() {
			s := tagger.Sentence(i)
			visit("@probability", s.Probability())
			for token, label := range s.Path {
				visit(m.Labels[label], s.Marginals(token)[label])
			}
		}
		return err
	}))
}
