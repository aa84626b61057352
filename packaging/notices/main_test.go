package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoticesCoverLinkedCodeAndEmbeddedFonts(t *testing.T) {
	t.Chdir("../..")
	var text strings.Builder
	if err := writeNotices(&text, []string{"./cmd/..."}); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{
		"The Go runtime", "The Go Authors", "github.com/spf13/cobra v", "Apache License",
		"--- zstd/internal/xxhash/LICENSE.txt", "SIL OPEN FONT LICENSE", "The FreeType Project LICENSE",
	} {
		if !strings.Contains(text.String(), expected) {
			t.Errorf("the notices lack %q", expected)
		}
	}
	if strings.Contains(text.String(), "honnef.co") {
		t.Error("the notices list a tool that is not linked")
	}
}

func TestComponentWithoutLicenceIsAnError(t *testing.T) {
	c := component{title: "module", root: t.TempDir()}
	if err := os.WriteFile(filepath.Join(c.root, "license_test.go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if files, err := c.findNoticeFiles(); err == nil {
		t.Errorf("found %v, expected an error", files)
	}
}
