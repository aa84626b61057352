package native

import (
	"encoding/binary"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/modeltest"
)

// FuzzNativeDirectory bypasses the directory's checksum, which would reject nearly every change to a whole file.
func FuzzNativeDirectory(f *testing.F) {
	data := modeltest.Serialize(f, newFullModel(f), Codec)
	editDirectory(data, func(directory []byte) []byte {
		f.Add(directory)
		return nil
	})
	f.Fuzz(func(t *testing.T, directory []byte) {
		modeltest.AssertRejectedOrConsistent(t, Codec, Codec, editDirectory(data, func([]byte) []byte { return directory }))
	})
}

// FuzzNativeBlock bypasses the checksum of a block, which it makes the only one of a model's unigrams.
func FuzzNativeBlock(f *testing.F) {
	for _, m := range []*model.Model{modeltest.NewSmallModel(f), newFullModel(f), modeltest.NewLargeModel(f, 100)} {
		data := modeltest.Serialize(f, m, Codec)
		opened, err := modeltest.Deserialize(Codec, data)
		modeltest.RequireNoError(f, err)
		b := opened.Unigrams.(*storedTable).blocks[0]
		f.Add(data[b.extent.offset:][:b.extent.size], b.firstKey, uint16(b.rowCount), float32(m.Info.Step))
	}
	empty := modeltest.Serialize(f, modeltest.NewTwoLabelModel(f, "U%x[0,0]", nil, nil), Codec)
	f.Fuzz(func(t *testing.T, block, firstKey []byte, rows uint16, step float32) {
		index := appendNumber(codec.AppendFloats(nil, []float32{step}), headerSize)
		index = appendNumber(appendNumber(appendString(index, firstKey), int(rows)), len(block))
		index = binary.LittleEndian.AppendUint32(index, computeChecksum(block))
		data := append(append(empty[:headerSize:headerSize], block...), empty[headerSize:]...)
		modeltest.AssertRejectedOrConsistent(t, Codec, Codec, editDirectory(data, func(directory []byte) []byte {
			return appendString(appendString(directory, unigramsSection), index) // the later section counts
		}))
	})
}
