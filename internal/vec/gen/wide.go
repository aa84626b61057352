package main

import "math"

// wideKernels are those of vec's wide.go, whose Go reference implementations document what each computes.
var wideKernels = []kernel{
	{"maxLanes", "(dst, x ptr, blocks int) float32", func(m *machine) {
		dst, x, maxima := m.loadFloat32Array("dst"), m.loadFloat32Array("x"), m.allocBlock()
		m.fillWithMinusInfinity(maxima)
		m.forEachBlock(func(index int) { m.applyInPlace(maximum, maxima[index/m.lanes()], x.loadAt(index)) }, x)
		for i, v := range maxima {
			dst.storeAt(i*m.lanes(), v)
			m.applyInPlace(maximum, maxima[0], v)
		}
		m.emit(m.storeFirst(m.findParameter("ret"), m.reduce(maximum, maxima[0])))
	}},
	{"sumRowPairs", "(dst, table, pairs ptr, count int)", (*machine).sumRowPairs},
	{"addBFloat16Rows", "(dst, table, rows ptr, count, blocks, stride int)", (*machine).addBFloat16Rows},
	{"dampDifferences", "(x, means, estimates ptr, gain, epsilon float32, blocks int) float32", (*machine).dampDifferences},
	{"addTransposed", "(dst, src ptr, groups, dstStride, srcStride int)", func(m *machine) { m.transposeRows(true) }},
	{"setTransposed", "(dst, src ptr, groups, dstStride, srcStride int)", func(m *machine) { m.transposeRows(false) }},
}

// allocBlock returns registers for blockLength elements.
func (m *machine) allocBlock() (block row) {
	for range blockLength / m.lanes() {
		block = append(block, m.allocVector())
	}
	return block
}

func (m *machine) fillWithMinusInfinity(vectors row) {
	m.withRegisterScope(func() {
		constant := m.broadcastConstant(math.Inf(-1))
		for _, v := range vectors {
			m.emit(m.copy(v, constant))
		}
	})
}

func (m *machine) sumRowPairs() {
	const rowLength = 16
	dst, table, pair, rowBytes := m.loadFloat32Array("dst"), m.loadArgument("table"), m.loadArgument("pairs"), m.loadImmediate(4*rowLength)
	m.repeat("count", func() {
		terms := []array{{m, m.allocRegister(), 4}, {m, m.allocRegister(), 4}}
		for i, term := range terms {
			m.emit(m.load32(term.pointer, pair.at(4*i)), m.multiplyRegister(term.pointer, rowBytes), m.addRegister(term.pointer, table))
		}
		for index := 0; index < rowLength; index += m.lanes() {
			dst.storeAt(index, m.applyInPlace(add, terms[0].loadAt(index), terms[1].loadAt(index)))
		}
		m.addBytes(8, pair)
		m.addBytes(4*rowLength, dst.pointer)
	})
}

func (m *machine) addBFloat16Rows() {
	dst, table, stride := m.loadFloat32Array("dst"), m.loadArgument("table"), m.loadArgument("stride")
	m.repeat("blocks", func() {
		var sums row
		for index := 0; index < blockLength; index += m.lanes() {
			sums = append(sums, dst.loadAt(index))
		}
		rows := m.loadArgument("rows")
		m.repeat("count", func() {
			weights := array{m, m.allocRegister(), 2}
			m.emit(m.load32(weights.pointer, rows.at(0)), m.multiplyRegister(weights.pointer, stride), m.addRegister(weights.pointer, table))
			m.emit(m.prefetch(weights.pointer.at(256)))
			for i, sum := range sums {
				m.withRegisterScope(func() { m.applyInPlace(add, sum, weights.loadAt(i*m.lanes())) })
			}
			m.addBytes(4, rows)
		})
		for i, sum := range sums {
			dst.storeAt(i*m.lanes(), sum)
		}
		m.addBytes(4*blockLength, dst.pointer)
		m.addBytes(2*blockLength, table)
	})
}

func (m *machine) dampDifferences() {
	x, means, estimates := m.loadFloat32Array("x"), m.loadFloat32Array("means"), m.loadFloat32Array("estimates")
	gain, epsilon := m.loadBroadcast(m.findParameter("gain")), m.loadBroadcast(m.findParameter("epsilon"))
	magnitude, one, four, sixth := m.broadcastPattern(signBit-1), m.broadcastConstant(1), m.broadcastConstant(4), m.broadcastConstant(1.0/6)
	m.sumOverBlocks(func(sum vreg, index int) {
		a, b, difference, scratch := x.loadAt(index), estimates.loadAt(index), m.allocVector(), m.allocVector()
		m.emitOp(sub, difference, a, b)
		m.emitOp(mul, scratch, m.applyInPlace(add, m.applyInPlace(and, a, magnitude), epsilon), m.applyInPlace(add, m.applyInPlace(and, b, magnitude), epsilon))
		m.emit(m.sqrt(scratch, scratch))
		m.emitOp(addProduct, m.applyInPlace(add, a, b), scratch, four)
		mean := m.applyInPlace(mul, a, sixth)
		m.emitOp(div, scratch, difference, mean)
		m.emitOp(addProduct, sum, scratch, difference)
		m.emit(m.copy(b, one))
		m.emitOp(addProduct, b, mean, gain)
		m.emitOp(div, b, one, b)
		x.storeAt(index, m.applyInPlace(mul, difference, b))
		means.storeAt(index, m.applyInPlace(mul, mean, b))
	}, x, means, estimates)
}

// transposeRows handles four rows of dst, in squares of 4×4.
func (m *machine) transposeRows(addsToDst bool) {
	src, srcStride, rows := m.loadArgument("src"), m.loadArgument("srcStride"), []reg{m.loadArgument("dst")}
	for i := range 3 {
		rows = append(rows, m.loadArgumentPlus("dstStride", rows[i]))
	}
	m.repeat("groups", func() {
		for i, v := range m.loadTransposedSquare(src, srcStride) {
			if addsToDst {
				m.applyInPlace(add, v, m.loadVector(4, rows[i].at(0)))
			}
			m.emit(m.store(rows[i].at(0), v))
		}
		m.addBytes(16, rows...)
	})
}
