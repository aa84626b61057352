package vec

import (
	"math"
	"slices"
	"unsafe"

	"example.com/crfkit/internal/alloc"
)

// Slots list the rows of a table that belong to each of a sequence of items.
// The kernels do not check that the IDs are within the table.
type Slots struct {
	IDs    []uint32
	Values []float32 // a factor for each ID; nil means all 1

	// Item i has IDs[i*Step : i*Step+Count], unless Starts is not nil. It then has the IDs from
	// Starts[i]-Starts[0] up to Starts[i+1]-Starts[0], which must be at least one, and Count is a typical number.
	Count, Step int
	Starts      []uint32

	// PrefetchIDs holds the IDs whose rows are prefetched while IDs are processed, in the same layout.
	// If it is nil, the kernels prefetch about prefetchDistanceTiles ahead in IDs.
	PrefetchIDs []uint32
}

// GetRange returns the indexes [from, to) of an item's slots in IDs and Values.
func (s *Slots) GetRange(item int) (from, to int) {
	if s.Starts != nil {
		return int(s.Starts[item] - s.Starts[0]), int(s.Starts[item+1] - s.Starts[0])
	}
	return item * s.Step, item*s.Step + s.Count
}

// GetValue returns the factor of the slot at an index of IDs.
func (s *Slots) GetValue(slot int) float32 {
	if s.Values == nil {
		return 1
	}
	return s.Values[slot]
}

// Gather fills dst: each item gets the sum, in slot order, of its table
// entries. An entry is the given number of consecutive rows.
func (s Shape) Gather(dst, table []float32, slots Slots, rows int) {
	if k := s.selectSlotKernels(len(table), &slots); k != nil {
		runSlotKernel(&s, slots.selectKernel(k.gather, k.gatherValued), dst, table, &slots, rows, 0)
		return
	}
	clear(dst)
	width := rows * s.Stride
	for i := range len(dst) / width {
		for k, end := slots.GetRange(i); k < end; k++ {
			addRow(dst[i*width:][:width], table[int(slots.IDs[k])*s.Stride:], slots.GetValue(k))
		}
	}
}

// GatherInt16 is Gather of one row from a table of multiples of step. slots.Values must be nil.
func (s Shape) GatherInt16(dst []float32, table []int16, slots Slots, step float32) {
	if k := s.selectSlotKernels(len(table), &slots); k != nil {
		runSlotKernel(&s, k.gatherInt16, dst, table, &slots, 1, step)
		return
	}
	for i := range len(dst) / s.Stride {
		from, to := slots.GetRange(i)
		for j := 0; j < s.Stride; j += 4 {
			var a, b, c, d int32
			for _, id := range slots.IDs[from:to] {
				row := (*[4]int16)(table[int(id)*s.Stride+j:])
				a, b, c, d = a+int32(row[0]), b+int32(row[1]), c+int32(row[2]), d+int32(row[3])
			}
			*(*[4]float32)(dst[i*s.Stride+j:]) = [4]float32{float32(a) * step, float32(b) * step, float32(c) * step, float32(d) * step}
		}
	}
}

// GatherThresholded is Gather of SoftThreshold(table, threshold). slots.Values must not be nil.
func (s Shape) GatherThresholded(dst, table []float32, slots Slots, rows int, threshold float32) {
	if k := s.selectSlotKernels(len(table), &slots); k != nil {
		runSlotKernel(&s, k.gatherThresholded, dst, table, &slots, rows, threshold)
		return
	}
	clear(dst)
	width := rows * s.Stride
	for i := range len(dst) / width {
		for k, end := slots.GetRange(i); k < end; k++ {
			for j, x := range table[int(slots.IDs[k])*s.Stride:][:width] {
				dst[i*width+j] += slots.Values[k] * SoftThreshold(x, threshold)
			}
		}
	}
}

// SoftThreshold returns x moved towards zero by threshold. It returns 0 if |x| <= threshold, or if x is NaN.
func SoftThreshold(x, threshold float32) float32 {
	if magnitude := abs(x) - threshold; magnitude > 0 {
		return math.Float32frombits(math.Float32bits(magnitude) | math.Float32bits(x)&(1<<31))
	}
	return 0
}

// Scatter is the transpose of Gather: it adds each item of src, in order, to its table entries.
func (s Shape) Scatter(table, src []float32, slots Slots, rows int) {
	if k := s.selectSlotKernels(len(table), &slots); k != nil {
		runSlotKernel(&s, slots.selectKernel(k.scatter, k.scatterValued), src, table, &slots, rows, 0)
		return
	}
	width := rows * s.Stride
	for i := range len(src) / width {
		for k, end := slots.GetRange(i); k < end; k++ {
			addRow(table[int(slots.IDs[k])*s.Stride:][:width], src[i*width:], slots.GetValue(k))
		}
	}
}

// selectSlotKernels returns the assembly for a table, or nil if there is none.
func (s *Shape) selectSlotKernels(tableLength int, slots *Slots) *rowKernels {
	const maxNarrowTableSize = 1 << 33 // the address of a narrow row is computed in 32 bits, in units of 8 bytes
	if slots.Count == 0 || s.tiles == 1 && int64(tableLength) > maxNarrowTableSize {
		return nil
	}
	return selectRowKernels[float32](s)
}

func (s *Slots) selectKernel(plain, valued slotKernel) slotKernel {
	if s.Values != nil {
		return valued
	}
	return plain
}

// prefetchDistanceTiles is the approximate distance at which the kernels prefetch table rows.
const prefetchDistanceTiles = 200

// runSlotKernel runs a gather or scatter kernel, which prefetches one row for each row that it processes.
// When the IDs to prefetch are exhausted, it passes the processed IDs in their place.
func runSlotKernel[T float32 | int16](s *Shape, kernel slotKernel, data []float32, table []T, slots *Slots, rows int, threshold float32) {
	width, prefetchIDs := rows*s.Stride, slots.PrefetchIDs
	if prefetchIDs == nil {
		prefetchIDs = slots.IDs[min((1+prefetchDistanceTiles/(slots.Count*rows*s.tiles))*max(slots.Step, slots.Count), len(slots.IDs)):]
	}
	for item, itemCount := 0, len(data)/width; item < itemCount; {
		n := slots.countItemsWithin(item, itemCount, len(prefetchIDs))
		first, _ := slots.GetRange(item)
		if n == 0 {
			n, prefetchIDs = itemCount-item, slots.IDs[first:]
		}
		_, end := slots.GetRange(item + n - 1)
		var values, starts ptr
		if slots.Values != nil {
			values = checkedPointer(slots.Values[first:], end-first)
		}
		startStep, gap := 0, 4*(slots.Step-slots.Count)
		if slots.Starts != nil {
			starts, startStep, gap = checkedPointer(slots.Starts[item:], n+1), 4, 0
		} else {
			starts = ptr(&fixedStarts[0])
		}
		kernel(checkedPointer(data[item*width:], n*width), checkedPointer(table, width), checkedPointer(slots.IDs[first:], end-first),
			checkedPointer(prefetchIDs, end-first), values, starts, n, startStep, slots.countIfFixed(), gap, rows*s.tiles, int(unsafe.Sizeof(table[0]))*s.Stride, threshold)
		item, prefetchIDs = item+n, nil
	}
}

// fixedStarts gives the kernels a difference of zero, for items that all have Count slots.
var fixedStarts [2]uint32

func (s *Slots) countIfFixed() int {
	if s.Starts != nil {
		return 0
	}
	return s.Count
}

// countItemsWithin returns how many of the items [from, to) lie within slotCount IDs from the first one's.
func (s *Slots) countItemsWithin(from, to, slotCount int) int {
	if s.Starts == nil {
		return min(to-from, slotCount/s.Step)
	}
	count, _ := slices.BinarySearchFunc(s.Starts[from+1:to+1], slotCount+1, func(start uint32, limit int) int { return int(start-s.Starts[from]) - limit })
	return count
}

// Prefetch starts loading s into the cache.
func Prefetch[T any](s []T) {
	if activeKernels != nil && len(s) > 0 {
		activeKernels.prefetch(checkedPointer(s, 1), len(s)*int(unsafe.Sizeof(s[0]))/alloc.CacheLineBytes+1)
	}
}

// PrefetchFirst prefetches the first rows that Gather reads, which are within its prefetch
// distance and so are not prefetched by it. In a single sentence, they are a large fraction.
func PrefetchFirst[T float32 | int16](s *Shape, table []T, slots Slots) {
	if n := min(len(slots.IDs), prefetchDistanceTiles+slots.Step); activeKernels != nil && n > 0 {
		activeKernels.prefetchRows(checkedPointer(table, 1), checkedPointer(slots.IDs, n), n, int(unsafe.Sizeof(table[0]))*s.Stride)
	}
}

// addRow adds a*x to y, whose length is a multiple of 4.
func addRow[F Float](y, x []F, a F) {
	for j := 0; j < len(y); j += 4 {
		to, from := (*[4]F)(y[j:]), (*[4]F)(x[j:])
		to[0] += a * from[0]
		to[1] += a * from[1]
		to[2] += a * from[2]
		to[3] += a * from[3]
	}
}
