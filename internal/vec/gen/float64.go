package main

// float64Params are those of a kernel that combines listed rows of a matrix, each with an operand. stride is in bytes.
const float64Params = "(dst, matrix, rows, operands ptr, count, tiles, stride int)"

// combineRowsFloat64 keeps a tile of dst in twice as many registers as float32 needs. With isMaximum,
// the matrix is float32 and it takes maxima of sums. Otherwise the matrix is float64 and it adds products.
func (m *machine) combineRowsFloat64(isMaximum bool) {
	dst, matrix, stride := m.loadArgument("dst"), m.loadArgument("matrix"), m.loadArgument("stride")
	tile := append(m.allocRow(), m.allocRow()...)
	forEachVector := func(visit func(v vreg, offset int)) {
		offset := 0
		for _, v := range tile {
			m.withRegisterScope(func() { visit(v, offset) })
			offset += 4 * v.lanes
		}
	}
	m.repeat("tiles", func() {
		forEachVector(func(v vreg, offset int) { m.emit(m.load(v, dst.at(offset))) })
		row, operand := m.loadArgument("rows"), m.loadArgument("operands")
		m.repeat("count", func() {
			address, x := m.allocRegister(), m.allocVector()
			m.emit(m.load32(address, row.at(0)), m.multiplyRegister(address, stride), m.addRegister(address, matrix), m.broadcastFloat64(x, operand))
			forEachVector(func(v vreg, offset int) {
				if !isMaximum {
					m.emitOp(addProductFloat64, v, m.loadVector(v.lanes, address.at(offset)), x)
					return
				}
				term := m.allocVector().as(v.lanes)
				m.emit(m.loadAsFloat64(term, address.at(offset/2)))
				m.applyInPlace(maximumFloat64, v, m.applyInPlace(addFloat64, term, x))
			})
			m.addBytes(4, row)
			m.addBytes(8, operand)
		})
		forEachVector(func(v vreg, offset int) { m.emit(m.store(dst.at(offset), v)) })
		m.addBytes(8*m.width, dst)
		m.addBytes(map[bool]int{true: 4, false: 8}[isMaximum]*m.width, matrix)
	})
}
