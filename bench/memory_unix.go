//go:build unix

package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"syscall"
)

// resetPeakRSS returns free memory to the system, and resets this process's peak RSS on Linux.
func resetPeakRSS() {
	debug.FreeOSMemory()
	os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // on failure, more measurements are only upper bounds
}

// getPeakRSS returns the peak RSS of an exited child. Linux initializes it to the parent's, so a value that does not
// exceed this process's peak is only an upper bound.
func getPeakRSS(child *os.ProcessState) memoryUsage {
	peak := int64(child.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return memoryUsage{Bytes: peak}
	}
	var selfUsage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &selfUsage)
	return memoryUsage{Bytes: peak << 10, AtMost: err != nil || peak <= int64(selfUsage.Maxrss)}
}
