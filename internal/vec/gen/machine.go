package main

import (
	"fmt"
	"math"
	"strings"
)

type (
	// A reg is a general register, by name.
	reg string
	// A vreg is a vector register, or its low part.
	vreg struct{ number, lanes int }
	// A mem is the address base + index*scale + offset. An argument has the base FP, and a name.
	mem struct {
		base, index   reg
		scale, offset int
		name          string
	}
	// A row is the registers that hold one tile.
	row []vreg
	// An op works lane by lane on two vectors.
	op int
)

const (
	add op = iota
	sub
	mul
	div
	maximum
	minimum
	addProduct // dst += a*b
	less       // all ones where a < b
	and
	or
	xor
	addInt
	subInt
	interleaveLow  // a0 b0 a1 b1, of four lanes
	interleaveHigh // a2 b2 a3 b3

	// These treat each two lanes as a float64.
	addFloat64
	maximumFloat64
	addProductFloat64
)

func (r reg) at(offset int) mem  { return mem{base: r, offset: offset} }
func (v vreg) as(lanes int) vreg { return vreg{v.number, lanes} }
func (r reg) plus(index reg) mem { return mem{base: r, index: index, scale: 1} }

func (a mem) plus(offset int) mem {
	a.offset += offset
	return a
}

func (a mem) String() string {
	if a.name != "" {
		return fmt.Sprintf("%s+%d(FP)", a.name, a.offset)
	}
	if a.index != "" {
		return fmt.Sprintf("%d(%s)(%s*%d)", a.offset, a.base, a.index, a.scale)
	}
	return fmt.Sprintf("%d(%s)", a.offset, a.base)
}

// An instructionSet formats the machine's operations. Destinations come first.
type instructionSet interface {
	name() string
	lanes() int               // floats in the widest vector
	vectorRegisterCount() int // vector registers free for kernels
	generalRegisters() []reg

	load64(dst reg, src mem) string
	load32(dst reg, src mem) string
	move(dst, src reg) string
	set(dst reg, value int) string
	addRegister(dst, src reg) string
	subtractRegister(dst, src reg) string
	addMemory(dst reg, src mem) string
	addImmediate(dst reg, value int) string
	multiplyRegister(dst, src reg) string
	// locateRow returns the address table + rowBytes * the 32-bit number at id, in which it may use scratch.
	// rowBytes is a multiple of 8, and the product is under 2^35.
	locateRow(scratch, table reg, id mem, rowBytes int) (code string, address mem)
	decrementAndBranch(counter reg, label string) string // decrement, and jump unless zero
	prefetch(at mem) string
	emitReturn() string

	load(dst vreg, src mem) string
	store(dst mem, src vreg) string
	storeFirst(dst mem, src vreg) string
	broadcast(dst vreg, src mem) string
	broadcastBits(dst vreg, src reg) string
	broadcastFirst(dst, src vreg) string
	broadcastFloat64(dst vreg, address reg) string
	loadAsFloat64(dst vreg, src mem) string // a float32 into each two lanes
	copy(dst, src vreg) string
	apply(o op, dst, a, b vreg) string
	applyMemory(o op, dst, a vreg, b mem) string // o must not be less
	sqrt(dst, src vreg) string
	shift(dst, src vreg, left int) string // each lane's bits; right if negative
	upperHalf(dst, src vreg) string
	reduce4(o op, v, scratch vreg) string   // each of four lanes gets their sum or maximum
	loadBFloat16(dst vreg, src mem) string  // 16-bit values, each into the top of a lane
	loadInt16(dst vreg, src mem) string     // sign-extended to a lane each
	convertToFloat(v vreg) string           // from 32-bit integers, in place
	storeBFloat16(dst mem, src vreg) string // the top of each lane; clobbers src
}

// A tile is the part of a row that a kernel holds in registers. A wide row is several tiles.
type tile struct {
	width int
	wide  bool
}

func (t tile) String() string {
	if t.wide {
		return "Wide"
	}
	return fmt.Sprint(t.width)
}

// A machine emits one function. It allocates registers as a stack: those allocated
// inside a scope or a loop are freed after it.
type machine struct {
	instructionSet
	tile
	text               strings.Builder
	params             map[string]mem
	regs, vregs, loops int
}

func assemble(set instructionSet, t tile, symbol string, k kernel) string {
	m := &machine{instructionSet: set, tile: t, params: map[string]mem{}}
	size := 0
	params, result, _ := strings.Cut(k.signature[1:], ")")
	var names []string
	for param := range strings.SplitSeq(params, ", ") {
		name, kind, typed := strings.Cut(param, " ")
		names = append(names, name)
		if !typed {
			continue
		}
		bytes := 8
		if kind == "float32" {
			bytes = 4
		}
		for _, name := range names {
			size = (size + bytes - 1) / bytes * bytes
			m.params[name] = mem{offset: size, name: name}
			size += bytes
		}
		names = nil
	}
	if result != "" { // a float32, after parameters that end on a word
		m.params["ret"] = mem{offset: size, name: "ret"}
		size += 4
	}
	k.body(m)
	m.emit(m.emitReturn())
	return fmt.Sprintf("\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n%s", symbol, k.signature, size, &m.text)
}

func (m *machine) emit(code ...string) {
	for _, lines := range code {
		for line := range strings.Lines(lines) {
			m.text.WriteString("\t" + strings.TrimSpace(line) + "\n")
		}
	}
}

func (m *machine) withRegisterScope(body func()) {
	regs, vregs := m.regs, m.vregs
	body()
	m.regs, m.vregs = regs, vregs
}

// loop runs body counter times, which must be at least once, and clobbers counter.
func (m *machine) loop(counter reg, body func()) {
	m.loops++
	label := fmt.Sprint("loop", m.loops)
	m.text.WriteString(label + ":\n")
	m.withRegisterScope(body)
	m.emit(m.decrementAndBranch(counter, label))
}

// repeat runs body the number of times in the argument named count.
func (m *machine) repeat(count string, body func()) {
	m.withRegisterScope(func() { m.loop(m.loadArgument(count), body) })
}

func (m *machine) allocRegister() reg {
	m.regs++
	return m.generalRegisters()[m.regs-1]
}

func (m *machine) findParameter(name string) mem {
	a, ok := m.params[name]
	if !ok {
		panic("no parameter " + name)
	}
	return a
}

// loadArgument loads an argument into a new register.
func (m *machine) loadArgument(name string) reg {
	r := m.allocRegister()
	m.emit(m.load64(r, m.findParameter(name)))
	return r
}

// loadArgumentPlus loads a pointer argument and adds an offset to it.
func (m *machine) loadArgumentPlus(name string, offset reg) reg {
	r := m.loadArgument(name)
	m.emit(m.addRegister(r, offset))
	return r
}

func (m *machine) loadImmediate(value int) reg {
	r := m.allocRegister()
	m.emit(m.set(r, value))
	return r
}

func (m *machine) cloneRegister(src reg) reg {
	r := m.allocRegister()
	m.emit(m.move(r, src))
	return r
}

// addArgument adds the named argument to each pointer.
func (m *machine) addArgument(by string, pointers ...reg) {
	for _, p := range pointers {
		m.emit(m.addMemory(p, m.findParameter(by)))
	}
}

func (m *machine) addBytes(bytes int, pointers ...reg) {
	for _, p := range pointers {
		m.emit(m.addImmediate(p, bytes))
	}
}

// listVectorLanes returns the lane counts of the vectors that make up a tile, widest first.
func (m *machine) listVectorLanes() (lanes []int) {
	for left, n := m.width, m.lanes(); left > 0; left -= n {
		for n > left {
			n /= 2
		}
		lanes = append(lanes, n)
	}
	return lanes
}

// allocVector returns a new register as wide as the tile's widest vector.
func (m *machine) allocVector() vreg {
	m.vregs++
	if m.vregs > m.vectorRegisterCount() {
		panic("out of vector registers")
	}
	return vreg{m.vregs - 1, m.listVectorLanes()[0]}
}

func (m *machine) allocRow() (r row) {
	for _, lanes := range m.listVectorLanes() {
		r = append(r, m.allocVector().as(lanes))
	}
	return r
}

// forEachVector visits the vectors of a tile with their byte offsets.
func (m *machine) forEachVector(visit func(i, lanes, offset int)) {
	offset := 0
	for i, lanes := range m.listVectorLanes() {
		m.withRegisterScope(func() { visit(i, lanes, offset) })
		offset += 4 * lanes
	}
}

// emitOp sets dst = o(a, b), at dst's width.
func (m *machine) emitOp(o op, dst, a, b vreg) {
	m.emit(m.apply(o, dst, a.as(dst.lanes), b.as(dst.lanes)))
}

// loadVector loads a new register.
func (m *machine) loadVector(lanes int, src mem) vreg {
	v := m.allocVector().as(lanes)
	m.emit(m.load(v, src))
	return v
}

// loadBroadcast fills a new register with the float at src.
func (m *machine) loadBroadcast(src mem) vreg {
	v := m.allocVector()
	m.emit(m.broadcast(v, src))
	return v
}

func (m *machine) broadcastPattern(pattern uint32) vreg {
	v := m.allocVector()
	m.withRegisterScope(func() { m.emit(m.broadcastBits(v, m.loadImmediate(int(pattern)))) })
	return v
}

func (m *machine) broadcastConstant(x float64) vreg {
	return m.broadcastPattern(math.Float32bits(float32(x)))
}

func (m *machine) clear(vs ...vreg) {
	for _, v := range vs {
		m.emitOp(xor, v, v, v)
	}
}

// foldLanes folds v by o until it has the given lanes.
func (m *machine) foldLanes(o op, v vreg, lanes int) vreg {
	for v.lanes > lanes {
		m.withRegisterScope(func() {
			upper := m.allocVector().as(v.lanes / 2)
			m.emit(m.upperHalf(upper, v))
			v = v.as(upper.lanes)
			m.emitOp(o, v, v, upper)
		})
	}
	return v
}

// reduce leaves the sum or maximum of v in all the lanes of its register.
func (m *machine) reduce(o op, v vreg) vreg {
	v = m.foldLanes(o, v, 4)
	m.withRegisterScope(func() { m.emit(m.reduce4(o, v, m.allocVector().as(4))) })
	all := v.as(m.listVectorLanes()[0])
	if all.lanes > 4 {
		m.emit(m.broadcastFirst(all, v))
	}
	return all
}
