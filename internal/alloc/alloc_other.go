//go:build !linux

package alloc

func adviseHugePages([]byte) {}
func adviseUnneeded([]byte)  {}
