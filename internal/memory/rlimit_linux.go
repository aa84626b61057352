package memory

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// arenaBytes is the unit in which the Go runtime reserves address space for the heap on 64-bit Linux.
	arenaBytes = 64 << 20
	// marginBytes and 1/metadataRatio of the remainder are left for thread stacks and the runtime's heap metadata.
	marginBytes   = 2 * MinCheckedBytes
	metadataRatio = 64
)

// availableUnderRlimits returns the bytes of heap that RLIMIT_AS and RLIMIT_DATA still allow.
// Free heap pages do not count: the runtime never unmaps them, and they may be too fragmented for a large array.
func availableUnderRlimits() int64 {
	addressLimit, dataLimit := getRlimit(unix.RLIMIT_AS), getRlimit(unix.RLIMIT_DATA)
	if min(addressLimit, dataLimit) == Unlimited {
		return Unlimited
	}
	addressBytes, dataBytes := readMappedBytes()
	return min(subtractMargin(addressLimit-addressBytes)/arenaBytes*arenaBytes, subtractMargin(dataLimit-dataBytes))
}

func subtractMargin(size int64) int64 { return size - size/metadataRatio - marginBytes }

func getRlimit(resource int) int64 {
	var limit unix.Rlimit
	if err := unix.Getrlimit(resource, &limit); err != nil {
		return Unlimited
	}
	return int64(min(limit.Cur, Unlimited))
}

// readMappedBytes returns the sizes that the kernel compares with RLIMIT_AS and RLIMIT_DATA, or zeros without /proc.
// The first includes the address space that the Go runtime reserves at startup.
func readMappedBytes() (addressBytes, dataBytes int64) {
	statm, _ := os.ReadFile("/proc/self/statm")
	var addressPages, dataPages, unused int64
	fmt.Sscan(string(statm), &addressPages, &unused, &unused, &unused, &unused, &dataPages)
	pageSize := int64(os.Getpagesize())
	return addressPages * pageSize, dataPages * pageSize
}
