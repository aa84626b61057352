package native

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/modeltest"
)

// storedModels has the fingerprint of each model in testdata/models, from the day that it was saved.
var storedModels = map[string]string{
	"crf-l1":        "aae48e1bee90b884",
	"crf-l2":        "a977893bf7960b0b",
	"from-crfpp":    "6dbd4d90beee63b6",
	"from-wapiti":   "2899949547509ba1",
	"functions":     "a7debbb9a134e203",
	"hmm":           "1fa353bd91add4bd",
	"maxent":        "b6d9a0fef3a66086",
	"memm":          "b91969acb0532847",
	"mira":          "b0b0110dd0a2f652",
	"nb":            "32394a59e7e57e99",
	"packed":        "34e9c6ee85d43502",
	"packed-floats": "6dbd4d90beee63b6",
	"parts":         "d41dab9dc097e566",
	"sparse":        "b7550a51e1876e3c",
	"segmented":     "2479c739dd62cf0e",
	"sgd":           "9d11f040c2ce071c",
}

// computeFingerprint covers all that decides how a model tags.
func computeFingerprint(t *testing.T, m *model.Model) string {
	h := sha256.New()
	fmt.Fprintf(h, "%v %q %d %q %d %x\n", m.Info.Algorithm, m.Labels, m.Templates.Dialect, m.Templates.Lines(), m.Columns, m.Start)
	fmt.Fprintln(h, m.Info.Encoding, m.Info.Scheme.Kind, m.Info.Scheme.Exceptions, m.NeedsUTF8)
	for name, words := range m.Templates.Lists() {
		fmt.Fprintf(h, "%q %q\n", name, words.Bytes())
	}
	for i, table := range m.Tables() {
		modeltest.RequireNoError(t, model.ForEachFeature(table, func(key []byte, row []float32) { fmt.Fprintf(h, "%d %q %x\n", i, key, row) }))
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

func TestStoredModelFingerprints(t *testing.T) {
	for name, expected := range storedModels {
		if actual := computeFingerprint(t, modeltest.ReadModelFile(t, Codec, filepath.Join("../../../testdata/models", name+".model"))); actual != expected {
			t.Errorf("%s has the fingerprint %s, expected %s", name, actual, expected)
		}
	}
}
