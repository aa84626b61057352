//go:build !amd64 && !arm64

package vec

func listKernelSets() []*kernelSet { return []*kernelSet{nil} }
