package atomicfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"testing"
)

func TestLinksAreFollowed(t *testing.T) {
	setUpOldModel(t)
	requireNoError(t, os.Mkdir("links", 0o777))
	for link, target := range map[string]string{"links/first": "../model", "second": "links/first", "dangling": "links/made", "loop": "loop"} {
		requireNoError(t, os.Symlink(target, link))
	}
	requireNoError(t, Write("second", writeNew))
	requireNoError(t, Write("dangling", writeNew))
	assertContent(t, "model", "new")
	assertContent(t, "links/made", "new")
	assertErrorContains(t, Check("loop"), "symbolic links")
	assertErrorContains(t, Check("second", "model"), "it is the input")
	requireNoError(t, os.Link("model", "hard"))
	assertErrorContains(t, Check("hard", "model"), "it is the input")
}

func TestPermissionsArePreserved(t *testing.T) {
	setUpOldModel(t)
	for _, mode := range []os.FileMode{0o600, 0o666} {
		requireNoError(t, os.Chmod("model", mode))
		requireNoError(t, Write("model", writeNew))
		info, err := os.Stat("model")
		requireNoError(t, err)
		if info.Mode() != mode {
			t.Errorf("got %v, expected %v", info.Mode(), mode)
		}
	}
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anything")
	}
	setUpOldModel(t)
	requireNoError(t, os.Chmod("model", 0o444))
	assertErrorContains(t, Check("model"), "permission denied")
}

func TestFIFOIsWrittenDirectly(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, syscall.Mkfifo("fifo", 0o666))
	requireNoError(t, Check("fifo")) // with no reader yet
	written := make(chan error)
	go func() { written <- Write("fifo", writeNew) }()
	assertContent(t, "fifo", "new")
	requireNoError(t, <-written)
	assertDirectoryEntries(t, "fifo")
}

func TestOpenDescriptorIsWrittenDirectly(t *testing.T) {
	setUpOldModel(t)
	shell, err := os.OpenFile("model", os.O_RDWR|os.O_APPEND, 0) // as in ">> model"
	requireNoError(t, err)
	defer shell.Close()
	requireNoError(t, Write(fmt.Sprint("/dev/fd/", shell.Fd()), writeNew))
	if got, err := io.ReadAll(shell); string(got) != "oldnew" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDevices(t *testing.T) {
	requireNoError(t, Check(os.DevNull, os.DevNull))
	requireNoError(t, Write(os.DevNull, writeNew))
	if err := Write("/dev/full", writeNew); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}

func TestUncommittedOutputHasNoDirectoryEntry(t *testing.T) {
	t.Chdir(t.TempDir())
	probe := createUnnamed(".", 0o666)
	if probe == nil {
		t.Skip("this file system has no unnamed files")
	}
	probe.Close()
	requireNoError(t, Write("model", func(w io.Writer) error {
		defer assertDirectoryEntries(t)
		return writeNew(w)
	}))
	assertDirectoryEntries(t, "model")
}

// encodeACL returns the attribute for user::rw-, user:65534:rw-, group::---, mask::rw-, other::---.
func encodeACL() []byte {
	type entry struct {
		Tag, Permissions uint16
		ID               int32
	}
	acl, _ := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian, []entry{{1, 6, -1}, {2, 6, 65534}, {4, 0, -1}, {0x10, 6, -1}, {0x20, 0, -1}})
	return acl
}

func TestACLIsPreserved(t *testing.T) {
	setUpOldModel(t)
	requireNoError(t, os.WriteFile("plain", nil, 0o640))
	if err := syscall.Setxattr("model", aclAttribute, encodeACL(), 0); err != nil {
		t.Skip("the file system has no ACLs: ", err)
	}
	requireNoError(t, Write("model", writeNew))
	acl := make([]byte, maxAttributeBytes)
	size, err := syscall.Getxattr("model", aclAttribute, acl)
	if err != nil || !bytes.Equal(acl[:size], encodeACL()) {
		t.Errorf("the ACL changed; error: %v", err)
	}

	requireNoError(t, syscall.Setxattr(".", "system.posix_acl_default", encodeACL(), 0))
	requireNoError(t, Write("plain", writeNew))
	if _, err := syscall.Getxattr("plain", aclAttribute, acl); err != syscall.ENODATA {
		t.Errorf("a file without an ACL inherited the directory's; error: %v", err)
	}
}

func TestOtherUsersFileInStickyDirectoryIsRefused(t *testing.T) {
	setUpOldModel(t)
	existing, err := os.Stat("model")
	requireNoError(t, err)
	otherUserID := os.Geteuid() + 1
	requireNoError(t, checkStickyDirectory(".", existing, otherUserID))
	requireNoError(t, os.Chmod(".", 0o777|os.ModeSticky))
	requireNoError(t, checkStickyDirectory(".", existing, os.Geteuid()))
	assertErrorContains(t, checkStickyDirectory(".", existing, otherUserID), "sticky bit")
}

func TestSameFile(t *testing.T) {
	setUpOldModel(t)
	requireNoError(t, os.Symlink("missing", "dangling"))
	absolute, err := os.Getwd()
	requireNoError(t, err)
	for paths, expected := range map[[2]string]bool{
		{"model", "./model"}:               true,
		{"missing", "dangling"}:            true,
		{"missing", absolute + "/missing"}: true,
		{"missing", "other"}:               false,
		{"missing", "model"}:               false,
		{os.DevNull, os.DevNull}:           false,
	} {
		if SameFile(paths[0], paths[1]) != expected || SameFile(paths[1], paths[0]) != expected {
			t.Errorf("%q: expected %v", paths, expected)
		}
	}
}
