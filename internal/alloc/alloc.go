// Package alloc makes arrays that are aligned for vector loads, and returns their memory to the system early.
package alloc

import (
	"os"
	"unsafe"
)

const (
	CacheLineBytes = 64
	hugePageBytes  = 2 << 20
)

// MakeFloats returns n zeros that start on a cache line.
func MakeFloats(n int) []float32 { return Make[float32](n) }

// Make returns n zero values that start on a cache line. A large array requests huge pages, which avoid
// most page faults and, under random access, TLB misses. T must contain no pointers.
func Make[T any](n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	align := CacheLineBytes
	if size >= hugePageBytes {
		align = hugePageBytes
	}
	bytes := make([]byte, size+align)
	start := int(-uintptr(unsafe.Pointer(&bytes[0])) & uintptr(align-1))
	if align == hugePageBytes {
		Release(bytes[:start]) // the runtime has zeroed the margins, and so made them resident, if it reused this memory
		Release(bytes[start+size:])
		adviseHugePages(bytes[start:][:size])
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[start])), n)
}

// Release returns the memory of an array that is no longer needed to the operating
// system immediately. The garbage collector would wait for the heap to double.
func Release[T any](s []T) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
	pageBytes := os.Getpagesize()
	misalignedBytes := int(-uintptr(unsafe.Pointer(unsafe.SliceData(s))) & uintptr(pageBytes-1))
	if wholePageBytes := (len(bytes) - misalignedBytes) / pageBytes * pageBytes; wholePageBytes >= 16*pageBytes {
		adviseUnneeded(bytes[misalignedBytes:][:wholePageBytes])
	}
}

// Resize returns s[:n], or a new array of length n if cap(s) < n. The contents are unspecified.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return Make[T](n + n/4)[:n]
}
