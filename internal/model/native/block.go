package native

import (
	"encoding/binary"
	"math"
	"math/bits"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// A block stores consecutive features. Their keys are front-coded. Their weights are a mask of those that are not zero,
// and a 32-bit code for each of these, either packed row by row or split into byte planes so that each plane has its own Huffman table.

// Limits on a block, excluding its last key and its last row.
const (
	maxBlockKeyBytes  = 1 << 20
	maxBlockWeights   = 1 << 16
	maxWeightsPerByte = 1 << 10
)

// The codings of a weight.
const (
	floatCoding = iota // its bits, rotated so that the exponent fills the top byte
	stepCoding         // the count n of steps, as 2(|n|-1) and one more if n is negative

	packedCoding = 2 // added to either if the rows are packed
)

// A blockCodec is the scratch space for encoding or decoding blocks.
type blockCodec struct {
	keys, mask, plane []byte
	codes             []uint32
	decompressed      blockRows
	weights           []float32 // of one sparse row, or of a scanned block

	partBytes, frontCodedKeys, key []byte // for scanning
}

// encodeKeys front-codes the keys after the first.
func (c *blockCodec) encodeKeys(keys *model.Keys) []byte {
	c.keys = c.keys[:0]
	for i := 1; i < keys.Len(); i++ {
		key := keys.At(i)
		shared := measureCommonPrefix(keys.At(i-1), key)
		c.keys = appendString(appendNumber(c.keys, shared), key[shared:])
	}
	return c.keys
}

func measureCommonPrefix(a, b []byte) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// findKey returns the index of key among a block's keys, or -1, without reconstructing them. Let matched be the length
// of the prefix that key shares with the previous key, and shared that of the current key with the previous one.
// If shared > matched, the current key is still less than key; if shared < matched, it is greater.
func findKey(key, first, frontCoded []byte) int {
	matched, shared, suffix, offset := 0, 0, first, 0
	for i := 0; shared >= matched; i++ {
		if shared == matched {
			n := measureCommonPrefix(suffix, key[matched:])
			matched += n
			if matched == len(key) && n == len(suffix) {
				return i
			}
			if n < len(suffix) && (matched == len(key) || suffix[n] > key[matched]) {
				break
			}
		}
		// Most keys differ from the previous one only after the matched prefix.
		for ; offset+1 < len(frontCoded) && int(frontCoded[offset]) > matched && frontCoded[offset]|frontCoded[offset+1] < 0x80; i++ {
			offset += 2 + int(frontCoded[offset+1])
		}
		if offset >= len(frontCoded) {
			break
		}
		if start := offset + 2; start <= len(frontCoded) && frontCoded[offset]|frontCoded[offset+1] < 0x80 { // both numbers are one byte
			shared, offset = int(frontCoded[offset]), min(start+int(frontCoded[offset+1]), len(frontCoded))
			suffix = frontCoded[start:offset]
			continue
		}
		d := wireDecoder{rest: frontCoded[offset:]}
		if shared, suffix = d.readNumber(model.MaxKeyBytes), d.readString(); d.failed {
			break
		}
		offset = len(frontCoded) - len(d.rest)
	}
	return -1
}

// A keyCursor iterates over the keys of a block.
type keyCursor struct {
	decoder          wireDecoder
	key              []byte
	previousKeyBytes int // bytes of the keys before this one
}

// advance reads the next key. It fails the decoder unless that key is greater than the current one.
func (c *keyCursor) advance() {
	c.previousKeyBytes += len(c.key)
	shared, suffix := c.decoder.readNumber(len(c.key)), c.decoder.readString()
	if len(suffix) == 0 || shared < len(c.key) && suffix[0] <= c.key[shared] || c.previousKeyBytes > maxBlockKeyBytes {
		c.decoder.fail()
	}
	c.key = append(c.key[:shared], suffix...)
}

// encodeWeights sets c.mask and c.codes.
func (c *blockCodec) encodeWeights(weights []float32, step float32) (coding byte, err error) {
	c.collectNonzeros(weights)
	if step != 0 && c.convertToSteps(step) {
		return stepCoding, nil
	}
	c.collectNonzeros(weights)
	for i, code := range c.codes {
		c.codes[i] = bits.RotateLeft32(code, 1)
	}
	return floatCoding, model.CheckFinite(weights)
}

// decodeWeight is the inverse of encodeWeights for one code. step is 0 for floatCoding.
func decodeWeight(code uint32, step float32) float32 {
	magnitude := code >> 1
	if step != 0 {
		magnitude = math.Float32bits(float32(int64(magnitude)+1) * step)
	}
	return math.Float32frombits(magnitude | code<<31)
}

// appendPlanes appends c.mask and c.codes, compressed.
func (c *blockCodec) appendPlanes(dst []byte) []byte {
	dst = appendCompressed(dst, c.mask)
	var usedBits uint32
	for _, code := range c.codes {
		usedBits |= code
	}
	c.plane = codec.Resize(c.plane, len(c.codes))
	for shift := 0; shift < bits.Len32(usedBits); shift += 8 {
		for i, code := range c.codes {
			c.plane[i] = byte(code >> shift)
		}
		dst = appendCompressed(dst, c.plane)
	}
	return dst
}

// collectNonzeros sets c.mask, and sets c.codes to the IEEE bits of the nonzero weights. It is branch-free per weight.
func (c *blockCodec) collectNonzeros(weights []float32) {
	c.mask = codec.Resize(c.mask, (len(weights)+7)/8)
	codes, n := codec.Resize(c.codes, len(weights)), 0
	for i := range c.mask {
		var mask uint64
		for j, w := range weights[8*i : min(8*i+8, len(weights))] {
			codes[n] = math.Float32bits(w)
			present := -uint64(codes[n]<<1) >> 63
			mask |= present << j
			n += int(present)
		}
		c.mask[i] = byte(mask)
	}
	c.codes = codes[:n]
}

// convertToSteps converts c.codes from IEEE bits to stepCoding, and reports whether every weight is an exact multiple of step.
func (c *blockCodec) convertToSteps(step float32) bool {
	inverseStep := 1 / float64(step)
	for i, code := range c.codes {
		steps := float64(math.Float32frombits(code&^(1<<31))) * inverseStep
		if !(steps < 1<<31) || float64(int32(steps)) != steps {
			return false
		}
		c.codes[i] = uint32(int32(steps)-1)<<1 | code>>31
	}
	return true
}

// sparseBlockWeights is the weights of a block, decompressed but still a mask and byte planes.
type sparseBlockWeights struct {
	step       float32 // 0 for floatCoding
	mask       []byte  // padded to whole words
	planes     [4][]byte
	planeCount int
}

// read consumes the rest of a block of weightCount weights, and reports whether it was well formed.
func (u *sparseBlockWeights) read(d *wireDecoder, weightCount int, step float32) bool {
	u.step = step
	if d.readNumber(stepCoding) == floatCoding {
		u.step = 0
	} else if !(step > 0) {
		return false
	}
	maskSize := (weightCount + 7) / 8
	u.mask = d.readCompressed(u.mask, maskSize)
	if len(u.mask) != maskSize {
		return false
	}
	u.mask = append(u.mask, make([]byte, 8-maskSize%8)...)
	count := u.computeRank(weightCount)
	for u.planeCount = 0; u.planeCount < len(u.planes) && len(d.rest) > 0; u.planeCount++ {
		u.planes[u.planeCount] = d.readCompressed(u.planes[u.planeCount], count)
		if len(u.planes[u.planeCount]) != count {
			return false
		}
	}
	return d.isComplete()
}

// getMaskWord returns the 64 mask bits that start at bitIndex, a multiple of 64.
func (u *sparseBlockWeights) getMaskWord(bitIndex int) uint64 {
	return binary.LittleEndian.Uint64(u.mask[bitIndex/8:])
}

// computeRank returns the number of nonzero weights before the index weight.
func (u *sparseBlockWeights) computeRank(weight int) int {
	n := bits.OnesCount64(u.getMaskWord(weight&^63) & (1<<(weight&63) - 1))
	for bitIndex := 0; bitIndex < weight&^63; bitIndex += 64 {
		n += bits.OnesCount64(u.getMaskWord(bitIndex))
	}
	return n
}

// scatter fills dst with the weights that start at index first, and reports whether they are finite.
func (u *sparseBlockWeights) scatter(dst []float32, first int, c *blockCodec) bool {
	end := first + len(dst)
	if !u.decode(c, u.computeRank(first), u.computeRank(end)) {
		return false
	}
	clear(dst)
	codes, n := c.codes, 0
	for bitIndex := first &^ 63; bitIndex < end; bitIndex += 64 {
		mask := u.getMaskWord(bitIndex) &^ (1<<max(first-bitIndex, 0) - 1) & (1<<(end-bitIndex) - 1)
		for ; mask != 0; mask &= mask - 1 {
			dst[bitIndex-first+bits.TrailingZeros64(mask)] = math.Float32frombits(codes[n])
			n++
		}
	}
	return true
}

// decode sets c.codes to the IEEE bits of the nonzero weights with ranks in [first, end), and reports whether they are finite.
func (u *sparseBlockWeights) decode(c *blockCodec, first, end int) bool {
	c.codes = codec.Resize(c.codes, end-first)
	codes, step := c.codes, u.step
	clear(codes)
	for p, plane := range u.planes[:u.planeCount] {
		shift := 8 * p & 31
		for i, b := range plane[first:][:len(codes)] {
			codes[i] |= uint32(b) << shift
		}
	}
	var largest uint32 // without its sign
	for i, code := range codes {
		codes[i] = math.Float32bits(decodeWeight(code, step))
		largest = max(largest, codes[i]&^(1<<31))
	}
	return largest <= math.Float32bits(math.MaxFloat32)
}
