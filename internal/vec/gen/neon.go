package main

// neon is arm64's vector unit. R17 and V31 are its scratch registers.
type neon struct{}

func (neon) name() string             { return "NEON" }
func (neon) lanes() int               { return 4 }
func (neon) vectorRegisterCount() int { return 31 }

func (neon) generalRegisters() (regs []reg) {
	for i := range 16 {
		regs = append(regs, reg(sprintf("R%d", i)))
	}
	return regs
}

func (neon) load64(dst reg, src mem) string         { return sprintf("MOVD %s, %s", src, dst) }
func (neon) move(dst, src reg) string               { return sprintf("MOVD %s, %s", src, dst) }
func (neon) set(dst reg, value int) string          { return sprintf("MOVD $%#x, %s", value, dst) }
func (neon) addRegister(dst, src reg) string        { return sprintf("ADD %s, %s", src, dst) }
func (neon) subtractRegister(dst, src reg) string   { return sprintf("SUB %s, %s", src, dst) }
func (neon) addImmediate(dst reg, value int) string { return sprintf("ADD $%d, %s", value, dst) }
func (neon) multiplyRegister(dst, src reg) string   { return sprintf("MUL %s, %s", src, dst) }
func (neon) decrementAndBranch(c reg, label string) string {
	return sprintf("SUBS $1, %s\nBNE %s", c, label)
}

// removeIndex returns an address that equals src and has no index, and the code that computes it.
func (neon) removeIndex(src mem) (code string, address mem) {
	if src.index == "" {
		return "", src
	}
	return sprintf("ADD %s, %s, R17\n", src.index, src.base), reg("R17").at(src.offset)
}

func (s neon) load32(dst reg, src mem) string {
	code, address := s.removeIndex(src)
	return code + sprintf("MOVWU %s, %s", address, dst)
}

func (s neon) addMemory(dst reg, src mem) string {
	return s.load64("R17", src) + "\n" + s.addRegister(dst, "R17")
}

func (s neon) locateRow(scratch, table reg, id mem, rowBytes int) (code string, address mem) {
	return sprintf("%s\nMOVD $%d, R17\nMADD R17, %s, %[4]s, %[4]s", s.load32(scratch, id), rowBytes, table, scratch), scratch.at(0)
}

func (neon) prefetch(at mem) string { return sprintf("PRFM %s, PLDL1KEEP", at) }
func (neon) emitReturn() string     { return "RET" }

func (neon) load(dst vreg, src mem) string       { return sprintf("FMOVQ %s, F%d", src, dst.number) }
func (neon) store(dst mem, src vreg) string      { return sprintf("FMOVQ F%d, %s", src.number, dst) }
func (neon) storeFirst(dst mem, src vreg) string { return sprintf("FMOVS F%d, %s", src.number, dst) }
func (neon) broadcastBits(dst vreg, src reg) string {
	return sprintf("VDUP %s, V%d.S4", src, dst.number)
}
func (neon) copy(dst, src vreg) string {
	return sprintf("VMOV V%d.B16, V%d.B16", src.number, dst.number)
}
func (neon) sqrt(dst, src vreg) string {
	return sprintf("VFSQRT V%d.S4, V%d.S4", src.number, dst.number)
}
func (neon) upperHalf(dst, src vreg) string { panic("no vector is wider than four lanes") }

func (s neon) broadcast(dst vreg, src mem) string {
	if src.name != "" {
		return sprintf("FMOVS %s, F%d\n", src, dst.number) + s.broadcastFirst(dst, dst)
	}
	code, src := s.removeIndex(src)
	if src.offset == 0 {
		return code + sprintf("VLD1R (%s), [V%d.S4]", src.base, dst.number)
	}
	return code + sprintf("ADD $%d, %s, R17\nVLD1R (R17), [V%d.S4]", src.offset, src.base, dst.number)
}

func (neon) broadcastFirst(dst, src vreg) string {
	return sprintf("VDUP V%d.S[0], V%d.S4", src.number, dst.number)
}

func (neon) broadcastFloat64(dst vreg, address reg) string {
	return sprintf("VLD1R (%s), [V%d.D2]", address, dst.number)
}

func (neon) loadAsFloat64(dst vreg, src mem) string {
	return sprintf("FMOVD %s, F%d\nVFCVTL V%[2]d.S2, V%[2]d.D2", src, dst.number)
}

func (neon) apply(o op, dst, a, b vreg) string {
	if o == less {
		a, b = b, a
	}
	const doubleWords = " V%d.D2, V%d.D2, V%d.D2"
	const words, bytes = " V%d.S4, V%d.S4, V%d.S4", " V%d.B16, V%d.B16, V%d.B16"
	return sprintf(map[op]string{
		add: "VFADD" + words, sub: "VFSUB" + words, mul: "VFMUL" + words, div: "VFDIV" + words,
		maximum: "VFMAX" + words, minimum: "VFMIN" + words, less: "VFCMGT" + words,
		addProduct: "VFMLA" + words, addInt: "VADD" + words, subInt: "VSUB" + words,
		and: "VAND" + bytes, or: "VORR" + bytes, xor: "VEOR" + bytes,
		interleaveLow: "VZIP1" + words, interleaveHigh: "VZIP2" + words,
		addFloat64: "VFADD" + doubleWords, maximumFloat64: "VFMAX" + doubleWords, addProductFloat64: "VFMLA" + doubleWords,
	}[o], b.number, a.number, dst.number)
}

func (s neon) applyMemory(o op, dst, a vreg, b mem) string {
	scratch := vreg{31, 4}
	return s.load(scratch, b) + "\n" + s.apply(o, dst, a, scratch)
}

func (neon) shift(dst, src vreg, left int) string {
	if left < 0 {
		return sprintf("VUSHR $%d, V%d.S4, V%d.S4", -left, src.number, dst.number)
	}
	return sprintf("VSHL $%d, V%d.S4, V%d.S4", left, src.number, dst.number)
}

func (neon) reduce4(o op, v, _ vreg) string {
	pairwise := sprintf("%s V%[2]d.S4, V%[2]d.S4, V%[2]d.S4\n", map[op]string{add: "VFADDP", maximum: "VFMAXP", addInt: "VADDP"}[o], v.number)
	return pairwise + pairwise
}

func (s neon) loadBFloat16(dst vreg, src mem) string {
	return sprintf("FMOVD %s, F%d\nVUXTL V%[2]d.H4, V%[2]d.S4\n", src, dst.number) + s.shift(dst, dst, 16)
}

func (neon) loadInt16(dst vreg, src mem) string {
	return sprintf("FMOVD %s, F%d\nVSXTL V%[2]d.H4, V%[2]d.S4", src, dst.number)
}

func (neon) convertToFloat(v vreg) string { return sprintf("VSCVTF V%d.S4, V%[1]d.S4", v.number) }

func (neon) storeBFloat16(dst mem, src vreg) string {
	return sprintf("VUZP2 V%[1]d.H8, V%[1]d.H8, V%[1]d.H8\nFMOVD F%[1]d, %s", src.number, dst)
}
