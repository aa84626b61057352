package main

// An item has count + starts[1] - starts[0] slots, and starts advances by startStep. After an item's slots, gap bytes are skipped.
const slotParams = "(rows, table, ids, prefetchIDs, values, starts ptr, items, startStep, count, gap, tiles, stride int, threshold float32)"

type slotOperation int

const (
	gatherRows slotOperation = iota
	gatherThresholdedRows
	gatherInt16Rows // multiplies each sum by the argument threshold
	scatterRows
)

// gatherOrScatter sums table rows into each item's row, or adds each item's row to table rows.
func (m *machine) gatherOrScatter(operation slotOperation, valued bool) {
	transform := func(vreg) {}
	if operation == gatherThresholdedRows {
		transform = m.newSoftThresholder()
	}
	tileBytes := 4 * m.width // in the table
	if operation == gatherInt16Rows {
		tileBytes = 2 * m.width
	}
	starts, rows, ids, item := m.loadArgument("starts"), m.loadArgument("rows"), m.loadArgument("ids"), m.allocRow()
	// One pointer advances through the three arrays, since the other two are addressed by their distance from it.
	prefetchDistance, valueDistance := m.loadArgument("prefetchIDs"), m.loadArgument("values")
	m.emit(m.subtractRegister(prefetchDistance, ids), m.subtractRegister(valueDistance, ids))
	locateRow := m.newRowLocator(tileBytes)
	visitSlot := func(table, id reg) {
		address := locateRow(table, id.plus(prefetchDistance))
		for offset := 0; offset < tileBytes; offset += 64 {
			m.emit(m.prefetch(address.plus(offset)))
		}
		address = locateRow(table, id.at(0))
		var factor vreg
		if valued {
			factor = m.loadBroadcast(id.plus(valueDistance))
		}
		m.forEachVector(func(i, lanes, offset int) {
			switch row := address.plus(offset); {
			case operation == gatherThresholdedRows:
				v := m.loadVector(lanes, row)
				transform(v)
				m.emitOp(addProduct, item[i], v, factor)
			case operation == gatherInt16Rows:
				v := m.allocVector().as(lanes)
				m.emit(m.loadInt16(v, address.plus(offset/2)))
				m.emitOp(addInt, item[i], item[i], v)
			case operation == gatherRows && valued:
				m.emit(m.applyMemory(addProduct, item[i], factor, row))
			case operation == gatherRows:
				m.emit(m.applyMemory(add, item[i], item[i], row))
			case valued:
				v := m.loadVector(lanes, row)
				m.emitOp(addProduct, v, item[i], factor)
				m.emit(m.store(row, v))
			default:
				v := m.allocVector().as(lanes)
				m.emit(m.applyMemory(add, v, item[i], row), m.store(row, v))
			}
		})
		m.addBytes(4, id)
	}
	m.repeat("items", func() {
		table, count, id := m.loadArgument("table"), m.loadArgument("count"), m.allocRegister()
		m.emit(m.load32(id, starts.at(4)), m.addRegister(count, id), m.load32(id, starts.at(0)), m.subtractRegister(count, id))
		m.repeat("tiles", func() {
			if operation == scatterRows {
				m.forEachVector(func(i, _, offset int) { m.emit(m.load(item[i], rows.at(offset))) })
			} else {
				m.clear(item...)
			}
			m.emit(m.move(id, ids))
			m.loop(m.cloneRegister(count), func() { visitSlot(table, id) })
			if operation == gatherInt16Rows {
				m.scaleIntegers(item, m.loadBroadcast(m.findParameter("threshold")))
			}
			if operation != scatterRows {
				m.forEachVector(func(i, _, offset int) { m.emit(m.store(rows.at(offset), item[i])) })
			}
			m.addBytes(4*m.width, rows)
			m.addBytes(tileBytes, table)
		})
		m.emit(m.move(ids, id))
		m.addArgument("gap", ids)
		m.addArgument("startStep", starts)
	})
}

// scaleIntegers converts the 32-bit integers of r to floats, and multiplies them by factor.
func (m *machine) scaleIntegers(r row, factor vreg) {
	for _, v := range r {
		m.emit(m.convertToFloat(v))
		m.emitOp(mul, v, v, factor)
	}
}

// newRowLocator returns a function that computes the address of the table row whose index is at id. Each call invalidates the last address.
func (m *machine) newRowLocator(tileBytes int) func(table reg, id mem) mem {
	scratch := m.allocRegister()
	if m.wide {
		stride := m.loadArgument("stride")
		return func(table reg, id mem) mem {
			m.emit(m.load32(scratch, id), m.multiplyRegister(scratch, stride), m.addRegister(scratch, table))
			return scratch.at(0)
		}
	}
	return func(table reg, id mem) mem {
		code, address := m.locateRow(scratch, table, id, tileBytes)
		m.emit(code)
		return address
	}
}

// newSoftThresholder returns a function that moves each lane of a vector towards zero
// by the argument threshold. A lane that is no larger than that, or NaN, becomes zero.
func (m *machine) newSoftThresholder() func(vreg) {
	zero := m.broadcastConstant(0)
	threshold, magnitudeBits := m.loadBroadcast(m.findParameter("threshold")), m.broadcastPattern(signBit-1)
	return func(v vreg) {
		m.withRegisterScope(func() {
			magnitude := m.allocVector().as(v.lanes)
			m.emitOp(and, magnitude, v, magnitudeBits)
			m.emitOp(xor, v, v, magnitude)
			m.emitOp(sub, magnitude, magnitude, threshold)
			m.emitOp(or, v, v, magnitude)
			m.emitOp(less, magnitude, zero, magnitude)
			m.emitOp(and, v, v, magnitude)
		})
	}
}
