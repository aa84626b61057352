package main

// multiplyRowByMatrix returns one tile of a row times a matrix: sums of products if o is add, and
// maxima of sums if o is maximum. Several independent accumulators hide the latency. The kernel's
// argument rowGroups is the number of groups of four matrix rows, minus one.
func (m *machine) multiplyRowByMatrix(o op, in, matrix reg) row {
	accumulators := []row{m.allocRow()}
	for len(accumulators) < 4 && 2*len(accumulators)*len(accumulators[0]) <= min(12, m.vectorRegisterCount()-m.vregs-2) {
		for range len(accumulators) {
			accumulators = append(accumulators, m.allocRow())
		}
	}
	addTerm := func(accumulator row, first bool, in, matrix mem) {
		m.withRegisterScope(func() {
			x := m.loadBroadcast(in)
			m.forEachVector(func(i, lanes, offset int) {
				switch address := matrix.plus(offset); {
				case first && o == add:
					m.emit(m.applyMemory(mul, accumulator[i], x, address))
				case first:
					m.emit(m.applyMemory(add, accumulator[i], x, address))
				case o == add:
					m.emit(m.applyMemory(addProduct, accumulator[i], x, address))
				default:
					v := m.allocVector().as(lanes)
					m.emit(m.applyMemory(add, v, x, address))
					m.emitOp(maximum, accumulator[i], accumulator[i], v)
				}
			})
		})
	}
	m.withRegisterScope(func() {
		if m.width > 4 {
			in, matrix = m.cloneRegister(in), m.cloneRegister(matrix)
		}
		addRowGroup := func(first bool) {
			for i := range 4 {
				address := matrix.at(4 * m.width * i)
				if m.wide {
					address = matrix.at(0)
				}
				addTerm(accumulators[i%len(accumulators)], first && i < len(accumulators), in.at(4*i), address)
				if m.wide {
					m.nextRow(matrix)
				}
			}
		}
		addRowGroup(true)
		if m.width > 4 {
			m.repeat("rowGroups", func() {
				m.addBytes(16, in)
				if !m.wide {
					m.addBytes(16*m.width, matrix)
				}
				addRowGroup(false)
			})
		}
	})
	for ; len(accumulators) > 1; accumulators = accumulators[:len(accumulators)/2] {
		for c, accumulator := range accumulators[:len(accumulators)/2] {
			for i, v := range accumulator {
				m.emitOp(o, v, v, accumulators[c+len(accumulators)/2][i])
			}
		}
	}
	return accumulators[0]
}

// loadMatrixAddress sets dst to the address of the matrix whose index class points to.
func (m *machine) loadMatrixAddress(dst reg, matrices string, class reg) {
	m.withRegisterScope(func() { m.emit(m.load32(dst, class.at(0)), m.multiplyRegister(dst, m.loadArgument("matrix"))) })
	m.addArgument(matrices, dst)
}

// forEachTileInPlace runs body at each tile of a row. To save registers it advances
// the pointers themselves, so their values are unspecified afterwards.
func (m *machine) forEachTileInPlace(body func(), pointers ...reg) {
	if !m.wide {
		m.withRegisterScope(body)
		return
	}
	m.repeat("tiles", func() {
		body()
		m.addBytes(4*m.width, pointers...)
	})
}

// sweep runs the forward and the backward recurrence in one loop. Each is bound by the latency of its
// previous step, so interleaving them fills the pipeline. alpha starts one row before the first token,
// and beta and classes end one element after the last.
func (m *machine) sweep() {
	forwardRowOffset, backwardRowOffset := m.loadImmediate(0), m.loadArgument("lastRowOffset")       // byte offsets of the two rows
	forwardClassOffset, backwardClassOffset := m.loadImmediate(0), m.loadArgument("lastClassOffset") // and of their classes and scales
	exponentMask, twiceBias := m.broadcastPattern(0xff<<23), m.broadcastPattern(254<<23)
	step := func(forward bool, in, matrix, offset reg) {
		scale := m.reduceRow(add, []reg{in}, m.loadFirst)
		m.emitOp(and, scale, scale, exponentMask)
		m.emitOp(subInt, scale, twiceBias, scale)
		if forward {
			m.withRegisterScope(func() { m.emit(m.storeFirst(m.loadArgumentPlus("scales", forwardClassOffset).at(0), scale)) })
		}
		column := m.cloneRegister(offset)
		m.forEachTileInPlace(func() {
			sum := m.multiplyRowByMatrix(add, in, matrix)
			storeRow := func(rows string, next bool) {
				m.withRegisterScope(func() {
					address := m.loadArgumentPlus(rows, column)
					if next {
						m.nextRow(address)
					}
					m.forEachVector(func(i, _, offset int) { m.emit(m.store(address.at(offset), sum[i])) })
				})
			}
			m.forEachVector(func(i, _, _ int) { m.emitOp(mul, sum[i], sum[i], scale) })
			if forward {
				storeRow("incoming", false)
			}
			node := m.loadArgumentPlus("nodes", column)
			m.forEachVector(func(i, _, offset int) { m.emit(m.applyMemory(mul, sum[i], sum[i], node.at(offset))) })
			if forward {
				storeRow("alpha", true)
			} else {
				storeRow("beta", false)
			}
		}, matrix, column)
	}
	m.repeat("tokens", func() {
		m.withRegisterScope(func() {
			matrix := m.allocRegister()
			m.withRegisterScope(func() { m.loadMatrixAddress(matrix, "edges", m.loadArgumentPlus("classes", forwardClassOffset)) })
			step(true, m.loadArgumentPlus("alpha", forwardRowOffset), matrix, forwardRowOffset)
		})
		m.withRegisterScope(func() {
			in, matrix := m.loadArgumentPlus("beta", backwardRowOffset), m.allocRegister()
			m.nextRow(in)
			m.withRegisterScope(func() { m.loadMatrixAddress(matrix, "transposed", m.loadArgumentPlus("classes", backwardClassOffset)) })
			step(false, in, matrix, backwardRowOffset)
		})
		m.nextRow(forwardRowOffset)
		m.addArgument("negativeStride", backwardRowOffset)
		m.addBytes(4, forwardClassOffset)
		m.addBytes(-4, backwardClassOffset)
	})
}

func (m *machine) posterior() {
	incoming, beta, scales := m.loadArgument("incoming"), m.loadArgument("beta"), m.loadArgument("scales")
	one := m.broadcastConstant(1)
	m.repeat("tokens", func() {
		inverse := m.reduceRow(add, []reg{incoming, beta}, m.newPairLoader(mul))
		m.emitOp(div, inverse, one, inverse)
		scale := m.loadBroadcast(scales.at(0))
		m.forEachTile([]reg{incoming, beta}, func(p []reg) {
			m.forEachVector(func(_, lanes, offset int) {
				u, b := m.loadVector(lanes, p[0].at(offset)), m.loadVector(lanes, p[1].at(offset))
				m.emitOp(mul, b, b, inverse)
				m.emitOp(mul, u, u, b)
				m.emitOp(mul, b, b, scale)
				m.emit(m.store(p[0].at(offset), u), m.store(p[1].at(offset), b))
			})
		})
		m.nextRow(incoming, beta)
		m.addBytes(4, scales)
	})
}

// outer keeps a few rows of the result in registers while it runs over the tokens.
func (m *machine) outer() {
	height := 4
	for height*(len(m.listVectorLanes())+1)+1 > m.vectorRegisterCount() {
		height /= 2
	}
	dst, left, right := m.loadArgument("dst"), m.loadArgument("left"), m.loadArgument("right")
	var sums []row
	for range height {
		sums = append(sums, m.allocRow())
	}
	transfer := func(to reg, move func(v vreg, address mem) string) {
		m.withRegisterScope(func() {
			address := m.cloneRegister(to)
			for _, sum := range sums {
				m.forEachVector(func(i, _, offset int) { m.emit(move(sum[i], address.at(offset))) })
				m.nextRow(address)
			}
		})
	}
	bands := m.loadArgument("rowGroups")
	m.withRegisterScope(func() { m.emit(m.multiplyRegister(bands, m.loadImmediate(4/height))) })
	m.loop(bands, func() {
		m.forEachTile([]reg{dst, right}, func(p []reg) {
			transfer(p[0], m.load)
			l, r := m.cloneRegister(left), m.cloneRegister(p[1])
			m.repeat("tokens", func() {
				var factors []vreg
				for k := range height {
					factors = append(factors, m.loadBroadcast(l.at(4*k)))
				}
				m.forEachVector(func(i, lanes, offset int) {
					v := m.loadVector(lanes, r.at(offset))
					for k, sum := range sums {
						m.emitOp(addProduct, sum[i], v, factors[k])
					}
				})
				m.nextRow(l, r)
			})
			transfer(p[0], func(v vreg, address mem) string { return m.store(address, v) })
		})
		for range height {
			m.nextRow(dst)
		}
		m.addBytes(4*height, left)
	})
}

// maxSweep is Viterbi's recurrence. best starts one row before the first token.
func (m *machine) maxSweep() {
	in, nodes, class := m.loadArgument("best"), m.loadArgument("nodes"), m.loadArgument("classes")
	m.repeat("tokens", func() {
		maxScore := m.reduceRow(maximum, []reg{in}, m.loadFirst)
		matrix, out, node, padding := m.allocRegister(), m.cloneRegister(in), m.cloneRegister(nodes), m.loadArgument("masks")
		m.loadMatrixAddress(matrix, "edges", class)
		m.nextRow(out)
		m.forEachTileInPlace(func() {
			best := m.multiplyRowByMatrix(maximum, in, matrix)
			m.forEachVector(func(i, lanes, offset int) {
				v := m.newPairLoader(add)([]reg{node, padding}, lanes, offset)
				m.emitOp(sub, best[i], best[i], maxScore)
				m.emitOp(add, best[i], best[i], v)
				m.emit(m.store(out.at(offset), best[i]))
			})
		}, matrix, out, node, padding)
		m.nextRow(in, nodes)
		m.addBytes(4, class)
	})
}
