package main

import "math"

// rowKernels work on rows of label scores. Their Go reference implementations in package vec
// document what each computes. Every count is at least 1, and steps are in bytes.
var rowKernels = []kernel{
	{"gather", slotParams, func(m *machine) { m.gatherOrScatter(gatherRows, false) }},
	{"gatherValued", slotParams, func(m *machine) { m.gatherOrScatter(gatherRows, true) }},
	{"gatherThresholded", slotParams, func(m *machine) { m.gatherOrScatter(gatherThresholdedRows, true) }},
	{"gatherInt16", slotParams, func(m *machine) { m.gatherOrScatter(gatherInt16Rows, false) }},
	{"scatter", slotParams, func(m *machine) { m.gatherOrScatter(scatterRows, false) }},
	{"scatterValued", slotParams, func(m *machine) { m.gatherOrScatter(scatterRows, true) }},
	{"exp", "(dst, maxScores, src, masks ptr, items, rows, paddingBytes, tiles, stride int, floor float32)", (*machine).exp},
	{"center", "(x, mask ptr, items, rows, paddingBytes, tiles, stride int, inverseCount float32)", (*machine).center},
	{"sweep", "(alpha, incoming, scales, beta, nodes, edges, transposed, classes ptr, tokens, lastRowOffset, lastClassOffset, rowGroups, tiles, stride, negativeStride, matrix int)", (*machine).sweep},
	{"posterior", "(incoming, beta, scales ptr, tokens, tiles, stride int)", (*machine).posterior},
	{"outer", "(dst, left, right ptr, tokens, rowGroups, tiles, stride int)", (*machine).outer},
	{"maxSweep", "(best, nodes, edges, classes, masks ptr, tokens, rowGroups, tiles, stride, matrix int)", (*machine).maxSweep},
	{"backtrace", "(path, best, classes, transposed, column, ranks ptr, tokens, tiles, stride, matrix int)", (*machine).backtrace},
	{"backPointers", "(dst, best, classes, edges ptr, tokens, labels, tiles, stride, matrix int)", (*machine).backPointers},
	{"addRowsFloat64", float64Params, func(m *machine) { m.combineRowsFloat64(false) }},
	{"maxRowsFloat64", float64Params, func(m *machine) { m.combineRowsFloat64(true) }},
}

// forEachTile runs body at each tile of a row, with copies of the pointers.
func (m *machine) forEachTile(pointers []reg, body func(p []reg)) {
	m.withRegisterScope(func() {
		if !m.wide {
			body(pointers)
			return
		}
		var copies []reg
		for _, p := range pointers {
			copies = append(copies, m.cloneRegister(p))
		}
		m.repeat("tiles", func() {
			body(copies)
			m.addBytes(4*m.width, copies...)
		})
	})
}

// nextRow advances the pointers by one row.
func (m *machine) nextRow(pointers ...reg) {
	if m.wide {
		m.addArgument("stride", pointers...)
	} else {
		m.addBytes(4*m.width, pointers...)
	}
}

// reduceRow returns, in every lane, the sum or maximum over a row of the vectors that value loads.
func (m *machine) reduceRow(o op, pointers []reg, value func(p []reg, lanes, offset int) vreg) vreg {
	total := m.allocVector()
	if m.wide {
		m.withRegisterScope(func() { m.emit(m.copy(total, m.broadcastConstant(map[op]float64{add: 0, maximum: math.Inf(-1)}[o]))) })
	}
	m.forEachTile(pointers, func(p []reg) {
		m.forEachVector(func(i, lanes, offset int) {
			v := value(p, lanes, offset)
			if i == 0 && !m.wide {
				m.emit(m.copy(total, v))
				return
			}
			total = m.foldLanes(o, total, lanes)
			m.emitOp(o, total, total, v)
		})
	})
	return m.reduce(o, total)
}

// newPairLoader returns a value function for reduceRow that computes o(first row, second row).
func (m *machine) newPairLoader(o op) func(p []reg, lanes, offset int) vreg {
	return func(p []reg, lanes, offset int) vreg {
		v := m.loadVector(lanes, p[0].at(offset))
		m.emit(m.applyMemory(o, v, v, p[1].at(offset)))
		return v
	}
}

func (m *machine) loadFirst(p []reg, lanes, offset int) vreg {
	return m.loadVector(lanes, p[0].at(offset))
}

func (m *machine) center() {
	x, mask, inverseCount := m.loadArgument("x"), m.loadArgument("mask"), m.loadBroadcast(m.findParameter("inverseCount"))
	m.repeat("items", func() {
		mean, address := m.allocVector(), m.cloneRegister(x)
		m.clear(mean)
		m.repeat("rows", func() {
			m.emitOp(addProduct, mean, m.reduceRow(add, []reg{address}, m.loadFirst), inverseCount)
			m.nextRow(address)
		})
		m.repeat("rows", func() {
			m.forEachTile([]reg{x, mask}, func(p []reg) {
				m.forEachVector(func(_, lanes, offset int) {
					v := m.applyInPlace(sub, m.loadVector(lanes, p[0].at(offset)), mean)
					m.emit(m.applyMemory(and, v, v, p[1].at(offset)), m.store(p[0].at(offset), v))
				})
			})
			m.nextRow(x)
		})
		m.addArgument("paddingBytes", x)
	})
}

// newExponentiator returns a function that computes exp(max(x, the argument floor)), and clobbers x. e^x = 2^n·e^r, with
// n = round(x/ln 2), r = x - n·ln 2, and e^r from its Taylor series of degree 6. Adding 1.5·2^23 rounds a float32
// to an integer and leaves that integer in its low bits.
func (m *machine) newExponentiator() func(x vreg) vreg {
	floor, log2e, roundingConstant, minusLn2 := m.loadBroadcast(m.findParameter("floor")), m.broadcastConstant(math.Log2E), m.broadcastConstant(3<<22), m.broadcastConstant(-math.Ln2)
	var taylor []vreg
	for _, factorial := range []float64{720, 120, 24, 6, 2, 1} {
		taylor = append(taylor, m.broadcastConstant(1/factorial))
	}
	taylor = append(taylor, taylor[5])
	return func(r vreg) vreg {
		n, sum, next := m.allocVector().as(r.lanes), m.allocVector().as(r.lanes), m.allocVector().as(r.lanes)
		m.emitOp(maximum, r, r, floor)
		m.emit(m.copy(n, roundingConstant))
		m.emitOp(addProduct, n, r, log2e)
		m.emitOp(sub, sum, n, roundingConstant)
		m.emitOp(addProduct, r, sum, minusLn2)
		m.emit(m.copy(sum, taylor[0]))
		for _, coefficient := range taylor[1:] {
			m.emit(m.copy(next, coefficient))
			m.emitOp(addProduct, next, sum, r)
			sum, next = next, sum
		}
		m.emit(m.shift(n, n, 23))
		return m.applyInPlace(addInt, sum, n)
	}
}

// exp subtracts each item's maximum and exponentiates.
func (m *machine) exp() {
	dst, maxScores, src, padding := m.loadArgument("dst"), m.loadArgument("maxScores"), m.loadArgument("src"), m.loadArgument("masks")
	labelMask := m.loadArgumentPlus("stride", padding)
	exponentiate := m.newExponentiator()
	m.repeat("items", func() {
		maxScore := m.broadcastConstant(-math.MaxFloat32)
		m.withRegisterScope(func() {
			address := m.cloneRegister(src)
			m.repeat("rows", func() {
				m.emitOp(maximum, maxScore, maxScore, m.reduceRow(maximum, []reg{address, padding}, m.newPairLoader(add)))
				m.nextRow(address)
			})
		})
		m.emit(m.storeFirst(maxScores.at(0), maxScore))
		m.repeat("rows", func() {
			m.forEachTile([]reg{src, dst, labelMask}, func(p []reg) {
				m.forEachVector(func(_, lanes, offset int) {
					v := exponentiate(m.applyInPlace(sub, m.loadVector(lanes, p[0].at(offset)), maxScore))
					m.emit(m.applyMemory(and, v, v, p[2].at(offset)), m.store(p[1].at(offset), v))
				})
			})
			m.nextRow(src, dst)
		})
		m.addArgument("paddingBytes", src, dst)
		m.addBytes(4, maxScores)
	})
}
