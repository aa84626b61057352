package main

import "math"

// backtrace visits the tokens from last to first. best, classes and path point at the last token's entries,
// and column at a row of zeros. ranks[j] is 2²³+stride-j, so the first label with the best score has the
// largest rank, and the difference between the bits of two ranks is that between their labels.
func (m *machine) backtrace() {
	path, best, class, column, ranks := m.loadArgument("path"), m.loadArgument("best"), m.loadArgument("classes"), m.loadArgument("column"), m.loadArgument("ranks")
	firstRank, minusInfinity := m.loadBroadcast(ranks.at(0)), m.broadcastConstant(math.Inf(-1))
	loadScores := m.newPairLoader(add)
	m.repeat("tokens", func() {
		maxScore := m.reduceRow(maximum, []reg{best, column}, loadScores)
		rank := m.reduceRow(maximum, []reg{best, column, ranks}, func(p []reg, lanes, offset int) vreg {
			penalty := m.applyInPlace(and, m.applyInPlace(less, loadScores(p, lanes, offset), maxScore), minusInfinity)
			return m.applyInPlace(add, penalty, m.loadVector(lanes, p[2].at(offset)))
		})
		m.emitOp(subInt, rank, firstRank, rank)
		label := m.allocRegister()
		m.emit(m.storeFirst(path.at(0), rank), m.load32(label, path.at(0)), m.multiplyRegister(label, m.loadArgument("stride")))
		m.loadMatrixAddress(column, "transposed", class)
		m.emit(m.addRegister(column, label), m.subtractRegister(best, m.loadArgument("stride")))
		m.addBytes(-4, path, class)
	})
}

// backPointers counts labels in the low bits of a float32 from 2²³ on, so that a maximum selects the latest improvement.
func (m *machine) backPointers() {
	dst, best, class := m.loadArgument("dst"), m.loadArgument("best"), m.loadArgument("classes")
	firstLabel := m.broadcastConstant(1 << 23)
	m.repeat("tokens", func() {
		matrix := m.allocRegister()
		m.loadMatrixAddress(matrix, "edges", class)
		m.forEachTile([]reg{dst, matrix}, func(p []reg) {
			m.forEachVector(func(_, lanes, offset int) {
				score, edges, label, pointer, one := m.cloneRegister(best), m.cloneRegister(p[1]), m.allocVector(), m.allocVector().as(lanes), m.broadcastConstant(1)
				maxScore := m.broadcastConstant(math.Inf(-1)).as(lanes)
				m.emit(m.copy(label, firstLabel), m.copy(pointer, firstLabel))
				m.repeat("labels", func() {
					sum, isBetter := m.applyInPlace(add, m.loadVector(lanes, edges.at(offset)), m.loadBroadcast(score.at(0))), m.allocVector().as(lanes)
					m.emitOp(less, isBetter, maxScore, sum)
					m.applyInPlace(maximum, maxScore, sum)
					m.applyInPlace(maximum, pointer, m.applyInPlace(and, isBetter, label))
					m.applyInPlace(add, label, one)
					m.addBytes(4, score)
					m.nextRow(edges)
				})
				m.emit(m.store(p[0].at(offset), m.applyInPlace(subInt, pointer, firstLabel)))
			})
		})
		m.nextRow(dst, best)
		m.addBytes(4, class)
	})
}

// log splits x into 2^n·f with f in [√½, √2), and takes log f = 2·artanh((f-1)/(f+1)) from its series.
func (m *machine) log() {
	dst, x := m.loadFloat32Array("dst"), m.loadFloat32Array("x")
	const rootHalfBits, integerBits = 0x3f3504f3, 0x4b000000 // integerBits+n are the bits of 2²³+n
	shift, mantissaMask, rootHalf := m.broadcastPattern(127<<23-rootHalfBits), m.broadcastPattern(1<<23-1), m.broadcastPattern(rootHalfBits)
	integer, bias, one, ln2 := m.broadcastPattern(integerBits), m.broadcastConstant(1<<23+127), m.broadcastConstant(1), m.broadcastConstant(math.Ln2)
	series := row{m.broadcastConstant(2.0 / 7), m.broadcastConstant(2.0 / 5), m.broadcastConstant(2.0 / 3), m.broadcastConstant(2)}
	m.forEachBlock(func(index int) {
		f, n, square, sum := m.applyInPlace(addInt, x.loadAt(index), shift), m.allocVector(), m.allocVector(), m.allocVector()
		m.emit(m.shift(n, f, -23))
		m.applyInPlace(sub, m.applyInPlace(or, n, integer), bias)
		m.applyInPlace(addInt, m.applyInPlace(and, f, mantissaMask), rootHalf)
		m.emitOp(add, sum, f, one)
		ratio := m.applyInPlace(div, m.applyInPlace(sub, f, one), sum)
		m.emitOp(mul, square, ratio, ratio)
		m.emit(m.copy(sum, series[0]))
		for _, coefficient := range series[1:] {
			m.applyInPlace(add, m.applyInPlace(mul, sum, square), coefficient)
		}
		m.emitOp(addProduct, m.applyInPlace(mul, sum, ratio), n, ln2)
		dst.storeAt(index, sum)
	}, dst, x)
}
