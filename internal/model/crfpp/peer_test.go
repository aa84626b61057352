package crfpp

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
	"example.com/crfkit/internal/model/native"
)

// The subdirectories of models/ in the corpora that hold a model by CRF++, an input, and CRF++'s output for it.
var crfppDirectories = []string{"seg", "basenp", "JapaneseNE", "edges", "recipes"}

func TestConversionPreservesRealModels(t *testing.T) {
	for _, directory := range crfppDirectories {
		m := modeltest.ReadModelFile(t, BinaryCodec, modeltest.GetCorpusPath(t, "models", directory, "model"))
		modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, native.Codec), m)
		modeltest.AssertSameModel(t, modeltest.RoundTrip(t, m, BinaryCodec), m)
		if directory != "recipes" { // which came without its text
			text := modeltest.ReadModelFile(t, TextCodec, modeltest.GetCorpusPath(t, "models", directory, "model.txt"))
			modeltest.AssertSameModel(t, text, modeltest.RoundTrip(t, text, TextCodec))
			assertCloseWeights(t, text, m)
		}
	}
}

// assertCloseWeights allows for the 16 decimals of a text model.
func assertCloseWeights(t *testing.T, actual, expected *model.Model) {
	t.Helper()
	for i, table := range expected.Tables() {
		rows := modeltest.CollectFeatures(t, actual.Tables()[i])
		for key, row := range modeltest.CollectFeatures(t, table) {
			if !slices.EqualFunc(rows[key], row, func(a, b float32) bool { return max(a-b, b-a) <= 1e-15+max(b, -b)/(1<<23) }) {
				t.Fatalf("%q has %v, expected %v", key, rows[key], row)
			}
		}
	}
}

func TestCRFPPOutputMatchesWithExports(t *testing.T) {
	for _, directory := range crfppDirectories {
		m := modeltest.RoundTrip(t, modeltest.ReadModelFile(t, BinaryCodec, modeltest.GetCorpusPath(t, "models", directory, "model")), native.Codec)
		expected, err := os.ReadFile(modeltest.GetCorpusPath(t, "models", directory, "plain"))
		modeltest.RequireNoError(t, err)
		converted := filepath.Join(t.TempDir(), "converted")
		modeltest.RunPeer(t, "crf_learn", "-C", modeltest.WriteTempFile(t, modeltest.Serialize(t, m, TextCodec)), converted)
		for _, path := range []string{modeltest.WriteTempFile(t, modeltest.Serialize(t, m, BinaryCodec)), converted} {
			if actual := modeltest.RunPeer(t, "crf_test", "-m", path, modeltest.GetCorpusPath(t, "models", directory, "input")); !bytes.Equal(actual, expected) {
				t.Errorf("%s: crf_test tags differently with the exported %s", directory, filepath.Base(path))
			}
		}
	}
}

func TestCRFPPReadsAModelWithoutFeatures(t *testing.T) {
	path := modeltest.WriteTempFile(t, modeltest.Serialize(t, modeltest.NewTwoLabelModel(t, "U%x[0,0]\nB", nil, nil), BinaryCodec))
	if actual := string(modeltest.RunPeer(t, "crf_test", "-m", path, modeltest.WriteTempFile(t, []byte("x\ny\n")))); actual != "x\tA\ny\tA\n\n" {
		t.Errorf("got %q", actual)
	}
}
