// Package atomicfile writes output files so that an error or the death of the process never corrupts the previous file.
//
// A regular file is written to a temporary file in its directory, which is renamed onto it when complete. Symbolic links
// are followed. The mode, the owner and, on Linux, the ACL are preserved. Other files, such as a FIFO or /dev/stdout, are
// written directly.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is an uncommitted output. Finish it with Commit or Discard; a deferred Discard is always safe.
type File struct {
	file          *os.File
	path          string // as given by the user, for messages
	targetPath    string // the path that Commit replaces; "" if file is written directly
	temporaryPath string // the name of file before the rename; an unnamed file is linked to it on commit
	isComplete    bool
}

// Check returns an error if path is not writable or is one of inputs, where "-" is standard input. It leaves no file
// behind and opens no FIFO, so it can be called before a long computation.
func Check(path string, inputs ...string) error {
	existing, target, err := resolveTarget(path)
	if err != nil {
		return wrapPathError(path, err)
	}
	if input, found := findInput(existing, inputs); found {
		return fmt.Errorf("cannot write %s: it is the input %s", path, input)
	}
	if target == "" {
		return nil
	}
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

// findInput returns the input that is the same regular file as output, which may be nil. The input "-" is standard input.
func findInput(output fs.FileInfo, inputs []string) (input string, found bool) {
	if output == nil || !output.Mode().IsRegular() {
		return "", false
	}
	for _, input := range inputs {
		info, err := os.Stat(input)
		if input == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(output, info) {
			return input, true
		}
	}
	return "", false
}

// CheckStdout returns an error if standard output is redirected to one of the inputs, as in "command file >> file".
func CheckStdout(inputs ...string) error {
	stdout, _ := os.Stdout.Stat()
	if input, found := findInput(stdout, inputs); found {
		return fmt.Errorf("cannot write standard output: it is the input %s", input)
	}
	return nil
}

// Write replaces path with the output of write. If write fails, path is unchanged.
func Write(path string, write func(w io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return f.Commit()
}

// Create opens an output for path.
func Create(path string) (*File, error) {
	existing, target, err := resolveTarget(path)
	f := &File{path: path, targetPath: target}
	switch {
	case err != nil:
	case target == "":
		f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	default:
		err = f.createTemporary(existing)
	}
	if err != nil {
		return nil, wrapPathError(path, err)
	}
	return f, nil
}

// createTemporary creates the file that Commit renames onto f.target, with the access rights of existing unless that is nil.
func (f *File) createTemporary(existing fs.FileInfo) (err error) {
	directory := filepath.Dir(f.targetPath)
	mode := fs.FileMode(0o666)
	if existing != nil {
		if err := checkReplaceable(f.targetPath, existing); err != nil {
			return err
		}
		mode = 0o600 // until copyAccessRights has run
	}
	f.temporaryPath = filepath.Join(directory, ".crfkit-"+rand.Text()[:12]+".tmp")
	f.file = createUnnamed(directory, mode)
	if f.file == nil {
		f.file, err = os.OpenFile(f.temporaryPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if existing == nil {
		return err
	}
	if err != nil {
		return fmt.Errorf("cannot create temporary file in directory %s: %v", directory, errors.Unwrap(err))
	}
	if err := copyAccessRights(f.file, f.targetPath, existing); err != nil {
		f.Discard()
		return fmt.Errorf("cannot preserve its ACL: %v", err)
	}
	return nil
}

// checkReplaceable returns an error if the file at path is read-only, which a rename would ignore, or if a rename onto it is forbidden.
func checkReplaceable(path string, existing fs.FileInfo) error {
	probe, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	probe.Close()
	return checkStickyDirectory(filepath.Dir(path), existing, os.Geteuid())
}

// copyAccessRights gives file the owner, ACL and mode of existing, the file at path.
// Some file systems refuse chown and chmod, which is not a reason to lose the output.
func copyAccessRights(file *os.File, path string, existing fs.FileInfo) error {
	mode := existing.Mode().Perm()
	if sameGroup := copyOwner(file, existing); !sameGroup {
		mode &= 0o707 | mode<<3 // the new group's members had only the rights of others
	}
	if err := copyACL(file, path); err != nil {
		return err
	}
	file.Chmod(mode)
	return nil
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, wrapPathError(f.path, err)
}

// Commit replaces the path with the output.
func (f *File) Commit() error { return CommitAll(f) }

// CommitAll commits the files in order. It replaces no path until all are on disk, so a failed write changes none.
func CommitAll(files ...*File) error {
	for _, f := range files {
		if err := f.syncAndClose(); err != nil {
			f.Discard()
			return wrapPathError(f.path, err)
		}
	}
	for _, f := range files {
		f.isComplete = true
	}
	for i, f := range files {
		if f.targetPath == "" {
			continue
		}
		if err := os.Rename(f.temporaryPath, f.targetPath); err != nil { // for example, onto a file that is mounted into a container
			err = fmt.Errorf("%w; the output is in %s", wrapPathError(f.path, err), f.temporaryPath)
			for _, later := range files[i+1:] {
				if later.targetPath != "" {
					err = fmt.Errorf("%w, and that for %s in %s", err, later.path, later.temporaryPath)
				}
			}
			return err
		}
	}
	return nil
}

// syncAndClose leaves the complete output on disk under its temporary name.
func (f *File) syncAndClose() error {
	if f.targetPath == "" {
		return f.file.Close()
	}
	err := f.file.Sync()
	if err == nil && f.file.Name() != f.temporaryPath {
		err = linkUnnamed(f.file, f.temporaryPath)
	}
	return cmp.Or(err, f.file.Close())
}

// Discard closes the output, and removes the temporary file unless it is complete.
func (f *File) Discard() {
	f.file.Close()
	if f.targetPath != "" && !f.isComplete {
		os.Remove(f.temporaryPath)
	}
}

// wrapPathError adds path to err, replacing any temporary path that err names.
func wrapPathError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}
