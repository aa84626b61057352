//go:build !windows

package cli

import (
	"errors"
	"syscall"
)

// isClosedPipe reports whether err means that the reader of standard output has exited, as head does.
func isClosedPipe(err error) bool { return errors.Is(err, syscall.EPIPE) }
