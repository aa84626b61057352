package eval

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/scheme"
)

func forEachBatch(t *testing.T, text string, format corpus.Format, visit func(*corpus.Batch)) {
	t.Helper()
	var b corpus.Batch
	reader, _ := corpus.NewReader(strings.NewReader(text), "in", corpus.Options{Format: format})
	for reader.Next(&b) == nil {
		if err := b.Parse(); err != nil {
			t.Fatal(err)
		}
		visit(&b)
	}
}

func scoreText(t *testing.T, tagged string, vocabulary *lexicon.List) *Report {
	s := NewScorer(nil, vocabulary)
	forEachBatch(t, tagged, corpus.Columns, s.AddTagged)
	return s.Report()
}

func assertReportText(t *testing.T, r *Report, expected string) {
	t.Helper()
	var actual strings.Builder
	if err := r.WriteText(&actual); err != nil || actual.String() != expected[1:] {
		t.Errorf("%v\n%s", err, &actual)
	}
}

func TestSpansByType(t *testing.T) {
	r := scoreText(t, "New B-LOC I-LOC\nYork I-LOC I-LOC\nis O O\n\nAda B-PER B-PER\nKing I-PER O\n\nOslo B-LOC B-LOC\n", lexicon.Load([]byte("New York\n")))
	assertReportText(t, r, `
Token accuracy      66.67  (4 of 6)
Sentence accuracy   33.33  (1 of 3)
Precision           66.67  (2 of 3)
Recall              66.67  (2 of 3)
F1                  66.67
OOV rate            66.67  (2 of 3)
OOV recall          50.00  (1 of 2)
IV recall          100.00  (1 of 1)

Type  Precision  Recall      F1      Gold  Predicted
LOC      100.00  100.00  100.00         2          2
PER        0.00    0.00    0.00         1          1

Gold   Taken for    Tokens
B-LOC  I-LOC             1
I-PER  O                 1
`)
	var text strings.Builder
	var decoded Report
	if r.WriteJSON(&text) != nil || json.Unmarshal([]byte(text.String()), &decoded) != nil || !reflect.DeepEqual(&decoded, r) {
		t.Errorf("JSON round trip differs: %s", &text)
	}
}

func TestLabelsThatFormNoSpans(t *testing.T) {
	assertReportText(t, scoreText(t, "x b b\ny n v\nz v v\n", lexicon.Load([]byte("x\n"))), `
Token accuracy      66.67  (2 of 3)
Sentence accuracy    0.00  (0 of 1)
OOV rate            66.67  (2 of 3)
OOV recall          50.00  (1 of 2)
IV recall          100.00  (1 of 1)

Label  Precision  Recall      F1      Gold  Predicted
b         100.00  100.00  100.00         1          1
n           0.00    0.00    0.00         1          0
v          50.00  100.00   66.67         1          2

Gold  Taken for    Tokens
n     v                 1
`)
}

func TestSegmentedGoldUsesModelScheme(t *testing.T) {
	s := NewScorer(scheme.NewTagset([]string{"B", "I"}), lexicon.Load([]byte("图书\n我\n")))
	forEachBatch(t, "我 图书馆\n\n图书\n", corpus.Segmented, func(b *corpus.Batch) { s.Add(b, []int32{0, 0, 1, 1, 0, 0}) })
	r := s.Report()
	if r.Tokens.Count != 5 || r.Sentences.Total != 2 || r.Spans.Counts != (Counts{Gold: 3, Predicted: 4, Correct: 2}) {
		t.Errorf("%+v, %+v", r, r.Spans)
	}
	if v := r.Vocabulary; v.OOVRecall != (Ratio{1, 1, 100}) || v.IVRecall != (Ratio{1, 2, 50}) {
		t.Errorf("%+v", v)
	}
}

// TestAgreesWithConlleval runs when the CoNLL-2000 script is on PATH.
func TestAgreesWithConlleval(t *testing.T) {
	script, err := exec.LookPath("conlleval")
	if err != nil {
		t.Skip(err)
	}
	labels, random := strings.Fields("O B-A I-A B-B-C I-B-C"), rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for range 5000 {
		gold := random.IntN(len(labels))
		predicted := (gold + max(random.IntN(12)-7, 0)) % len(labels)
		fmt.Fprintf(&rows, "x %s %s\n%s", labels[gold], labels[predicted], strings.Repeat("\n", random.IntN(8)/7))
	}
	command := exec.Command(script)
	command.Stdin = strings.NewReader(rows.String())
	expected, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	r := scoreText(t, rows.String(), nil)
	formatScore := func(s Score) string {
		return fmt.Sprintf("precision: %6.2f%%; recall: %6.2f%%; FB1: %6.2f", s.Precision, s.Recall, s.F1)
	}
	actual := fmt.Sprintf("processed %d tokens with %d phrases; found: %d phrases; correct: %d.\naccuracy: %6.2f%%; %s\n",
		r.Tokens.Total, r.Spans.Gold, r.Spans.Predicted, r.Spans.Correct, r.Tokens.Percent, formatScore(*r.Spans))
	for _, s := range r.Types {
		actual += fmt.Sprintf("%17s: %s  %d\n", s.Name, formatScore(s), s.Predicted)
	}
	if actual != string(expected) {
		t.Errorf("got\n%sexpected\n%s", actual, expected)
	}
}
