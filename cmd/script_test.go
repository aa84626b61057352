// Package cmd_test tests crflearn and crftest as whole programs.
package cmd_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

// binDir holds the commands under test.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "crfkit-bin"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var buildOnce = sync.OnceValue(func() error {
	// Walking the sources makes them inputs of go test's result cache.
	for _, dir := range []string{".", "../internal"} {
		if err := filepath.Walk(dir, func(_ string, _ fs.FileInfo, err error) error { return err }); err != nil {
			return err
		}
	}
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", binDir, "./...").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// buildCommands puts both commands in binDir.
func buildCommands(t *testing.T) {
	t.Helper()
	if err := buildOnce(); err != nil {
		t.Fatal(err)
	}
}

// TestScript runs testdata/script/*.txtar; testdata/script/README lists what they may use.
func TestScript(t *testing.T) {
	buildCommands(t)
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", binDir+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("BIN", binDir)
			env.Setenv("TESTDATA", filepath.Join(root, "testdata"))
			env.Setenv("CORPORA", os.Getenv("CRFKIT_CORPORA"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "corpora" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv("CRFKIT_CORPORA") != "", nil
		},
	})
}

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status":   scriptStatus,
	"bytes":    scriptBytes,
	"compress": scriptCompress,
}

func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N program [argument...]")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, expected %s", status, args[0])
	}
}

func scriptBytes(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: bytes file [N*]text...")
	}
	var content strings.Builder
	for _, arg := range args[1:] {
		repeatCount := 1
		if count, text, found := strings.Cut(arg, "*"); found {
			if n, err := strconv.Atoi(count); err == nil {
				repeatCount, arg = n, text
			}
		}
		text, err := strconv.Unquote(`"` + arg + `"`)
		ts.Check(err)
		content.WriteString(strings.Repeat(text, repeatCount))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content.String()), 0o666))
}

func scriptCompress(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: compress file file.gz|file.zst")
	}
	plain := []byte(ts.ReadFile(args[0]))
	file, err := os.Create(ts.MkAbs(args[1]))
	ts.Check(err)
	defer file.Close()
	if filepath.Ext(args[1]) == ".zst" {
		_, err = file.Write(zstd.EncodeTo(nil, plain))
		ts.Check(err)
		return
	}
	w := gzip.NewWriter(file)
	_, err = w.Write(plain)
	ts.Check(errors.Join(err, w.Close()))
}
