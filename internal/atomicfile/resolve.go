package atomicfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxSymlinks = 64

// resolveTarget returns the file now at path, or nil, and the path to rename onto, or "" if path must be written directly.
func resolveTarget(path string) (existing fs.FileInfo, target string, err error) {
	if path == "" {
		return nil, "", errors.New("the path is empty")
	}
	existing, err = os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		existing = nil
	case err != nil:
		return nil, "", err
	case existing.IsDir():
		return nil, "", errors.New("it is a directory")
	case !existing.Mode().IsRegular():
		return existing, "", nil
	}
	target, err = resolveSymlinks(path)
	return existing, target, err
}

// resolveSymlinks resolves the links in path, the last of which may dangle. It returns "" if they pass through an open
// file descriptor, as /dev/stdout does: after a rename onto that file, the shell's descriptor would refer to the old
// inode.
func resolveSymlinks(path string) (string, error) {
	for range maxSymlinks {
		directory, name := filepath.Split(path)
		directory, err := filepath.EvalSymlinks(cmp.Or(directory, "."))
		if err != nil {
			return "", err
		}
		if directory == "/dev/fd" || strings.HasPrefix(directory, "/proc/") && filepath.Base(directory) == "fd" {
			return "", nil
		}
		path = filepath.Join(directory, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		path = link
		if !filepath.IsAbs(link) {
			path = directory + string(filepath.Separator) + link // not Join, which would resolve ".." before links
		}
	}
	return "", errors.New("too many symbolic links")
}

// SameFile reports whether two output paths lead to the same regular file, which need not exist yet.
func SameFile(pathA, pathB string) bool {
	existingA, targetA, errA := resolveTarget(pathA)
	existingB, targetB, errB := resolveTarget(pathB)
	switch {
	case errA != nil || errB != nil:
		return false
	case existingA != nil || existingB != nil:
		return existingA != nil && existingA.Mode().IsRegular() && os.SameFile(existingA, existingB)
	}
	directoryA, _ := os.Stat(filepath.Dir(targetA))
	directoryB, _ := os.Stat(filepath.Dir(targetB))
	return os.SameFile(directoryA, directoryB) && filepath.Base(targetA) == filepath.Base(targetB)
}
