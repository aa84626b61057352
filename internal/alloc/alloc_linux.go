package alloc

import "golang.org/x/sys/unix"

// These are only hints, so errors are ignored.

func adviseHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
func adviseUnneeded(b []byte)  { _ = unix.Madvise(b, unix.MADV_DONTNEED) }
