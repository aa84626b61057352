package crfpp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// CRF++'s binary model is this header, then labels and templates as blocks of NUL-terminated strings, a trie and the weights.
type binaryHeader struct {
	Version    uint32
	Type       int32
	CostFactor float64 // which CRF++'s tagger replaces with its own
	Weights    uint32
	Columns    uint32
	TrieBytes  uint32
}

func writeBinary(m *model.Model, w *bufio.Writer, threads int) error {
	e, err := newExport(m)
	if err != nil {
		return err
	}
	units, err := e.buildTrie()
	if err != nil {
		return err
	}
	if int64(len(units)) > math.MaxUint32 {
		return errors.New("the features need a trie of more than 4 GiB, which CRF++'s binary format cannot hold")
	}
	binary.Write(w, binary.LittleEndian, binaryHeader{
		Version: formatVersion, CostFactor: 1, Weights: uint32(m.WeightCount()), Columns: uint32(m.Columns), TrieBytes: uint32(len(units)),
	})
	labels, templates := strings.Join(e.labels, "\x00")+"\x00", strings.Join(e.templates, "\x00")+"\x00"
	templates += strings.Repeat("\x00", -(len(labels)+len(templates))&3)
	for _, block := range []string{labels, templates} {
		binary.Write(w, binary.LittleEndian, uint32(len(block)))
		w.WriteString(block)
	}
	w.Write(units)
	return e.writeFeatures(w, threads, func(dst []byte, f exportedFeature) ([]byte, error) {
		return codec.AppendFloats(dst, f.row), model.CheckFinite(f.row)
	})
}

func (e *export) buildTrie() ([]byte, error) {
	var keys model.Keys
	var ids []int32
	id := 0
	for i, t := range e.tables {
		for part := range t.PartCount() {
			err := model.ScanUntilError(t, part, func(key []byte, row []float32) error {
				keys.Append(key)
				ids = append(ids, int32(id))
				id += len(row)
				return checkExportKey(key, i)
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return buildTrie(&keys, ids), nil
}

func readBinary(m *model.Model, src codec.Source) error {
	var h binaryHeader
	offset := int64(binary.Size(h))
	data, err := src.ReadIfUnmodified(0, offset)
	if err != nil {
		return err
	}
	if _, err := binary.Decode(data, binary.LittleEndian, &h); err != nil {
		return err
	}
	var blocks [2][]string
	for i := range blocks {
		if blocks[i], offset, err = readStringBlock(src, offset); err != nil {
			return err
		}
	}
	f := &binaryFile{src: src, bodyOffset: offset, trieBytes: int64(h.TrieBytes), weightCount: int64(h.Weights)}
	if size := f.bodyOffset + f.getBodySize(); size != src.Size || h.TrieBytes%unitSize != 0 || h.TrieBytes == 0 {
		return codec.NewCorruptError("the header declares %d bytes, file size is %d", size, src.Size)
	}
	if err := setHeader(m, blocks[0], blocks[1], int(h.Columns)); err != nil {
		return err
	}
	f.widths = m.RowWidths()
	f.pages = make([]atomic.Pointer[[]byte], f.getBodySize()/pageSize+1)
	f.loadTables = sync.OnceValues(f.readAllTables)
	m.SetTables([2]model.Table{binaryTable{f, 0}, binaryTable{f, 1}})
	return nil
}

// readStringBlock returns the strings of the block at offset, and the offset after it.
func readStringBlock(src codec.Source, offset int64) ([]string, int64, error) {
	data, err := src.ReadIfUnmodified(offset, 4)
	if err != nil {
		return nil, 0, err
	}
	size := int64(binary.LittleEndian.Uint32(data))
	data, err = src.ReadIfUnmodified(offset+4, size)
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 }), offset + 4 + size, err
}
