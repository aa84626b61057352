package template

import "strconv"

// wapitiMaxDistance is the largest distance from a sentence that Wapiti's boundary tokens distinguish.
const wapitiMaxDistance = 4

// boundaryDistance converts a position outside a sentence of n tokens to its distance: -1, -2, … before and 1, 2, … after.
func boundaryDistance(position, n int) int {
	if position < 0 {
		return position
	}
	return position - n + 1
}

// appendBoundary appends the view's boundary token for a distance outside the sentence.
// Only the Wapiti dialect applies the view's functions to it.
func (s *Set) appendBoundary(dst []byte, v *view, distance int) []byte {
	sign := byte('+')
	if distance < 0 {
		sign, distance = '-', -distance
	}
	if s.Dialect == Native {
		return strconv.AppendInt(append(dst, '_', 'B', sign), int64(distance), 10)
	}
	digit := byte('#')
	if distance <= wapitiMaxDistance {
		digit = '0' + byte(distance)
	}
	return appendTransformed(dst, []byte{'_', 'x', sign, digit}, v.functions...)
}

// buildBoundaryDigests returns the digests of the boundary tokens, as [view][maxRowOffset+distance].
func (s *Set) buildBoundaryDigests() [][]digest {
	tables := make([][]digest, len(s.views))
	var text []byte
	for i, v := range s.views {
		if i > 0 && s.Dialect == Native {
			tables[i] = tables[0]
			continue
		}
		for distance := -s.maxRowOffset; distance <= s.maxRowOffset; distance++ {
			text = s.appendBoundary(text[:0], v, distance)
			tables[i] = append(tables[i], newDigest(text))
		}
	}
	return tables
}
