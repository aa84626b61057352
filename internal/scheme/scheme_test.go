package scheme

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// parsePath returns the indexes of the labels in text; "|" is Edge.
func parsePath(labels []string, text string) (path []int32) {
	for name := range strings.FieldsSeq(text) {
		path = append(path, int32(slices.Index(labels, name)))
	}
	return path
}

func formatPath(tags *Tagset, path []int32) string {
	var names []string
	for _, label := range path {
		names = append(names, tags.Names[label])
	}
	return strings.Join(names, " ")
}

func learnFromPaths(labels []string, paths [][]int32) Scheme {
	return Learn(labels, func() []uint64 { return CountTransitions(len(labels), slices.Values(paths)) })
}

func TestAppendSpans(t *testing.T) {
	for text, expected := range map[string]string{
		"B-NP I-NP B-NP O B-VP":     "NP0-2 NP2-3 VP4-5",
		"I-A I-A B-A I-B O I-B":     "A0-2 A2-3 B3-4 B5-6",
		"B-A L-A U-A I-A E-A E-A":   "A0-2 A2-3 A3-5 A5-6",
		"B B2 B3 M E S M B":         "0-5 5-6 6-7 7-8",
		"B B1 B2 M E S B B1 E":      "0-5 5-6 6-9",
		"B1 B2 M B1 B1":             "0-3 3-4 4-5",
		"B M1 M2 M E":               "0-5",
		"b m e s":                   "0-3 3-4",
		"OTHER B-x-y I-x-y B_z I_z": "x-y1-3 z3-5",
		"m_S n_B n_E b_x_B b_x_E":   "m0-1 n1-3 b_x3-5",
		"B-A M-A E-A W-A O W-B":     "A0-3 A3-4 B5-6",
		"I-A E-A E-A O I-B":         "A0-2 A2-3 B4-5",
		"m-------- n-p---mn-":       "",
	} {
		labels := strings.Fields(text)
		tags := NewTagset(labels)
		var actual []string
		for _, s := range tags.AppendSpans(nil, parsePath(labels, text)) {
			actual = append(actual, fmt.Sprintf("%s%d-%d", tags.Types[s.Type], s.Start, s.End))
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s: got %v, expected %s", text, actual, expected)
		}
	}
}

func TestGuess(t *testing.T) {
	for expected, labelSets := range map[string][]string{
		"bioes prefix": {"B E M S", "B-A L-A U-A O", "B-A E-A W-A O", "B-n E-n S-m", "B-m E-m B-b E-b"},
		"bioes suffix": {"n_B n_E m_S", "m_B m_E", "A-B A-E O"},
		"bio prefix":   {"B I", "B-A I-A B-B O"},
		"iob1 prefix":  {"I-A I-B O"},
		"ioe2 prefix":  {"I E", "I-A E-A E-B O"},
		" prefix":      {"B I O", "B-A I-A O", "I-A E-A O", "B-A I-A I-B O", "B-A I-A O X"},
		" suffix":      {"A-B A-I O"},
		"none ": {
			"-LRB- NN VB", "a b e i m n s v", "S E", "S M L", "M-sg N-pl", "m_S n_S",
			"m-------- u-------- i-------- n-p---mn-", "NOUN|Case=Ine S|x B|x I|x",
			"B-A I-A Z-A O", "B-ADV I-ADV NOUN VERB DET", "I-x NN VB",
		},
	} {
		for _, text := range labelSets {
			s := Guess(strings.Fields(text))
			if actual := fmt.Sprint(s.Kind, " ", s.RolePosition); actual != expected {
				t.Errorf("%s: got %q, expected %q", text, actual, expected)
			}
		}
	}
}

func TestLearn(t *testing.T) {
	for _, c := range []struct {
		sentences          string
		kind               Kind
		allowed, forbidden string
	}{
		{"B-A I-A O,O B-B I-B", BIO, "I-A B-B,| B-A,B-A |", "O I-A,B-A I-B,| I-A"},
		{"A_B A_I O,O B_B B_I", BIO, "A_I B_B,| A_B", "O A_I,A_B B_I"},
		{"I-A B-A O,O I-B I-A", IOB1, "| I-B,O I-A,B-A B-A", "O B-A,| B-A,I-B B-A"},
		{"I-A E-A O E-B,I-B E-B", IOE2, "| E-A,E-A E-A,O I-A", "I-A O,I-A |,I-A E-B"},
		{"I-A E-A I-A O I-B", IOE1, "I-A O,I-A I-B,E-A E-A", "E-A O,E-A |,E-A I-B"},
		{"B-A OTHER I-A,B-B I-B", BIO, "OTHER I-A", "OTHER I-B,| I-A"},
		{"B M E S", BIOES, "B E,M M,S S,E B", "B S,B B,| M,| E,M |,B |,S E"},
		{"B B2 B3 M E S", BIOES, "B E,B2 E,B3 E", "B M,B2 M,B B3,M B2,B2 |"},
		{"B B1 B2 M E S", BIOES, "B E,B1 E,B2 E", "B M,B1 M,B B2,| B1,E B1"},
		{"B E,B", BIOES, "B B,B |", "E E"},
		{"E M B S,M S E B", None, "S M,| E", ""},
		{"DT NN", None, "NN DT,| NN", ""},
	} {
		labels := strings.Fields(strings.ReplaceAll(c.sentences, ",", " "))
		slices.Sort(labels)
		labels = slices.Compact(labels)
		var paths [][]int32
		for sentence := range strings.SplitSeq(c.sentences, ",") {
			paths = append(paths, parsePath(labels, sentence))
		}
		s := learnFromPaths(labels, paths)
		if s.Kind != c.kind {
			t.Errorf("%s: learnt %q, expected %q", c.sentences, s.Kind, c.kind)
		}
		for pairs, expected := range map[string]bool{c.allowed: true, c.forbidden: false} {
			for pair := range strings.SplitSeq(pairs, ",") {
				if p := parsePath(labels, pair); p != nil && s.NewRules(labels).Allows(p[0], p[1]) != expected {
					t.Errorf("%s: Allows(%s) = %v", c.sentences, pair, !expected)
				}
			}
		}
	}
}

func TestResolveVersion1Scheme(t *testing.T) {
	for _, c := range []struct {
		labels   string
		stored   Kind
		expected Scheme
	}{
		{"B-A I-A O", IOB1, Scheme{Kind: IOB1, RolePosition: Prefix}},
		{"B-A I-A O X Y", BIO, Scheme{Kind: BIO, RolePosition: Prefix}},
		{"n_B n_E m_S", BIO, Scheme{Kind: BIOES, RolePosition: Suffix}},
		{"n_B n_E", None, Scheme{Kind: BIOES, RolePosition: Suffix}},
		{"m-------- n-p---mn-", IOB1, Scheme{Kind: None}},
		{"B E M S", None, Scheme{Kind: None}},
	} {
		if actual := (Scheme{Kind: c.stored}).Resolve(strings.Fields(c.labels)); !reflect.DeepEqual(actual, c.expected) {
			t.Errorf("%s stored as %s: got %v, expected %v", c.labels, c.stored, actual, c.expected)
		}
	}
}

func assertLegal(t *rapid.T, rules Rules, path []int32) {
	path = slices.Concat([]int32{SentenceBoundary}, path, []int32{SentenceBoundary})
	for i := range path[1:] {
		if !rules.Allows(path[i], path[i+1]) {
			t.Fatalf("path %v is illegal at index %d", path, i)
		}
	}
}

func TestStoredSchemeAllowsTrainingTransitions(t *testing.T) {
	names := rapid.SampledFrom(strings.Fields("O B B1 B2 I E S B-A I-A E-A S-A I-B A_B A_E"))
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.SliceOfNDistinct(names, 1, 6, rapid.ID).Draw(t, "labels")
		paths := rapid.SliceOf(rapid.SliceOfN(rapid.Int32Range(0, int32(len(labels)-1)), 1, 5)).Draw(t, "paths")
		learnt := learnFromPaths(labels, paths)
		var stored Scheme
		if text, _ := json.Marshal(learnt); json.Unmarshal(text, &stored) != nil || !reflect.DeepEqual(stored.Resolve(labels), learnt) {
			t.Fatalf("%v was decoded as %v", learnt, stored.Resolve(labels))
		}
		for _, path := range paths {
			assertLegal(t, stored.NewRules(labels), path)
		}
	})
}

// encodings has, for several schemes, the spans A0-2 A2-3 B4-9 of a sentence of ten tokens.
var encodings = []struct {
	scheme Scheme
	path   string
}{
	{Scheme{Kind: BIO}, "B-A I-A B-A O B-B I-B I-B I-B I-B O"},
	{Scheme{Kind: IOB1}, "I-A I-A B-A O I-B I-B I-B I-B I-B O"},
	{Scheme{Kind: IOE2}, "I-A E-A E-A O I-B I-B I-B I-B E-B O"},
	{Scheme{Kind: IOE1}, "I-A E-A I-A O I-B I-B I-B I-B I-B O"},
	{Scheme{Kind: BIOES}, "B-A L-A U-A OTHER B-B I-B I-B I-B L-B OTHER"},
	{Scheme{Kind: BIOES}, "B-A E-A S-A O B-B B1-B B2-B M-B E-B O"},
	{Scheme{Kind: BIOES, RolePosition: Suffix}, "A_b A_e A_w o B_b B_m B_m B_m B_e o"},
}

func TestAppendPath(t *testing.T) {
	for _, c := range encodings {
		tags := c.scheme.NewTagset(strings.Fields(c.path))
		path := tags.AppendPath(nil, []Span{{0, 2, 0}, {2, 3, 0}, {4, 9, 1}}, 10)
		if actual := formatPath(tags, path); actual != c.path {
			t.Errorf("got %s, expected %s", actual, c.path)
		}
	}
}

func TestAppendPathIsLegalAndPreservesSpans(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(encodings).Draw(t, "encoding")
		tags := c.scheme.NewTagset(strings.Fields(c.path))
		var spans []Span
		var end int32
		for range rapid.IntRange(0, 5).Draw(t, "span count") {
			start := end + rapid.Int32Range(0, 1).Draw(t, "gap")
			end = start + rapid.Int32Range(1, 6).Draw(t, "length")
			spans = append(spans, Span{start, end, rapid.Int32Range(0, 1).Draw(t, "type")})
		}
		path := tags.AppendPath(nil, spans, int(end)+rapid.IntRange(0, 1).Draw(t, "trailing tokens"))
		if actual := tags.AppendSpans(nil, path); !slices.Equal(actual, spans) {
			t.Fatalf("%s has the spans %v, expected %v", formatPath(tags, path), actual, spans)
		}
		assertLegal(t, c.scheme.NewRules(tags.Names), path)
	})
}

func TestWordLabels(t *testing.T) {
	for labels, expected := range map[string]string{
		"B E M S": "S BE BMMME", "B B2 B3 E M S": "S BE BB2B3ME", "B I": "B BI BIIII", "E I": "E IE IIIIE",
	} {
		tags, actual := NewTagset(strings.Fields(labels)), ""
		for _, length := range []int{1, 2, 5} {
			for i := range length {
				actual += tags.Names[tags.FindWordLabel(i, i == length-1)]
			}
			actual += " "
		}
		if actual != expected+" " {
			t.Errorf("%s: got %s, expected %s", labels, actual, expected)
		}
	}
}

func TestParseKind(t *testing.T) {
	for name := range strings.SplitSeq(KindChoices, ", ") {
		if kind, err := ParseKind(strings.ToUpper(name)); kind == Unknown || err != nil {
			t.Error(name, err)
		}
	}
	if _, err := ParseKind("ioe"); err == nil {
		t.Error("accepted an unknown name")
	}
}

func TestCountTransitionsSkipsUnknownLabels(t *testing.T) {
	got := CountTransitions(2, slices.Values([][]int32{{-1, 0, 1, -2, 1}, {0, -1}}))
	if expected := []uint64{0, 1, 0, 0, 0, 1, 1, 0, 0}; !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}
