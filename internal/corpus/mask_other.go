//go:build !amd64 || purego

package corpus

func computeMask(block *[blockBytes]byte, set *byteSet) uint64 {
	return computeMaskPortably(block, set)
}
