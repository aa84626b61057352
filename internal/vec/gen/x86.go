package main

import "fmt"

// x86 is AVX2 with FMA, or AVX-512 F, VL, DQ and BW.
type x86 struct{ avx512 bool }

var sprintf = fmt.Sprintf

// selectByExtension returns avx512 or avx2, whichever s is.
func selectByExtension[T any](s x86, avx512, avx2 T) T {
	if s.avx512 {
		return avx512
	}
	return avx2
}

func formatRegister(v vreg) string { return sprintf("%c%d", "XYZ"[v.lanes/8], v.number) }

func (s x86) name() string             { return selectByExtension(s, "AVX512", "AVX2") }
func (s x86) lanes() int               { return selectByExtension(s, 16, 8) }
func (s x86) vectorRegisterCount() int { return selectByExtension(s, 32, 16) }

func (x86) generalRegisters() []reg {
	return []reg{"AX", "BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15"}
}

func (x86) load64(dst reg, src mem) string         { return sprintf("MOVQ %s, %s", src, dst) }
func (x86) load32(dst reg, src mem) string         { return sprintf("MOVL %s, %s", src, dst) }
func (x86) move(dst, src reg) string               { return sprintf("MOVQ %s, %s", src, dst) }
func (x86) set(dst reg, value int) string          { return sprintf("MOVL $%#x, %s", value, dst) }
func (x86) addRegister(dst, src reg) string        { return sprintf("ADDQ %s, %s", src, dst) }
func (x86) subtractRegister(dst, src reg) string   { return sprintf("SUBQ %s, %s", src, dst) }
func (x86) addMemory(dst reg, src mem) string      { return sprintf("ADDQ %s, %s", src, dst) }
func (x86) addImmediate(dst reg, value int) string { return sprintf("ADDQ $%d, %s", value, dst) }
func (x86) multiplyRegister(dst, src reg) string   { return sprintf("IMULQ %s, %s", src, dst) }
func (x86) decrementAndBranch(c reg, label string) string {
	return sprintf("DECQ %s\nJNZ %s", c, label)
}
func (x86) locateRow(scratch, table reg, id mem, rowBytes int) (code string, address mem) {
	return sprintf("IMUL3L $%d, %s, %s", rowBytes/8, id, scratch), mem{base: table, index: scratch, scale: 8}
}
func (x86) prefetch(at mem) string { return sprintf("PREFETCHT0 %s", at) }
func (x86) emitReturn() string     { return "VZEROUPPER\nRET" }

func (x86) load(dst vreg, src mem) string { return sprintf("VMOVUPS %s, %s", src, formatRegister(dst)) }
func (x86) store(dst mem, src vreg) string {
	return sprintf("VMOVUPS %s, %s", formatRegister(src), dst)
}
func (x86) storeFirst(dst mem, src vreg) string {
	return sprintf("VMOVSS %s, %s", formatRegister(src.as(4)), dst)
}
func (x86) broadcast(dst vreg, src mem) string {
	return sprintf("VBROADCASTSS %s, %s", src, formatRegister(dst))
}
func (x86) copy(dst, src vreg) string {
	return sprintf("VMOVAPS %s, %s", formatRegister(src.as(dst.lanes)), formatRegister(dst))
}
func (x86) sqrt(dst, src vreg) string {
	return sprintf("VSQRTPS %s, %s", formatRegister(src), formatRegister(dst))
}

func (s x86) broadcastBits(dst vreg, src reg) string {
	return sprintf("VMOVD %s, %s\n", src, formatRegister(dst.as(4))) + s.broadcastFirst(dst, dst)
}

func (x86) broadcastFirst(dst, src vreg) string {
	return sprintf("VBROADCASTSS %s, %s", formatRegister(src.as(4)), formatRegister(dst))
}

func (x86) broadcastFloat64(dst vreg, address reg) string {
	return sprintf("VBROADCASTSD %s, %s", address.at(0), formatRegister(dst.as(max(dst.lanes, 8))))
}

func (x86) loadAsFloat64(dst vreg, src mem) string {
	return sprintf("VCVTPS2PD %s, %s", src, formatRegister(dst))
}

func (s x86) apply(o op, dst, a, b vreg) string {
	if o == less && s.avx512 {
		return sprintf("VCMPPS $1, %s, %s, K1\nVPMOVM2D K1, %s", formatRegister(b), formatRegister(a), formatRegister(dst))
	}
	return sprintf("%s %s, %s, %s", x86Mnemonics[o], formatRegister(b), formatRegister(a), formatRegister(dst))
}

func (x86) applyMemory(o op, dst, a vreg, b mem) string {
	return sprintf("%s %s, %s, %s", x86Mnemonics[o], b, formatRegister(a.as(dst.lanes)), formatRegister(dst))
}

var x86Mnemonics = map[op]string{
	add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS", maximum: "VMAXPS", minimum: "VMINPS",
	addProduct: "VFMADD231PS", less: "VCMPPS $1,", and: "VANDPS", or: "VORPS", xor: "VXORPS",
	addInt: "VPADDD", subInt: "VPSUBD", interleaveLow: "VUNPCKLPS", interleaveHigh: "VUNPCKHPS",
	addFloat64: "VADDPD", maximumFloat64: "VMAXPD", addProductFloat64: "VFMADD231PD",
}

func (x86) shift(dst, src vreg, left int) string {
	if left < 0 {
		return sprintf("VPSRLD $%d, %s, %s", -left, formatRegister(src), formatRegister(dst))
	}
	return sprintf("VPSLLD $%d, %s, %s", left, formatRegister(src), formatRegister(dst))
}

func (s x86) upperHalf(dst, src vreg) string {
	return sprintf("%s $1, %s, %s", selectByExtension(s, sprintf("VEXTRACTF32X%d", dst.lanes), "VEXTRACTF128"), formatRegister(src), formatRegister(dst))
}

func (s x86) reduce4(o op, v, scratch vreg) (code string) {
	for _, swap := range []int{0b01_00_11_10, 0b10_11_00_01} {
		code += sprintf("VPERMILPS $%#x, %s, %s\n%s\n", swap, formatRegister(v), formatRegister(scratch), s.apply(o, v, v, scratch))
	}
	return code
}

func (s x86) loadBFloat16(dst vreg, src mem) string {
	return sprintf("VPMOVZXWD %s, %s\n", src, formatRegister(dst)) + s.shift(dst, dst, 16)
}

func (x86) loadInt16(dst vreg, src mem) string {
	return sprintf("VPMOVSXWD %s, %s", src, formatRegister(dst))
}

func (x86) convertToFloat(v vreg) string { return sprintf("VCVTDQ2PS %s, %[1]s", formatRegister(v)) }

func (s x86) storeBFloat16(dst mem, src vreg) string {
	return s.shift(src, src, -16) + "\n" + selectByExtension(s,
		sprintf("VPMOVDW %s, %s", formatRegister(src), dst),
		sprintf("VPACKUSDW %[1]s, %[1]s, %[1]s\nVPERMQ $8, %[1]s, %[1]s\nVMOVDQU %s, %s", formatRegister(src), formatRegister(src.as(4)), dst))
}
