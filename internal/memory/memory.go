// Package memory reports how many more bytes the process may allocate.
//
// The Go runtime cannot recover from a failed allocation, and a cgroup kills a process that exceeds its limit,
// so code that is about to make a large allocation calls Check first.
package memory

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// Unlimited is the available size when no limit is known.
const Unlimited = math.MaxInt64

// MinCheckedBytes is the smallest allocation that Check compares with the limits.
// Reading them would slow a short run, and the margins of the limits cover smaller allocations.
const MinCheckedBytes = 8 << 20

// A LimitError reports an allocation that exceeds the available memory.
type LimitError struct {
	RequiredBytes, AvailableBytes int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("needs %s of memory, but only %s is available",
		humanize.IBytes(uint64(e.RequiredBytes)), humanize.IBytes(uint64(e.AvailableBytes)))
}

// Check returns a *LimitError if the process cannot allocate requiredBytes more. The message has no subject:
// wrap it as in fmt.Errorf("loading the weights %w", err).
func Check(requiredBytes int64) error {
	if requiredBytes < MinCheckedBytes || requiredBytes <= Available() {
		return nil
	}
	runtime.GC() // unreachable objects count as used until they are collected
	if available := Available(); requiredBytes > available {
		return &LimitError{requiredBytes, available}
	}
	return nil
}

// Available returns the bytes that the process may still allocate: the minimum that remains of
// physical memory, the cgroup's limit, RLIMIT_AS and RLIMIT_DATA.
func Available() int64 { return AvailablePerProcess(1) }

// AvailablePerProcess is Available for one of processCount processes that share the machine and the cgroup equally.
func AvailablePerProcess(processCount int) int64 {
	available := availableUnderRlimits()
	if limit := physicalLimit(); limit != Unlimited {
		available = min(available, limit/int64(processCount)-runtimeBytesInUse())
	}
	return max(available, 0)
}

// SetGCLimit makes the garbage collector run before garbage alone exhausts the available memory.
// It never raises a limit set by GOMEMLIMIT. It affects the whole process, so only a command may call it.
func SetGCLimit() {
	if available := Available(); available != Unlimited {
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), runtimeBytesInUse()+available))
	}
}

// ApplyRlimits returns a *LimitError if the rlimits leave too little for the small allocations that Check skips.
// Otherwise, if an rlimit is set, it calls SetGCLimit. With none it costs two system calls.
func ApplyRlimits() error {
	const minStartupBytes = 4 * MinCheckedBytes
	available := availableUnderRlimits()
	if available < minStartupBytes {
		return &LimitError{minStartupBytes, max(available, 0)}
	}
	if available != Unlimited {
		SetGCLimit()
	}
	return nil
}

// physicalLimit returns the minimum of the machine's memory and the cgroup's limit.
var physicalLimit = sync.OnceValue(func() int64 {
	limit := uint64(Unlimited)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if size, err := provider(); err == nil && size > 0 {
			limit = min(limit, size)
		}
	}
	return int64(limit)
})

// runtimeBytesInUse returns the bytes that the Go runtime has mapped, less the heap pages that it can reuse.
// Unlike the resident set size, it includes allocated pages that have not been written yet.
func runtimeBytesInUse() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64() - samples[2].Value.Uint64())
}
