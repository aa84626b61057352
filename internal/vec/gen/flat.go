package main

// flatKernels are elementwise over long arrays, in blocks of blockLength elements.
// Their Go reference implementations in package vec document what each computes.
var flatKernels = []kernel{
	{"dot", "(x, y ptr, blocks int) float32", func(m *machine) {
		x, y := m.loadFloat32Array("x"), m.loadFloat32Array("y")
		m.sumOverBlocks(func(sum vreg, index int) { m.emitOp(addProduct, sum, x.loadAt(index), y.loadAt(index)) }, x, y)
	}},
	{"dotBFloat16", "(x, y ptr, blocks int) float32", func(m *machine) {
		x, y := m.loadFloat32Array("x"), m.loadBFloat16Array("y")
		m.sumOverBlocks(func(sum vreg, index int) { m.emitOp(addProduct, sum, x.loadAt(index), y.loadAt(index)) }, x, y)
	}},
	{"sumAbs", "(x ptr, blocks int) float32", func(m *machine) {
		x, magnitude := m.loadFloat32Array("x"), m.broadcastPattern(signBit-1)
		m.sumOverBlocks(func(sum vreg, index int) { m.emitOp(add, sum, sum, m.applyInPlace(and, x.loadAt(index), magnitude)) }, x)
	}},
	{"countNonzero", "(x ptr, blocks int) float32", func(m *machine) {
		x, one := m.loadFloat32Array("x"), m.broadcastConstant(1)
		nonzero := m.newNonzeroMasker()
		m.sumOverBlocks(func(sum vreg, index int) { m.emitOp(add, sum, sum, m.applyInPlace(and, nonzero(x.loadAt(index)), one)) }, x)
	}},
	{"scale", "(dst, x ptr, blocks int, a float32)", func(m *machine) {
		dst, x, a := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.loadBroadcast(m.findParameter("a"))
		m.forEachBlock(func(index int) { dst.storeAt(index, m.applyInPlace(mul, x.loadAt(index), a)) }, dst, x)
	}},
	{"multiply", "(dst, x, y ptr, blocks int)", func(m *machine) {
		dst, x, y := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.loadFloat32Array("y")
		m.forEachBlock(func(index int) { dst.storeAt(index, m.applyInPlace(mul, x.loadAt(index), y.loadAt(index))) }, dst, x, y)
	}},
	{"addScaled", "(dst, x, y ptr, blocks int, a float32)", func(m *machine) { m.addScaled(m.loadFloat32Array("y")) }},
	{"addScaledBFloat16", "(dst, x, y ptr, blocks int, a float32)", func(m *machine) { m.addScaled(m.loadBFloat16Array("y")) }},
	{"toBFloat16", "(dst, x ptr, blocks int)", func(m *machine) {
		dst, x, roundingBias := m.loadBFloat16Array("dst"), m.loadFloat32Array("x"), m.broadcastPattern(1<<15)
		m.forEachBlock(func(index int) { dst.storeAt(index, m.applyInPlace(addInt, x.loadAt(index), roundingBias)) }, dst, x)
	}},
	{"round", "(dst, x ptr, blocks int, inverseStep, step float32)", func(m *machine) {
		dst, x, roundingConstant := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.broadcastConstant(3<<22)
		inverseStep, step := m.loadBroadcast(m.findParameter("inverseStep")), m.loadBroadcast(m.findParameter("step"))
		m.forEachBlock(func(index int) {
			v := m.applyInPlace(add, m.applyInPlace(mul, x.loadAt(index), inverseStep), roundingConstant)
			dst.storeAt(index, m.applyInPlace(mul, m.applyInPlace(sub, v, roundingConstant), step))
		}, dst, x)
	}},
	{"variance", "(dst, x ptr, blocks int)", func(m *machine) {
		dst, x, magnitude, one := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.broadcastPattern(signBit-1), m.broadcastConstant(1)
		m.forEachBlock(func(index int) {
			p, complement := m.applyInPlace(and, x.loadAt(index), magnitude), m.allocVector()
			m.emitOp(sub, complement, one, p)
			dst.storeAt(index, m.applyInPlace(mul, p, complement))
		}, dst, x)
	}},
	{"log", "(dst, x ptr, blocks int)", (*machine).log},
	{"dampedInverse", "(x ptr, blocks int, c float32)", func(m *machine) {
		x, c, magnitude, one := m.loadFloat32Array("x"), m.loadBroadcast(m.findParameter("c")), m.broadcastPattern(signBit-1), m.broadcastConstant(1)
		m.forEachBlock(func(index int) {
			v, root := m.applyInPlace(add, m.applyInPlace(mul, m.applyInPlace(and, x.loadAt(index), magnitude), c), one), m.allocVector()
			m.emit(m.sqrt(root, v), m.sqrt(root, root), m.sqrt(root, root))
			x.storeAt(index, m.applyInPlace(div, m.applyInPlace(mul, root, c), v))
		}, x)
	}},
	{"pseudoGradient", "(dst, gradient, x ptr, blocks int, l1 float32)", func(m *machine) {
		dst, gradient, x := m.loadFloat32Array("dst"), m.loadFloat32Array("gradient"), m.loadFloat32Array("x")
		l1, sign, nonzero := m.loadBroadcast(m.findParameter("l1")), m.broadcastPattern(signBit), m.newNonzeroMasker()
		m.forEachBlock(func(index int) {
			g := gradient.loadAt(index)
			penaltySlope := m.applyInPlace(or, m.applyInPlace(and, x.loadAt(index), sign), l1)
			// At x = 0, the subgradient of the penalty is -gradient, clamped to [-l1, l1].
			slopeAtZero := m.applyInPlace(minimum, m.applyInPlace(xor, gradient.loadAt(index), sign), l1)
			limit := m.allocVector()
			m.emitOp(xor, limit, l1, sign)
			m.emitOp(maximum, slopeAtZero, slopeAtZero, limit)
			dst.storeAt(index, m.applyInPlace(add, g, m.blend(nonzero(x.loadAt(index)), penaltySlope, slopeAtZero)))
		}, dst, gradient, x)
	}},
	{"maskInactive", "(dst, v, x, pseudoGradient ptr, blocks int)", func(m *machine) {
		dst, v, x, pseudoGradient, nonzero := m.loadFloat32Array("dst"), m.loadFloat32Array("v"), m.loadFloat32Array("x"), m.loadFloat32Array("pseudoGradient"), m.newNonzeroMasker()
		m.forEachBlock(func(index int) {
			dst.storeAt(index, m.applyInPlace(and, m.applyInPlace(or, nonzero(x.loadAt(index)), nonzero(pseudoGradient.loadAt(index))), v.loadAt(index)))
		}, dst, v, x, pseudoGradient)
	}},
	{"projectStep", "(step, x, pseudoGradient ptr, blocks int, overshoot float32)", func(m *machine) {
		step, x, pseudoGradient := m.loadFloat32Array("step"), m.loadFloat32Array("x"), m.loadFloat32Array("pseudoGradient")
		overshoot, zero, nonzero := m.loadBroadcast(m.findParameter("overshoot")), m.broadcastConstant(0), m.newNonzeroMasker()
		m.forEachBlock(func(index int) {
			descent := pseudoGradient.loadAt(index)
			m.emitOp(sub, descent, zero, descent)
			orthantSign := m.blend(nonzero(x.loadAt(index)), x.loadAt(index), descent)
			staysInOrthant := m.applyInPlace(mul, m.applyInPlace(add, x.loadAt(index), step.loadAt(index)), orthantSign)
			m.emitOp(less, staysInOrthant, zero, staysInOrthant)
			step.storeAt(index, m.blend(staysInOrthant, step.loadAt(index), m.applyInPlace(mul, x.loadAt(index), overshoot)))
		}, step, x, pseudoGradient)
	}},
	{"prefetch", "(x ptr, lines int)", func(m *machine) {
		x := m.loadArgument("x")
		m.repeat("lines", func() { m.emit(m.prefetch(x.at(0)), m.addImmediate(x, 64)) })
	}},
	{"prefetchRows", "(table, ids ptr, count, stride int)", func(m *machine) {
		table, ids, stride := m.loadArgument("table"), m.loadArgument("ids"), m.loadArgument("stride")
		m.repeat("count", func() {
			address := m.allocRegister()
			m.emit(m.load32(address, ids.at(0)), m.multiplyRegister(address, stride), m.addRegister(address, table), m.prefetch(address.at(0)))
			m.emit(m.addRegister(address, stride), m.addImmediate(address, -4), m.prefetch(address.at(0)))
			m.addBytes(4, ids)
		})
	}},
	{"zeroSignChanges", "(x, origin ptr, blocks int)", func(m *machine) {
		x, origin, zero := m.loadFloat32Array("x"), m.loadFloat32Array("origin"), m.broadcastConstant(0)
		m.forEachBlock(func(index int) {
			v := x.loadAt(index)
			crossed := m.applyInPlace(less, m.applyInPlace(mul, origin.loadAt(index), v), zero)
			x.storeAt(index, m.applyInPlace(xor, v, m.applyInPlace(and, crossed, v)))
		}, x, origin)
	}},
}

const (
	blockLength = 32 // as in package vec
	signBit     = 1 << 31
)

// An array is a pointer argument that advances through its elements.
type array struct {
	m       *machine
	pointer reg
	bytes   int // of an element
}

func (m *machine) loadFloat32Array(name string) array  { return array{m, m.loadArgument(name), 4} }
func (m *machine) loadBFloat16Array(name string) array { return array{m, m.loadArgument(name), 2} }

// loadAt loads the elements from index i into a new register.
func (a array) loadAt(i int) vreg {
	v, load := a.m.allocVector(), a.m.load
	if a.bytes == 2 {
		load = a.m.loadBFloat16
	}
	a.m.emit(load(v, a.pointer.at(i*a.bytes)))
	return v
}

func (a array) storeAt(i int, v vreg) {
	store := a.m.store
	if a.bytes == 2 {
		store = a.m.storeBFloat16
	}
	a.m.emit(store(a.pointer.at(i*a.bytes), v))
}

// applyInPlace sets a = o(a, b), and returns a.
func (m *machine) applyInPlace(o op, a, b vreg) vreg {
	m.emitOp(o, a, a, b)
	return a
}

// blend keeps the lanes of yes where mask is set, replaces the others by those of no, and returns yes.
func (m *machine) blend(mask, yes, no vreg) vreg {
	return m.applyInPlace(xor, m.applyInPlace(and, m.applyInPlace(xor, yes, no), mask), no)
}

// newNonzeroMasker returns a function that overwrites a vector with the mask of its lanes other than ±0.
func (m *machine) newNonzeroMasker() func(vreg) vreg {
	magnitude, zero := m.broadcastPattern(signBit-1), m.broadcastConstant(0)
	return func(v vreg) vreg {
		m.emitOp(less, v, zero, m.applyInPlace(and, v, magnitude))
		return v
	}
}

// forEachBlock runs body at each vector of the arrays.
func (m *machine) forEachBlock(body func(index int), arrays ...array) {
	m.repeat("blocks", func() {
		for index := 0; index < blockLength; index += m.lanes() {
			m.withRegisterScope(func() { body(index) })
		}
		for _, a := range arrays {
			m.addBytes(blockLength*a.bytes, a.pointer)
		}
	})
}

// sumOverBlocks is forEachBlock for a body that adds to a sum, which the kernel returns.
func (m *machine) sumOverBlocks(body func(sum vreg, index int), arrays ...array) {
	var sums []vreg
	for range blockLength / m.lanes() {
		sums = append(sums, m.allocVector())
	}
	m.clear(sums...)
	m.forEachBlock(func(index int) { body(sums[index/m.lanes()], index) }, arrays...)
	for _, sum := range sums[1:] {
		m.emitOp(add, sums[0], sums[0], sum)
	}
	total := m.reduce(add, sums[0])
	m.emit(m.storeFirst(m.findParameter("ret"), total))
}

func (m *machine) addScaled(y array) {
	dst, x, a := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.loadBroadcast(m.findParameter("a"))
	m.forEachBlock(func(index int) {
		v := x.loadAt(index)
		m.emitOp(addProduct, v, y.loadAt(index), a)
		dst.storeAt(index, v)
	}, dst, x, y)
}
