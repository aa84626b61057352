package train

import (
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
)

func TestMemoryErrorSuggestsSparseWhereItApplies(t *testing.T) {
	const templates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nB\n"
	data, o := drawSentences(12, 600, 100, 200), newDefaultOptions(model.CRFL2)
	o.Memory, o.Threads = 56<<20, 1
	if _, err := read(templates, data, o); err == nil || !strings.Contains(err.Error(), "algorithm=SPARSE (") {
		t.Errorf("with a bare B: %v", err)
	}
	if _, err := read(templates+"B1:%x[0,1]\n", data, o); err == nil || strings.Contains(err.Error(), "SPARSE") {
		t.Errorf("with a macro in B: %v", err)
	}
	o.Algorithm = model.Sparse
	if _, err := read(templates, data, o); err != nil {
		t.Errorf("the advice does not work: %v", err)
	}
}
