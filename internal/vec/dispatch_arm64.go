package vec

// listKernelSets returns NEON, which every arm64 processor supports, and nil for plain Go.
func listKernelSets() []*kernelSet { return []*kernelSet{&kernelsNEON, nil} }
