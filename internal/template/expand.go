package template

// ComputeHashes sets dst[token] to the Hash of t's expansion, for every token of the batch.
func (f *Frame) ComputeHashes(t *Template, dst []uint64) { f.ComputeHashesWithLookahead(t, 0, dst) }

// ComputeHashesWithLookahead is ComputeHashes for the first member of a ShiftGroup. After the hashes of each sentence's tokens,
// it writes those of lookahead positions past the sentence's end.
func (f *Frame) ComputeHashesWithLookahead(t *Template, lookahead int, dst []uint64) {
	dst = dst[:f.batch.TokenCount()+lookahead*f.batch.Len()]
	fill(dst, t.prefix.hash)
	for i := range t.macros {
		m := &t.macros[i]
		cells, boundaries := f.views[m.view].digests, f.boundaryDigests[m.view]
		if m.after.text == "" {
			applyMacro(f, m, lookahead, dst, cells, boundaries, appendCells)
			continue
		}
		applyMacro(f, m, lookahead, dst, cells, boundaries, func(hashes []uint64, cells []digest) {
			after := m.after.digest
			for i, cell := range cells[:len(hashes)] {
				hashes[i] = reduce(after.appendTo(cell.appendTo(hashes[i])))
			}
		})
	}
}

func appendCells(hashes []uint64, cells []digest) {
	for i, cell := range cells[:len(hashes)] {
		hashes[i] = reduce(cell.appendTo(hashes[i]))
	}
}

// fill sets every element of dst to value, by copies of doubling length.
func fill(dst []uint64, value uint64) {
	if len(dst) > 0 {
		dst[0] = value
	}
	for filled := 1; filled < len(dst); filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

// applyMacro splits dst, which has lookahead extra positions after each sentence, into runs over which m reads
// consecutive elements of cells ([token]) or of boundaries ([maxRowOffset+distance]).
// It calls update for each run: position run[i] reads src[i].
func applyMacro[T any](f *Frame, m *macro, lookahead int, dst []uint64, cells, boundaries []T, update func(run []uint64, src []T)) {
	if !m.absolute && m.row == 0 && lookahead == 0 {
		update(dst, cells)
		return
	}
	starts, center := f.batch.Sentences, f.set.maxRowOffset
	for s := range f.batch.Len() {
		start, length := int(starts[s]), int(starts[s+1]-starts[s])
		if length == 0 {
			continue
		}
		positions := dst[start+lookahead*s:][:length+lookahead]
		if m.absolute {
			var src []T
			if row := m.position(0, length); row >= 0 && row < length {
				src = cells[start+row:]
			} else {
				src = boundaries[center+boundaryDistance(row, length):]
			}
			for i := range positions {
				update(positions[i:i+1], src)
			}
			continue
		}
		// The macro reads inside the sentence at the positions [insideStart, insideEnd).
		insideStart, insideEnd := min(max(-m.row, 0), len(positions)), min(max(length-m.row, 0), len(positions))
		if insideStart > 0 {
			update(positions[:insideStart], boundaries[center+m.row:])
		}
		if insideStart < insideEnd {
			update(positions[insideStart:insideEnd], cells[start+insideStart+m.row:])
		}
		if insideEnd < len(positions) {
			update(positions[insideEnd:], boundaries[center+boundaryDistance(insideEnd+m.row, length):])
		}
	}
}

// AppendKey appends t's expansion at the token.
func (f *Frame) AppendKey(dst []byte, t *Template, token int) []byte {
	return f.AppendShiftedKey(dst, t, token, 0)
}

// AppendShiftedKey appends t's expansion shift positions after the token, which may be past the end of its sentence.
func (f *Frame) AppendShiftedKey(dst []byte, t *Template, token, shift int) []byte {
	sentence := f.findSentence(token)
	start := int(f.batch.Sentences[sentence])
	n := int(f.batch.Sentences[sentence+1]) - start
	dst = append(dst, t.prefix.text...)
	for i := range t.macros {
		m := &t.macros[i]
		v := f.set.views[m.view]
		if row := m.position(token+shift-start, n); row >= 0 && row < n {
			dst = f.appendView(dst, m.view, start+row)
		} else {
			dst = f.set.appendBoundary(dst, v, boundaryDistance(row, n))
		}
		dst = append(dst, m.after.text...)
	}
	return dst
}

func (f *Frame) appendView(dst []byte, view, token int) []byte {
	v := f.set.views[view]
	if v.hasSelector {
		if selected := f.selections[v.selector][token]; selected != noToken {
			return f.appendView(dst, v.input, int(selected))
		}
		return append(dst, noTokenText...)
	}
	if v.marker != nil {
		return append(dst, v.results[f.views[view].marks[token]].text...)
	}
	return appendTransformed(dst, f.batch.Cell(token, v.column), v.functions...)
}

// ComputeValues sets dst[token] to the value of a Valued template's feature, for every token of the batch.
// Outside the sentence the value is 0.
func (f *Frame) ComputeValues(t *Template, dst []float32) {
	numbers, starts := f.numbers[t.value.column], f.batch.Sentences
	for s := 1; s < len(starts); s++ {
		sentence, values := numbers[starts[s-1]:starts[s]], dst[starts[s-1]:starts[s]]
		for i := range values {
			values[i] = 0
			if row := t.value.position(i, len(sentence)); row >= 0 && row < len(sentence) {
				values[i] = sentence[row]
			}
		}
	}
}
