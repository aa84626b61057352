package codec

import (
	"encoding/binary"
	"math"
)

// AppendFloats appends weights as little-endian IEEE binary32.
func AppendFloats(dst []byte, weights []float32) []byte {
	for _, w := range weights {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(w))
	}
	return dst
}

// ReadFloats is the inverse of AppendFloats.
func ReadFloats(dst []float32, data []byte) {
	for i := range dst {
		dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
}
