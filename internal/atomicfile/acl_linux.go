package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	aclAttribute      = "system.posix_acl_access"
	maxAttributeBytes = 64 << 10 // XATTR_SIZE_MAX
)

// copyACL gives file the POSIX ACL of the file at path. If that has none, it removes the one that
// file inherited from its directory.
func copyACL(file *os.File, path string) error {
	acl := make([]byte, maxAttributeBytes)
	size, err := unix.Getxattr(path, aclAttribute, acl)
	if err == nil {
		return unix.Fsetxattr(int(file.Fd()), aclAttribute, acl[:size], 0)
	}
	if errors.Is(err, unix.ENODATA) {
		err = unix.Fremovexattr(int(file.Fd()), aclAttribute)
	}
	if errors.Is(err, unix.ENODATA) || errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	return err
}
