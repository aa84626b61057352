package memory

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCheckRefusesMoreThanPhysicalMemory(t *testing.T) {
	if _, ok := errors.AsType[*LimitError](Check(physicalLimit())); !ok {
		t.Error("expected a LimitError")
	}
	if half, full := AvailablePerProcess(2), Available(); half > physicalLimit()/2 || half > full {
		t.Errorf("%d bytes for one of two processes, %d for one", half, full)
	}
}

// arrays stay reachable, so that a later case cannot reuse their pages. They are never written.
var arrays [][]byte

// If Available overestimates, the allocation crashes the test binary.
func TestAvailableBytesCanBeAllocatedUnderRlimit(t *testing.T) {
	const headroom = 300 << 20
	for name, resource := range map[string]int{"RLIMIT_AS": unix.RLIMIT_AS, "RLIMIT_DATA": unix.RLIMIT_DATA} {
		t.Run(name, func(t *testing.T) {
			var original unix.Rlimit
			if err := unix.Getrlimit(resource, &original); err != nil || Available() < 4*headroom {
				t.Skip("not enough memory")
			}
			mappedBytes, dataBytes := readMappedBytes()
			if resource == unix.RLIMIT_DATA {
				mappedBytes = dataBytes
			}
			if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: uint64(mappedBytes + headroom), Max: original.Max}); err != nil {
				t.Fatal(err)
			}
			defer unix.Setrlimit(resource, &original)
			available := Available()
			if available < headroom/2 || available > headroom || Check(headroom) == nil {
				t.Fatalf("%d bytes available, expected most of %d", available, headroom)
			}
			arrays = append(arrays, make([]byte, available))
			if Check(available) == nil {
				t.Error("the allocation did not reduce the available memory")
			}
			if ApplyRlimits() == nil {
				t.Error("expected a startup error with no memory left")
			}
		})
	}
}
