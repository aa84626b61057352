//go:build !linux

package atomicfile

import "os"

// copyACL is implemented only on Linux. Elsewhere a new file inherits its directory's ACL.
func copyACL(*os.File, string) error { return nil }
