package corpus

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var jsonlOptions = Options{Format: JSONL, Labelled: true, Unit: WordUnit, SplitsTokensAtSpans: true}

const labelStudioTask = `{"id":1,"annotations":[{"was_cancelled":true,"result":[]},{"result":[{"type":"choices","value":{"choices":["x"]}},` +
	`{"value":{"start":2,"end":10,"text":"New\\nYork","labels":["LOC"]},"from_name":"ner","to_name":"t","type":"labels"}]}],"data":{"body":"😀 New\nYork."}}`

func TestJSONLDialectsAgree(t *testing.T) {
	var cases []readCase
	for name, record := range map[string]string{
		"Prodigy":              `{"text":"😀 New York.","spans":[{"start":2,"end":10,"label":"LOC"}],"answer":"accept","meta":{"a":[1e3,null]}}`,
		"Prodigy with tokens":  `{"text":"😀\nNew York.","tokens":[{"start":0,"end":1},{"start":1,"end":2},{"text":"New","start":2,"end":5,"id":2},{"start":6,"end":10},{"start":10,"end":11}],"spans":[{"start":2,"end":10,"label":"LOC"}]}`,
		"escaped":              `{"t\u0065xt":"\ud83d\ude00 New York.","spans":[{"start":2.0,"end":10.0,"label":"L\u004fC"}]}`,
		"spaCy":                `{"text": "😀 New York.", "ents": [{"start": 2, "end": 10, "label": "LOC"}], "spans": {"sc": []}}`,
		"spaCy triples":        `{"text":"😀 New York.","entities":[[2,10,"LOC"]]}`,
		"doccano":              `{"id":1,"text":"😀 New York.","label":[[3,11,"LOC"]],"Comments":[]}`,
		"doccano, imported":    `{"id":1,"data":"😀 New York.","label":[[2,10,"LOC"],[2,10,"LOC"]]}`,
		"doccano relations":    `{"text":"😀 New York.","entities":[{"id":7,"label":"LOC","start_offset":3,"end_offset":11}],"relations":[]}`,
		"Label Studio":         "[" + labelStudioTask + "]",
		"Label Studio minimal": "[\n  {\n    \"text\": \"😀 New York.\",\n    \"label\": [\n {\"start\": 3, \"end\": 11, \"text\": \"New York\", \"labels\": [\"LOC\"]}]\n  }\n]\n",
		"Hugging Face":         `{"id":"0","ner_tags":["O","B-LOC","I-LOC","O"],"tokens":["😀","New","York","."]}`,
		"indented object":      "{\r\n \"text\": \"😀 New York.\",\r\n \"spans\": [[1, 10, \"LOC\"]], \"label\": \"news\"\r\n}\r\n",
	} {
		cases = append(cases, readCase{name, record, jsonlOptions, "😀,O New,B-LOC York,I-LOC .,O|", ""})
	}
	runReadCases(t, cases)
}

func TestJSONL(t *testing.T) {
	const good = `{"text":"a","spans":[]}` + "\n"
	o := jsonlOptions
	withSpans := func(spans string) string { return good + `{"text":"ab cd","spans":[` + spans + "]}\n" }
	runReadCases(t, []readCase{
		{"blank lines and CRLF", "\ufeff\r\n" + strings.TrimSpace(good) + "\r\n \n" + good, o, "a,O|a,O|", ""},
		{"rejected", `{"text":"b","answer":"reject"}` + "\n" + `{"text":"c","answer":"accept"}`, o, "c,O|", ""},
		{"rejected span", withSpans(`{"start":0,"end":5,"label":"Y","answer":"reject"},{"start":0,"end":2,"label":"X","answer":"accept"}`), o, "a,O|ab,B-X cd,O|", ""},
		{"task without annotations", `[{"data":{"text":"a"},"annotations":[]}]`, o, "", ""},
		{"empty array", "[ ]", o, "", ""},
		{"unlabelled", `{"text":"It's 3.5","answer":"reject"}` + "\n" + `{"tokens":["a b"],"ner_tags":[3]}`, Options{Format: JSONL, Unit: WordUnit}, "It's 3.5|a b|", ""},
		{"characters", `{"text":"ab"}`, Options{Format: JSONL}, "a b|", ""},
		{"adjacent spans", withSpans(`[3,5,"X"],[0,2,"X"]`), o, "a,O|ab,B-X cd,B-X|", ""},
		{"spaces around labels", withSpans(`[0,2," X "]`) + `{"tokens":["a"],"ner_tags":["B-X "]}`, o, "a,O|ab,B-X cd,O|a,B-X|", ""},
		{"span inside tokens", withSpans(`[1,4,"X"]`), o, "a,O|a,O b,B-X c,I-X d,O|", ""},
		{"overlap", withSpans(`[0,5,"X"],[3,5,"Y"]`), o, "a,O|", `in:2: the spans [0, 5) "X" and [3, 5) "Y" overlap`},
		{"past the text", withSpans(`[3,6,"X"]`), o, "a,O|", "in:2: the span [3, 6) is not a range of the text, whose length is 5"},
		{"reversed", withSpans(`[3,1,"X"]`), o, "a,O|", "in:2: the span [3, 1) is not a range"},
		{"only a space", withSpans(`[2,3,"X"]`), o, "a,O|", "in:2: the span [2, 3) is empty"},
		{"negative", withSpans(`[-1,3,"X"]`), o, "a,O|", "in:2: expected an offset"},
		{"other text", withSpans(`{"start":0,"end":2,"label":"X","text":"cd"}`), o, "a,O|", `in:2: the span [0, 2) is "ab" in the text`},
		{"no label", withSpans(`{"start":0,"end":2}`), o, "a,O|", `in:2: the span [0, 2) has no "label"`},
		{"no spans", `{"text":"a"}`, o, "", "in:1: the record has no spans"},
		{"no text", `{"body":"a"}`, o, "", "in:1: the record has neither"},
		{"class numbers", `{"tokens":["a"],"ner_tags":[0]}`, o, "", `in:1: "ner_tags" must hold the names`},
		{"too few labels", `{"tokens":["a","b"],"ner_tags":["O"]}`, o, "", `in:1: the record has 2 "tokens" but 1`},
		{"truncated line", good + `{"text":"a`, o, "a,O|", "in:2: invalid JSON"},
		{"error in an array", "[" + good + ",\n\n{}]", o, "a,O|", "in: record 2: the record has neither"},
		{"truncated array", "[" + good + ",", o, "a,O|", "in: the JSON is truncated"},
		{"raw text", "Hello\n", o, "", "in:1: expected a JSON object"},
		{"doccano's grapheme clusters", `{"text":"👩‍🎨\r\nAnn Lee","label":[[2,5,"X"]]}`, o, "👩‍🎨,O Ann,B-X Lee,O|", ""},
		{"invalid span in a task", `{"annotations":[{"result":[{"value":{"start":0},"type":"labels"}]}],"data":{"text":"a"}}`, o, "", `in:1: a span or token lacks`},
		{"line feed in a string of an array", "[" + good + `,{"text":"a` + "\n" + `b","spans":[]}]`, o, "a,O|", "in: record 2: invalid JSON"},
		{"as text", good, Options{Format: Text}, "", "in:1: this looks like JSON, not input_format=text; use input_format=jsonl"},
		{"as tokens", "[" + good + "]", Options{Format: Tokens}, "", "in:1: this looks like JSON, not input_format=tokens"},
		{"as columns", good, Options{}, "", "in:1: this looks like JSON, not input_format=columns; use input_format=jsonl"},
	})
}

func TestUnalignedSpansAreReportedAndNotRevealed(t *testing.T) {
	o := jsonlOptions
	o.SplitsTokensAtSpans = false
	reader, _ := NewReader(strings.NewReader(`{"text":"","answer":"ignore"}`+"\n"+`{"text":"Levi's x","spans":[[0,4,"A"],[7,8,"B"]]}`+"\n"), "in", o)
	var b Batch
	if reader.Next(&b) != nil || b.Parse() != nil || formatBatch(&b) != "Levi's,O x,B-B|" || len(b.UnalignedSpans) != 1 || string(b.Bytes(b.UnalignedSpans[0].Type)) != "A" {
		t.Errorf("sentences = %q, unaligned spans = %v", formatBatch(&b), b.UnalignedSpans)
	}
	expected := []string{"in: records skipped as rejected, ignored or not annotated: 1", "in:2: a span starts or ends inside a token (1 in the file); they count as missed"}
	if !slices.Equal(reader.Warnings(), expected) {
		t.Errorf("warnings = %q", reader.Warnings())
	}
}

// assertAcceptsOnlyValidJSON checks the cursor against the standard library.
func assertAcceptsOnlyValidJSON(t rapid.TB, line string) {
	for _, isLabelled := range []bool{false, true} {
		o := jsonlOptions
		o.Labelled = isLabelled
		_, err := readAll(strings.NewReader(line), o)
		isValid := jsontext.Value(line).IsValid(LenientJSON...)
		if err == nil && !isValid && strings.HasPrefix(line, `{"`) && !strings.Contains(line, "\n") {
			t.Fatalf("accepted the invalid JSON %q", line)
		}
	}
}

var jsonlSeeds = []string{
	labelStudioTask,
	`{"text":"é😀a b","tokens":[{"start":0,"end":3,"id":0},{"start":4,"end":5}],"label":[[1,3,"X"],[5,6,"Y"]]}`,
	`{"tokens":["a","\""],"ner_tags":["O","B-X"],"n":10}`,
}

func TestEditedRecordsAreValidOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom(jsonlSeeds).Draw(t, "seed")
		for range 20 {
			offset := rapid.IntRange(0, len(line)-1).Draw(t, "offset")
			assertAcceptsOnlyValidJSON(t, line[:offset]+rapid.StringMatching(`["\\,:{}\[\]019 ]?`).Draw(t, "edit")+line[offset+1:])
		}
	})
}

func TestOffsetsOfEachLengthAreParsed(t *testing.T) {
	for _, expected := range []int{0, 7, 10, 99, 305, 1000, 9999, 10000, 123456789} {
		c := jsonCursor{text: fmt.Appendf(nil, `%d,"end":12}`, expected)}
		if actual := c.readInteger(); actual != expected || !c.accept(',') {
			t.Errorf("readInteger() = %d, %v; expected %d", actual, c.err, expected)
		}
	}
}

func FuzzJSONL(f *testing.F) {
	for _, seed := range jsonlSeeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) { assertAcceptsOnlyValidJSON(t, line) })
}
