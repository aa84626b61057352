package vec

import "golang.org/x/sys/cpu"

// listKernelSets returns the sets that this processor supports, fastest first. The last, nil, is plain Go.
func listKernelSets() (list []*kernelSet) {
	if x := &cpu.X86; x.HasAVX2 && x.HasFMA {
		if x.HasAVX512F && x.HasAVX512VL && x.HasAVX512DQ && x.HasAVX512BW {
			list = append(list, &kernelsAVX512)
		}
		list = append(list, &kernelsAVX2)
	}
	return append(list, nil)
}
