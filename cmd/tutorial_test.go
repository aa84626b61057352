//go:build unix

package cmd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial follows docs/tutorial.md: it runs each sh block, saves the go
// block, and looks for each text block in the output of the commands before it.
func TestTutorial(t *testing.T) {
	buildCommands(t)
	checkout, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir, checkedCount := t.TempDir(), 0
	var output []byte
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/tutorial.md"), -1) {
		switch language, body := block[1], block[2]; language {
		case "sh":
			cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", body)
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "CRFKIT="+checkout, "PATH="+binDir+":"+os.Getenv("PATH"))
			output, err = cmd.CombinedOutput()
		case "go":
			err = os.WriteFile(filepath.Join(dir, "main.go"), []byte(body), 0o666)
		case "text":
			checkedCount++
			if !strings.Contains(string(output), body) {
				t.Errorf("the tutorial shows\n%sbut the output is\n%s", body, output)
			}
		}
		if err != nil {
			t.Fatalf("%s%v\n%s", block[2], err, output)
		}
	}
	if checkedCount == 0 {
		t.Error("the tutorial shows no output")
	}
}
