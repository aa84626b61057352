package report

import (
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// renderInBrowser returns the DOM that Chromium builds from page, after its scripts have run.
func renderInBrowser(t *testing.T, page string) string {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on PATH")
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
		t.Fatal(err)
	}
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --dump-dom")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	dom, err := exec.CommandContext(t.Context(), chromium, append(args, "--user-data-dir="+t.TempDir(), "file://"+path)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(dom)
}

func TestBrowserShowsMarkupAsText(t *testing.T) {
	// A browser serializes text with its angle brackets escaped, and elements without.
	dom := renderInBrowser(t, renderMarkupPage(t))
	text := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(markup)
	for element, expected := range map[string]string{
		"the title":         "<title>" + text + "</title>",
		"the heading":       "<h1>" + text + "</h1>",
		"a row":             "<th>" + text + "</th>",
		"a column":          "<th><span>" + text + "</span></th>",
		"a confusion":       "<b>" + text + "</b> tagged as",
		"a token":           `focus">` + text + "<del>",
		"a gold label":      "<ins>" + text + "</ins>",
		"a predicted label": "<del>" + text + "</del>",
	} {
		if !strings.Contains(dom, expected) {
			t.Errorf("%s is not text", element)
		}
	}
	if !strings.Contains(dom, `title="&quot;`) || !strings.Contains(html.UnescapeString(dom), markup+` then O: -2.000"`) {
		t.Error("a tooltip is not text")
	}
	if strings.Contains(dom, "<script>") || strings.Contains(dom, "<img>") {
		t.Error("the markup became elements")
	}
}
