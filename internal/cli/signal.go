package cli

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
)

// ListStopSignals returns SIGINT, SIGHUP and SIGTERM, except those that the process inherited as ignored, as under nohup
// or in a shell's background job. The Go runtime never inherits an ignored SIGTERM, so the list is not empty.
func ListStopSignals() []os.Signal {
	return slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP, syscall.SIGTERM}, signal.Ignored)
}
