package train

import (
	"math"
	"math/bits"
	"sync"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/vec"
)

// growingRows holds weights over columns of model.LabelParts, with AdaGrad's sum of each one's squared gradients.
// A row starts empty, gains a column when that column's gradient is large, and becomes dense once vector
// code is faster than a loop over its entries. Different rows may be updated concurrently.
//
// Training waits mostly for memory. So rows hold no pointers, and their weights lie in a few large chunks.
type growingRows struct {
	headers     []rowHeader // [row]
	columnCount int
	width       int // the padded column count

	entries chunkedArray[adaptiveWeight] // of sparse rows, each in ascending order of column
	dense   chunkedArray[float32]        // of dense rows: width weights, and then width sums
}

type rowHeader struct {
	offset     uint32  // in entries or dense, in units of allocationUnit
	entryCount int32   // or denseRow. The capacity is computeCapacity(entryCount)
	rateFactor float32 // 0 for a row that must stay empty
}

const denseRow = -1

type adaptiveWeight struct {
	weight float32
	column uint16
	square vec.BFloat16 // precise enough for the few updates of a rare pair
}

// A chunkedArray is an append-only array whose elements never move.
type chunkedArray[T any] struct {
	chunks [][]T // all but the first chunkCount are nil

	mutex      sync.Mutex
	chunkCount int
}

const (
	allocationUnit = 8       // elements; a cache line of entries
	unitsPerChunk  = 1 << 16 // a chunk is then at least one huge page
	maxChunkCount  = 1 << 16
)

func (a *chunkedArray[T]) slice(offset uint32, length int) []T {
	return a.chunks[offset/unitsPerChunk][offset%unitsPerChunk*allocationUnit:][:length]
}

// A chunkCursor is the unused rest of one goroutine's chunk.
type chunkCursor struct{ offset, unitCount uint32 }

// allocate returns the offset of length zeros. length is a multiple of allocationUnit.
func (a *chunkedArray[T]) allocate(cursor *chunkCursor, length int) uint32 {
	unitCount := uint32(length / allocationUnit)
	if cursor.unitCount < unitCount {
		a.mutex.Lock()
		a.chunks[a.chunkCount] = alloc.Make[T](unitsPerChunk * allocationUnit)
		*cursor = chunkCursor{uint32(a.chunkCount * unitsPerChunk), unitsPerChunk}
		a.chunkCount++
		a.mutex.Unlock()
	}
	cursor.offset += unitCount
	cursor.unitCount -= unitCount
	return cursor.offset - unitCount
}

func (a *chunkedArray[T]) release() {
	for _, chunk := range a.chunks[:a.chunkCount] {
		alloc.Release(chunk)
	}
}

func newGrowingRows(rowCount, columnCount int) *growingRows {
	r := &growingRows{headers: alloc.Make[rowHeader](rowCount), columnCount: columnCount, width: lattice.PadColumns(columnCount)}
	r.entries.chunks, r.dense.chunks = make([][]adaptiveWeight, maxChunkCount), make([][]float32, maxChunkCount)
	return r
}

func (r *growingRows) release() {
	r.entries.release()
	r.dense.release()
}

// countWeights returns the number of weights that the rows hold.
func (r *growingRows) countWeights() (count int64) {
	for _, h := range r.headers {
		if h.entryCount == denseRow {
			count += int64(r.columnCount)
		} else {
			count += int64(h.entryCount)
		}
	}
	return count
}

// getEntries returns the entries of a sparse row, and nothing for a dense one.
func (r *growingRows) getEntries(h rowHeader) []adaptiveWeight {
	if h.entryCount <= 0 {
		return nil
	}
	return r.entries.slice(h.offset, int(h.entryCount))
}

// getDenseWeights returns the weights of a dense row.
func (r *growingRows) getDenseWeights(h rowHeader) []float32 { return r.dense.slice(h.offset, r.width) }

// addTo adds value times a row to columns.
func (r *growingRows) addTo(columns []float32, h rowHeader, value float32) {
	if h.entryCount == denseRow {
		vec.AddScaled(columns[:r.width], columns, value, r.getDenseWeights(h))
	}
	for _, e := range r.getEntries(h) {
		columns[e.column] += value * e.weight
	}
}

// prefetch starts loading a row. The processor follows a dense one by itself after its first lines.
func (r *growingRows) prefetch(h rowHeader) {
	if h.entryCount == denseRow {
		vec.Prefetch(r.dense.slice(h.offset, 32))
	} else {
		vec.Prefetch(r.getEntries(h))
	}
}

// getWeight returns the weight of a column.
func (r *growingRows) getWeight(h rowHeader, column int) float32 {
	if h.entryCount == denseRow {
		return r.getDenseWeights(h)[column]
	}
	entries := r.getEntries(h)
	for len(entries) > 1 {
		if half := len(entries) / 2; int(entries[half].column) <= column {
			entries = entries[half:]
		} else {
			entries = entries[:half]
		}
	}
	if len(entries) == 0 || int(entries[0].column) != column {
		return 0
	}
	return entries[0].weight
}

// forEachWeight visits a row's weights in ascending order of column.
func (r *growingRows) forEachWeight(h rowHeader, visit func(column uint32, weight float32)) {
	for _, e := range r.getEntries(h) {
		visit(uint32(e.column), e.weight)
	}
	if h.entryCount != denseRow {
		return
	}
	for column, weight := range r.getDenseWeights(h) {
		if weight != 0 {
			visit(uint32(column), weight)
		}
	}
}

// A rowWriter is one goroutine's access for changing growingRows.
type rowWriter struct {
	rows                     *growingRows
	initialSquare            float32 // see sparseSettings
	entryCursor, denseCursor chunkCursor
	freeOffsets              [16][]uint32     // [log2 of a capacity] entries that rows have outgrown
	added                    []adaptiveWeight // scratch
}

// computeCapacity returns the capacity of a sparse row with at least one entry.
func computeCapacity(entryCount int) int { return max(allocationUnit, 1<<bits.Len(uint(entryCount-1))) }

func (e *adaptiveWeight) takeStep(gradient, rate, initialSquare float32) {
	square := e.square.Float32() + gradient*gradient
	e.weight -= rate * gradient / vec.Sqrt(square+initialSquare)
	e.square = vec.BFloat16((math.Float32bits(square) + 1<<15) >> 16)
}

// update takes an AdaGrad step on a row, against value times gradient, whose columns ascend.
func (w *rowWriter) update(row uint32, gradient []model.Entry, value, rate float32) {
	r, h := w.rows, &w.rows.headers[row]
	rate *= h.rateFactor
	if h.entryCount == denseRow {
		both := r.dense.slice(h.offset, 2*r.width)
		weights, squares := both[:r.width], both[r.width:]
		for _, g := range gradient {
			x := value * g.Weight
			squares[g.Column] += x * x
			weights[g.Column] -= rate * x / vec.Sqrt(squares[g.Column]+w.initialSquare)
		}
		return
	}
	rest, added := r.getEntries(*h), w.added[:0]
	for _, g := range gradient {
		for len(rest) > 0 && uint32(rest[0].column) < g.Column {
			rest = rest[1:]
		}
		if len(rest) > 0 && uint32(rest[0].column) == g.Column {
			rest[0].takeStep(value*g.Weight, rate, w.initialSquare)
		} else if g.Weight*g.Weight >= minGrowthGradient*minGrowthGradient {
			added = append(added, adaptiveWeight{column: uint16(g.Column)})
			added[len(added)-1].takeStep(value*g.Weight, rate, w.initialSquare)
		}
	}
	if len(added) > 0 {
		w.added = added
		w.insertEntries(h, added)
	}
}

// insertEntries merges new columns into a sparse row.
func (w *rowWriter) insertEntries(h *rowHeader, added []adaptiveWeight) {
	r, previous := w.rows, *h
	old := r.getEntries(previous)
	count := len(old) + len(added)
	switch {
	case lattice.IsDenseFaster(count, r.width):
		w.makeDense(h, old, added)
	case len(old) == 0 || count > computeCapacity(len(old)):
		h.offset = w.allocateEntries(computeCapacity(count))
		fallthrough
	default:
		h.entryCount = int32(count)
		mergeEntries(r.getEntries(*h), old, added)
	}
	if len(old) > 0 && (h.offset != previous.offset || h.entryCount == denseRow) {
		free := &w.freeOffsets[bits.TrailingZeros(uint(computeCapacity(len(old))))]
		*free = append(*free, previous.offset)
	}
}

// mergeEntries merges two sorted lists from the back, so dst may start where a does.
func mergeEntries(dst, a, b []adaptiveWeight) {
	i := len(a) - 1
	for j := len(b) - 1; j >= 0; j-- {
		for ; i >= 0 && a[i].column > b[j].column; i-- {
			dst[i+j+1] = a[i]
		}
		dst[i+j+1] = b[j]
	}
	copy(dst, a[:i+1])
}

func (w *rowWriter) allocateEntries(capacity int) uint32 {
	free := &w.freeOffsets[bits.TrailingZeros(uint(capacity))]
	if len(*free) == 0 {
		return w.rows.entries.allocate(&w.entryCursor, capacity)
	}
	offset := (*free)[len(*free)-1]
	*free = (*free)[:len(*free)-1]
	return offset
}

// makeDense makes h a dense row with the entries of the lists.
func (w *rowWriter) makeDense(h *rowHeader, lists ...[]adaptiveWeight) {
	r := w.rows
	h.offset, h.entryCount = r.dense.allocate(&w.denseCursor, 2*r.width), denseRow
	both := r.dense.slice(h.offset, 2*r.width)
	for _, entries := range lists {
		for _, e := range entries {
			both[e.column], both[r.width+int(e.column)] = e.weight, e.square.Float32()
		}
	}
}
