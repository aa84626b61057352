package corpus

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCRFsuite(t *testing.T) {
	tagging, training := Options{Format: CRFsuite}, Options{Format: CRFsuite, Labelled: true}
	runReadCases(t, []readCase{
		{"plain", "B\ta\tb c\nE\n\nS\td\n\n", training, "a,b c,B E|d,S|", ""},
		{"values", "B\ta:2\tb:\tc:-1.5e1\td:0\te:1\tf: 3 \nE\tg\n", training, "a=2,b,c=-15,d=0,e,f=3,B g,E|", ""},
		{"escapes", `B\:x` + "\t" + `a\:b\\:2` + "\t" + `\n\\\:` + "\t" + `c\` + "\n", training, `a:b\=2,\n\:,c\,B:x|`, ""},
		{"runs of tabs", "\tB\t\ta\t\n \t \nE\t:2\n", training, "a,B|=2,E|", ""},
		{"CRLF", "B\ta:2\r\nE\tb\r\n\r\nS\r\n", training, "a=2,B b,E|S|", ""},
		{"no last line end", "B\ta", training, "a,B|", ""},
		{"byte 0xff", "B\t\xff\nE\tb\n", training, "\xff,B b,E|", ""},
		{"concatenated files", "\ufeffB\ta\n\n\ufeffB\tb\n", training, "a,B|b,B|", ""},
		{"value on a label", "B:2\ta\n", training, "a,B|", ""},
		{"weights", "A\ta\n\n@weight:2\nB\n@weight:0.5\n\nC\n\n@weight:3\n\nD\n", training, "a,A|0.5*B|C|D|", ""},
		{"weight when tagging", "@weight:2\nB\ta\n", tagging, "2*a,B|", ""},
		{"any label when tagging", "@x:y\ta\n:\tb\n", tagging, "a,@x b,|", ""},
		{"text as a value", "A\ta\\:\n\nB\tx:abc\n", tagging, "a:,A|", `in:3: the value "abc" of the attribute "x"`},
		{"two colons", "B\ta:2:3\n", tagging, "", `in:1: the value "2:3"`},
		{"NaN", "B\ta:nan\n", tagging, "", `in:1: the value "nan"`},
		{"overflow", "B\ta:1e39\n", tagging, "", `in:1: the value "1e39"`},
		{"colon in a label", "B:PER\ta\n", training, "", `in:1: the value "PER" of the label "B"`},
		{"empty label", ":\ta\n", training, "", "in:1: the label is empty"},
		{"weight after a tab", "@weight\t2\n", training, "", "in:1: expected @weight:W"},
		{"negative weight", "@weight:-1\n", training, "", "in:1: expected @weight:W"},
		{"weight with attributes", "@weight:2\ta\n", training, "", "in:1: @weight:W must be alone"},
		{"unknown declaration", "@group:1\n", training, "", "in:1: unknown declaration"},
		{"NUL after escapes", "A\t\\:\\:\\:\\:\n\nB\t\x00\n", training, "::::,A|", "in:3: NUL"},
		{"spaces for tabs", "B a b\n", training, "", "in:1: the row has spaces but no tab"},
		{"columns", "a\tO\nb\tB-X\nc\tO\nd\tO\n", training, "", "in:1: this looks like one token and label a row"},
	})
}

func TestCRFsuiteFileEqualsBatchFromMemory(t *testing.T) {
	escaper := strings.NewReplacer(`\`, `\\`, ":", `\:`)
	rapid.Check(t, func(t *rapid.T) {
		var file strings.Builder
		var expected Batch
		expected.ResetAttributes()
		for range rapid.IntRange(1, 20).Draw(t, "rowCount") {
			file.WriteString("L\\:\t")
			for _, name := range rapid.SliceOf(rapid.StringMatching(`[a:\\é ]{1,70}`)).Draw(t, "names") {
				value := rapid.SampledFrom([]float32{1, 1, 0, -0.25}).Draw(t, "value")
				file.WriteString(escaper.Replace(name) + strings.TrimSuffix(fmt.Sprintf(":%g", value), ":1") + "\t")
				expected.AddAttribute([]byte(name), value)
			}
			file.WriteString("\n\n")
			expected.EndAttributeRow([]byte("L:"))
			expected.EndSentence()
		}
		actual, err := readAll(strings.NewReader(file.String()), Options{Format: CRFsuite, BatchBytes: 300})
		if err != nil || actual != formatBatch(&expected) {
			t.Fatalf("read %q, %v; expected %q", actual, err, formatBatch(&expected))
		}
	})
}

func TestAddAttributeDoesNotAllocate(t *testing.T) {
	var b Batch
	name := []byte("word:a")
	allocationCount := testing.AllocsPerRun(10, func() {
		b.ResetAttributes()
		b.AddAttribute(name, 2)
		b.EndAttributeRow(nil)
		b.SetWeight(3)
		b.EndSentence()
	})
	if actual := formatBatch(&b); allocationCount != 0 || actual != "3*word:a=2,|" {
		t.Errorf("%v allocations gave %q", allocationCount, actual)
	}
}
