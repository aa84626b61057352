package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertErrorContains(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, expected an error containing %q", err, text)
	}
}

// setUpOldModel changes to an empty directory and creates the file "model" with the content "old".
func setUpOldModel(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, os.WriteFile("model", []byte("old"), 0o666))
}

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func assertContent(t *testing.T, path, expected string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != expected {
		t.Errorf("%s contains %q, %v; expected %q", path, got, err, expected)
	}
}

func assertDirectoryEntries(t *testing.T, expected ...string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	requireNoError(t, err)
	if !slices.EqualFunc(entries, expected, func(e os.DirEntry, name string) bool { return e.Name() == name }) {
		t.Errorf("the directory contains %v, expected %v", entries, expected)
	}
}

func TestOldFileIsUnchangedUntilCommit(t *testing.T) {
	setUpOldModel(t)
	requireNoError(t, Write("model", func(w io.Writer) error {
		defer assertContent(t, "model", "old")
		return writeNew(w)
	}))
	assertContent(t, "model", "new")
	assertDirectoryEntries(t, "model")
}

func TestFailedWriteLeavesNoFile(t *testing.T) {
	setUpOldModel(t)
	for _, path := range []string{"model", "other"} {
		assertErrorContains(t, Write(path, func(w io.Writer) error { return errors.Join(writeNew(w), errors.New("write failed")) }), "write failed")
	}
	assertContent(t, "model", "old")
	assertDirectoryEntries(t, "model")
}

func TestCheck(t *testing.T) {
	setUpOldModel(t)
	requireNoError(t, Check("model", "missing", "-"))
	requireNoError(t, Check("other", "model"))
	requireNoError(t, Check(strings.Repeat("n", 200)))
	assertErrorContains(t, Check("./model", "other", "model"), "cannot write ./model: it is the input model")
	assertErrorContains(t, Check("missing/model"), "cannot write missing/model")
	assertErrorContains(t, Check("missing/"), "cannot write missing/")
	assertErrorContains(t, Check("model/model"), "cannot write model/model")
	assertErrorContains(t, Check("."), "it is a directory")
	assertErrorContains(t, Check(""), "empty")
	assertContent(t, "model", "old")
	assertDirectoryEntries(t, "model")
}

func TestOutputIsKeptAfterFailedRename(t *testing.T) {
	t.Chdir(t.TempDir())
	err := Write("model", func(w io.Writer) error { return errors.Join(writeNew(w), os.Mkdir("model", 0o777)) })
	assertErrorContains(t, err, "the output is in ")
	_, temporaryPath, _ := strings.Cut(fmt.Sprint(err), "the output is in ")
	assertContent(t, temporaryPath, "new")
}
