//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// These systems have no Unix owners and no sticky bit: a new file inherits access rights from its directory.

func copyOwner(*os.File, fs.FileInfo) (sameGroup bool) { return true }

func checkStickyDirectory(string, fs.FileInfo, int) error { return nil }
