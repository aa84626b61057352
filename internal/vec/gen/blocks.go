package main

// blockKernels are those of vec's blocks.go, whose Go reference implementations document what each computes.
var blockKernels = []kernel{
	{"maxBlocks", "(maxima, x ptr, blocks int)", (*machine).maxBlocks},
	{"maxRows", "(dst, maxima, nodes, matrix, labels, scores ptr, count, blocks, stride int, offset float32)", (*machine).maxRows},
	{"maskBelow", "(masks, x, y, bits ptr, blocks int, threshold float32)", (*machine).maskBelow},
}

// storeReduction stores the sum or maximum of a block, which it clobbers, and advances dst.
func (m *machine) storeReduction(o op, dst reg, block row) {
	for ; len(block) > 1; block = block[:len(block)/2] {
		for i, v := range block[:len(block)/2] {
			m.applyInPlace(o, v, block[i+len(block)/2])
		}
	}
	v := m.foldLanes(o, block[0], 4)
	m.emit(m.reduce4(o, v, m.allocVector().as(4)), m.storeFirst(dst.at(0), v))
	m.addBytes(4, dst)
}

func (a array) loadBlock() (block row) {
	for index := 0; index < blockLength; index += a.m.lanes() {
		block = append(block, a.loadAt(index))
	}
	return block
}

func (m *machine) maxBlocks() {
	maxima, x := m.loadArgument("maxima"), m.loadFloat32Array("x")
	m.repeat("blocks", func() {
		m.storeReduction(maximum, maxima, x.loadBlock())
		m.addBytes(4*blockLength, x.pointer)
	})
}

func (m *machine) maxRows() {
	dst, maxima, nodes, matrix := m.loadFloat32Array("dst"), m.loadArgument("maxima"), m.loadFloat32Array("nodes"), m.loadArgument("matrix")
	stride, offset, block := m.loadArgument("stride"), m.loadBroadcast(m.findParameter("offset")), m.allocBlock()
	m.repeat("blocks", func() {
		m.fillWithMinusInfinity(block)
		label, score := m.loadArgument("labels"), m.loadArgument("scores")
		m.repeat("count", func() {
			edges, addend := array{m, m.allocRegister(), 4}, m.loadBroadcast(score.at(0))
			m.emit(m.load32(edges.pointer, label.at(0)), m.multiplyRegister(edges.pointer, stride), m.addRegister(edges.pointer, matrix))
			for i, v := range edges.loadBlock() {
				m.applyInPlace(maximum, block[i], m.applyInPlace(add, v, addend))
			}
			m.addBytes(4, label, score)
		})
		for i, node := range nodes.loadBlock() {
			dst.storeAt(i*m.lanes(), m.applyInPlace(add, m.applyInPlace(sub, block[i], offset), node))
		}
		m.storeReduction(maximum, maxima, block)
		m.addBytes(4*blockLength, dst.pointer, nodes.pointer, matrix)
	})
}

// maskBelow sets bit i of a block's mask if x[i]+y[i] < threshold. bits[i] is 1<<i.
func (m *machine) maskBelow() {
	masks, x, y := m.loadArgument("masks"), m.loadFloat32Array("x"), m.loadFloat32Array("y")
	threshold, bits := m.loadBroadcast(m.findParameter("threshold")), m.loadFloat32Array("bits").loadBlock()
	m.repeat("blocks", func() {
		block := x.loadBlock()
		for i, v := range y.loadBlock() {
			m.applyInPlace(and, m.applyInPlace(less, m.applyInPlace(add, block[i], v), threshold), bits[i])
		}
		m.storeReduction(addInt, masks, block)
		m.addBytes(4*blockLength, x.pointer, y.pointer)
	})
}
