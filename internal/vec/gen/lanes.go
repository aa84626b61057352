package main

// laneKernels are those of vec's lanes.go, whose Go reference implementations document what each computes.
// Their tile is a vec.Lane, and a group is four labels.
var laneKernels = []kernel{
	{"rowsToLanes", transposeParams, func(m *machine) { m.transposeLanes(true) }},
	{"lanesToRows", transposeParams, func(m *machine) { m.transposeLanes(false) }},
	{"expLanes", "(nodes ptr, steps, labels, stepBytes int, floor float32)", (*machine).expLanes},
	{"sweepLanes", "(sums, incoming, nodes, scales, continues, matrix ptr, steps, labels, groups, stride, stepBytes, scaleBytes int)", (*machine).sweepLanes},
	{"posteriorLanes", "(nodes, alpha, beta, scales, continues ptr, steps, groups int)", (*machine).posteriorLanes},
	{"outerLanes", "(dst, left, right ptr, steps, stepBytes int)", (*machine).outerLanes},
}

const (
	transposeParams = "(lanes, rows, tokens ptr, steps, groups, stride int)"
	laneCount       = 16 // as in package vec
	laneBytes       = 4 * laneCount
)

// loadTransposedSquare loads four floats from each of four rows, and advances src past them.
func (m *machine) loadTransposedSquare(src, stride reg) (square row) {
	for range 4 {
		square = append(square, m.loadVector(4, src.at(0)))
		m.emit(m.addRegister(src, stride))
	}
	return m.transposeSquare(square)
}

// transposeLanes moves squares of four tokens by four labels between the two layouts.
func (m *machine) transposeLanes(toLanes bool) {
	lanes, tokens, stride := m.loadArgument("lanes"), m.loadArgument("tokens"), m.loadArgument("stride")
	m.repeat("steps", func() {
		column := m.allocRegister()
		for firstLane := 0; firstLane < laneCount; firstLane += 4 {
			m.withRegisterScope(func() {
				m.emit(m.move(column, lanes))
				var rows []reg
				var source, destination []mem
				for i := range 4 {
					rows = append(rows, m.allocRegister())
					m.emit(m.load32(rows[i], tokens.at(4*(firstLane+i))), m.multiplyRegister(rows[i], stride))
					source, destination = append(source, rows[i].at(0)), append(destination, column.at(i*laneBytes+4*firstLane))
				}
				m.addArgument("rows", rows...)
				if !toLanes {
					source, destination = destination, source
				}
				m.repeat("groups", func() {
					var square row
					for _, address := range source {
						square = append(square, m.loadVector(4, address))
					}
					for i, v := range m.transposeSquare(square) {
						m.emit(m.store(destination[i], v))
					}
					m.addBytes(16, rows...)
					m.addBytes(4*laneBytes, column)
				})
			})
		}
		m.emit(m.move(lanes, column))
		m.addBytes(laneBytes, tokens)
	})
}

// transposeSquare transposes four vectors of four lanes, which it clobbers. Interleaving vectors 0 with 2 and 1 with 3, twice, does that.
func (m *machine) transposeSquare(square row) row {
	var scratch row
	for range 4 {
		scratch = append(scratch, m.allocVector().as(4))
	}
	for range 2 {
		for i := range 2 {
			m.emitOp(interleaveLow, scratch[2*i], square[i], square[i+2])
			m.emitOp(interleaveHigh, scratch[2*i+1], square[i], square[i+2])
		}
		square, scratch = scratch, square
	}
	return square
}

// loadRow loads a tile into new registers.
func (m *machine) loadRow(src mem) row {
	r := m.allocRow()
	m.forEachVector(func(i, _, offset int) { m.emit(m.load(r[i], src.plus(offset))) })
	return r
}

func (m *machine) storeRow(dst mem, r row) {
	m.forEachVector(func(i, _, offset int) { m.emit(m.store(dst.plus(offset), r[i])) })
}

// applyToRow sets r = o(r, the tile at src).
func (m *machine) applyToRow(o op, r row, src mem) {
	m.forEachVector(func(i, _, offset int) { m.emit(m.applyMemory(o, r[i], r[i], src.plus(offset))) })
}

// invertRow sets r = 1/r.
func (m *machine) invertRow(r row, one vreg) {
	for _, v := range r {
		m.emitOp(div, v, one, v)
	}
}

func (m *machine) expLanes() {
	nodes, exponentiate := m.loadArgument("nodes"), m.newExponentiator()
	m.repeat("steps", func() {
		maxScores, address := m.loadRow(nodes.at(0)), m.cloneRegister(nodes)
		m.repeat("labels", func() {
			m.applyToRow(maximum, maxScores, address.at(0))
			m.addBytes(laneBytes, address)
		})
		m.emit(m.move(address, nodes))
		m.repeat("labels", func() {
			m.forEachVector(func(i, lanes, offset int) {
				m.emit(m.store(address.at(offset), exponentiate(m.applyInPlace(sub, m.loadVector(lanes, address.at(offset)), maxScores[i]))))
			})
			m.addBytes(laneBytes, address)
		})
		m.addArgument("stepBytes", nodes)
	})
}

func (m *machine) sweepLanes() {
	sums, incoming, nodes := m.loadArgument("sums"), m.loadArgument("incoming"), m.loadArgument("nodes")
	scales, continues := m.loadArgument("scales"), m.loadArgument("continues")
	one, totals := m.broadcastConstant(1), m.allocRow()
	m.repeat("steps", func() {
		m.clear(totals...)
		column, out := m.loadArgument("matrix"), m.loadArgumentPlus("stepBytes", sums)
		incomingGroup, nodeGroup := m.cloneRegister(incoming), m.cloneRegister(nodes)
		m.repeat("groups", func() {
			products := m.multiplyLanesByColumns(sums, column)
			m.forEachVector(func(i, lanes, offset int) {
				gain, bias := m.loadVector(lanes, continues.at(offset)), m.allocVector()
				m.emitOp(sub, bias, one, gain)
				m.emit(m.applyMemory(mul, gain, gain, scales.at(offset)))
				next := m.allocVector()
				for j, product := range products {
					v := m.applyInPlace(add, m.applyInPlace(mul, product[i], gain), bias)
					m.emit(m.applyMemory(mul, next, v, nodeGroup.at(j*laneBytes+offset)))
					m.emit(m.store(incomingGroup.at(j*laneBytes+offset), v), m.store(out.at(j*laneBytes+offset), next))
					m.applyInPlace(add, totals[i], next)
				}
			})
			m.addBytes(16, column)
			m.addBytes(4*laneBytes, out, incomingGroup, nodeGroup)
		})
		m.addArgument("stepBytes", sums, incoming, nodes)
		m.addArgument("scaleBytes", scales, continues)
		m.invertRow(totals, one)
		m.storeRow(scales.at(0), totals)
	})
}

// multiplyLanesByColumns returns the products of a step with four columns of a matrix.
func (m *machine) multiplyLanesByColumns(step, column reg) (products []row) {
	for j := range 4 {
		products = append(products, m.allocRow())
		m.clear(products[j]...)
	}
	m.withRegisterScope(func() {
		step, column = m.cloneRegister(step), m.cloneRegister(column)
		m.repeat("labels", func() {
			in, factor := m.loadRow(step.at(0)), m.allocVector()
			for j, product := range products {
				m.emit(m.broadcast(factor, column.at(4*j)))
				for i, v := range product {
					m.emitOp(addProduct, v, in[i], factor)
				}
			}
			m.addBytes(laneBytes, step)
			m.addArgument("stride", column)
		})
	})
	return products
}

func (m *machine) posteriorLanes() {
	nodes, alpha, beta := m.loadArgument("nodes"), m.loadArgument("alpha"), m.loadArgument("beta")
	scales, continues, one := m.loadArgument("scales"), m.loadArgument("continues"), m.broadcastConstant(1)
	forEachElement := func(visit func(i, lanes, offset int), pointers ...reg) {
		m.repeat("groups", func() {
			for j := range 4 {
				m.forEachVector(func(i, lanes, offset int) { visit(i, lanes, j*laneBytes+offset) })
			}
			m.addBytes(4*laneBytes, pointers...)
		})
	}
	m.repeat("steps", func() {
		totals, gains, products := m.allocRow(), m.loadRow(scales.at(0)), m.cloneRegister(nodes)
		m.clear(totals...)
		m.applyToRow(mul, gains, continues.at(0))
		forEachElement(func(i, lanes, offset int) {
			v := m.loadVector(lanes, products.at(offset))
			m.emit(m.applyMemory(mul, v, v, alpha.at(offset)), m.store(products.at(offset), v))
			m.applyInPlace(add, totals[i], v)
		}, products, alpha)
		m.invertRow(totals, one)
		forEachElement(func(i, _, offset int) {
			v := m.allocVector()
			m.emit(m.applyMemory(mul, v, totals[i], nodes.at(offset)), m.store(nodes.at(offset), v))
			m.emit(m.applyMemory(mul, v, totals[i], beta.at(offset)))
			m.emit(m.store(beta.at(offset), m.applyInPlace(mul, v, gains[i])))
		}, nodes, beta)
		m.addBytes(laneBytes, scales, continues)
	})
}

// outerLanes computes two rows by four columns of the result.
func (m *machine) outerLanes() {
	dst, left, right, stepBytes := m.loadArgument("dst"), m.loadArgument("left"), m.loadArgument("right"), m.loadArgument("stepBytes")
	var sums row
	for range 2 * 4 {
		sums = append(sums, m.allocVector())
	}
	m.clear(sums...)
	m.repeat("steps", func() {
		m.forEachVector(func(_, lanes, offset int) {
			first, second, v := m.loadVector(lanes, left.at(offset)), m.loadVector(lanes, left.at(laneBytes+offset)), m.allocVector()
			for j := range 4 {
				m.emit(m.load(v, right.at(j*laneBytes+offset)))
				m.emitOp(addProduct, sums[j], first, v)
				m.emitOp(addProduct, sums[4+j], second, v)
			}
		})
		m.emit(m.addRegister(left, stepBytes), m.addRegister(right, stepBytes))
	})
	for i, sum := range sums {
		total := m.reduce(add, sum)
		m.emit(m.storeFirst(dst.at(4*i), total))
	}
}
