package cli

import (
	"runtime"
	"runtime/debug"

	"example.com/crfkit/internal/memory"
)

// SetInitialGCThreshold delays the first garbage collection until the heap reaches the given size in MiB, so a short run has none.
// After it, GOGC is set to percent and the soft memory limit to the available memory.
func SetInitialGCThreshold(mebibytes, percent int) {
	const defaultHeapMinimumMiB = 4 // the runtime's first GC trigger at GOGC=100
	debug.SetGCPercent(100 * mebibytes / defaultHeapMinimumMiB)
	runtime.AddCleanup(new(*int), func(percent int) {
		debug.SetGCPercent(percent)
		memory.SetGCLimit()
	}, percent)
}
