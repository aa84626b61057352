package atomicfile

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed returns an O_TMPFILE file in directory, which the kernel deletes on exit unless linkUnnamed is called. It
// returns nil if the file system does not support O_TMPFILE or /proc is not mounted.
func createUnnamed(directory string, mode fs.FileMode) *os.File {
	f, err := os.OpenFile(directory, os.O_WRONLY|unix.O_TMPFILE, mode)
	if err != nil {
		return nil
	}
	if _, err := os.Stat(getDescriptorPath(f)); err != nil {
		f.Close()
		return nil
	}
	return f
}

func linkUnnamed(f *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, getDescriptorPath(f), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func getDescriptorPath(f *os.File) string { return fmt.Sprint("/proc/self/fd/", f.Fd()) }
