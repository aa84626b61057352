//go:build unix

package atomicfile

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the group and owner of existing, where permitted, and reports whether the groups now match.
func copyOwner(file *os.File, existing fs.FileInfo) (sameGroup bool) {
	stat := getStat(existing)
	file.Chown(-1, int(stat.Gid))
	file.Chown(int(stat.Uid), -1)
	info, err := file.Stat()
	return err == nil && getStat(info).Gid == stat.Gid
}

// checkStickyDirectory returns an error if the sticky bit of directory forbids userID to rename onto existing.
// Only root and the owners of the file and of the directory may.
func checkStickyDirectory(directory string, existing fs.FileInfo, userID int) error {
	info, err := os.Stat(directory)
	if err != nil || info.Mode()&fs.ModeSticky == 0 {
		return err
	}
	if userID == 0 || userID == int(getStat(existing).Uid) || userID == int(getStat(info).Uid) {
		return nil
	}
	return fmt.Errorf("it belongs to another user, and directory %s has the sticky bit, so it cannot be replaced", directory)
}

func getStat(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }
