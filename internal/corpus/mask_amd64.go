//go:build !purego

package corpus

// computeMask is computeMaskPortably in SSE2, which every amd64 processor has.
//
//go:noescape
func computeMask(block *[blockBytes]byte, set *byteSet) uint64
