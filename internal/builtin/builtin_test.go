package builtin

import (
	"strings"
	"testing"

	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/template"
)

func TestTemplatesNeedOneColumn(t *testing.T) {
	for _, builtin := range templates {
		found, err := Find(builtin.Name)
		if err != nil {
			t.Fatal(err)
		}
		text, err := found.FormatText(option.Setting.String, nil)
		if err != nil {
			t.Fatal(err)
		}
		set, err := template.Parse(found.Name, text)
		if err != nil {
			t.Fatal(err)
		}
		if set.Columns() != 1 || len(set.Bigram) != 1 {
			t.Errorf("%s needs %d columns and has %d B lines, expected 1 and 1", found.Name, set.Columns(), len(set.Bigram))
		}
	}
}

func TestUnknownNameErrorListsValidNames(t *testing.T) {
	if _, err := Find("builtin:chunk"); err == nil || !strings.Contains(err.Error(), "builtin:cws, builtin:pos, builtin:ner") {
		t.Errorf("error = %v", err)
	}
}
