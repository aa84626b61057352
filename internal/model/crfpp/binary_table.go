package crfpp

import (
	"math/rand/v2"
	"sync/atomic"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// A binaryFile serves a lookup by reading only the pages that it accesses. Any other operation reads the whole file.
type binaryFile struct {
	src                    codec.Source
	bodyOffset             int64 // the body is the trie and then the weights
	trieBytes, weightCount int64
	widths                 [2]int
	pages                  []atomic.Pointer[[]byte]
	loadTables             func() ([2]model.Table, error)
}

// pageSize is a multiple of unitSize, so no unit or weight straddles two pages.
const pageSize = 1 << 11

func (f *binaryFile) getBodySize() int64 { return f.trieBytes + 4*f.weightCount }

// readPageFrom returns the body from an offset to the end of its page.
func (f *binaryFile) readPageFrom(offset int64) ([]byte, error) {
	slot := &f.pages[offset/pageSize]
	if slot.Load() == nil {
		start := offset - offset%pageSize
		page, err := f.src.ReadIfUnmodified(f.bodyOffset+start, min(pageSize, f.getBodySize()-start))
		if err != nil {
			return nil, err
		}
		slot.Store(&page)
	}
	return (*slot.Load())[offset%pageSize:], nil
}

// findID traverses the trie, and returns the key's id or -1.
func (f *binaryFile) findID(key []byte) (int64, error) {
	data, err := f.readPageFrom(0)
	if err != nil {
		return -1, err
	}
	base, _ := readUnit(data, 0)
	for depth := 0; depth <= len(key); depth++ {
		position := int64(base) + int64(getCode(key, depth))
		if base <= 0 || position >= f.trieBytes/unitSize {
			return -1, errMalformedTrie
		}
		if data, err = f.readPageFrom(position * unitSize); err != nil {
			return -1, err
		}
		next, check := readUnit(data, 0)
		if check != uint32(base) {
			return -1, nil
		}
		base = next
	}
	if base >= 0 {
		return -1, errMalformedTrie
	}
	return int64(^base), nil
}

// drawKey appends to key a random path from the trie's node for key to a leaf. It returns nil if there is none.
func (f *binaryFile) drawKey(key []byte, random *rand.Rand) []byte {
	const maxDepth = 256
	data, err := f.readPageFrom(0)
	if err != nil {
		return nil
	}
	base, _ := readUnit(data, 0)
	for depth := 0; base > 0 && depth < maxDepth; depth++ {
		firstCode, endCode := 0, trieCodes
		if depth < len(key) {
			firstCode = getCode(key, depth)
			endCode = firstCode + 1
		}
		code, childBase := f.drawChild(base, firstCode, endCode, random)
		if code == 0 {
			return key
		}
		key = append(key[:depth], byte(code-1))
		base = childBase
	}
	return nil
}

// drawChild returns a uniformly chosen child of a node among the codes in [firstCode, endCode), or a code of -1.
func (f *binaryFile) drawChild(base int32, firstCode, endCode int, random *rand.Rand) (code int, childBase int32) {
	code, childCount := -1, 0
	var units []byte
	for candidate := firstCode; candidate < endCode; candidate++ {
		if len(units) == 0 {
			offset := (int64(base) + int64(candidate)) * unitSize
			if offset >= f.trieBytes {
				break
			}
			page, err := f.readPageFrom(offset)
			if err != nil {
				break
			}
			units = page[:min(int64(len(page)), f.trieBytes-offset)]
		}
		if next, check := readUnit(units, 0); check == uint32(base) {
			childCount++
			if random.IntN(childCount) == 0 {
				code, childBase = candidate, next
			}
		}
		units = units[unitSize:]
	}
	return code, childBase
}

func (f *binaryFile) lookup(key []byte, row []float32) (bool, error) {
	id, err := f.findID(key)
	if id < 0 {
		return false, err
	}
	if id+int64(len(row)) > f.weightCount {
		return false, errMalformedTrie
	}
	for filled := 0; filled < len(row); {
		data, err := f.readPageFrom(f.trieBytes + 4*(id+int64(filled)))
		if err != nil {
			return false, err
		}
		n := min(len(data)/4, len(row)-filled)
		codec.ReadFloats(row[filled:filled+n], data)
		filled += n
	}
	return true, model.CheckFinite(row)
}

func (f *binaryFile) readAllTables() (tables [2]model.Table, err error) {
	body, err := f.src.ReadIfUnmodified(f.bodyOffset, f.trieBytes)
	if err != nil {
		return tables, err
	}
	features := importedFeatures{widths: f.widths, weightCount: f.weightCount}
	if err := walkTrie(body, features.add); err != nil {
		return tables, err
	}
	weights, err := f.src.ReadIfUnmodified(f.bodyOffset+f.trieBytes, 4*f.weightCount)
	if err != nil {
		return tables, err
	}
	return features.buildTables(func(dst []float32, id int) { codec.ReadFloats(dst, weights[4*id:]) })
}

// A binaryTable is one of the two tables in a file.
type binaryTable struct {
	file  *binaryFile
	table int
}

func (v binaryTable) Width() int { return v.file.widths[v.table] }

func (v binaryTable) Lookup(key []byte, row []float32) (bool, error) {
	if getTableIndex(key) != v.table {
		return false, nil
	}
	found, err := v.file.lookup(key, row[:v.Width()])
	return found, v.file.src.AddLocation(err)
}

func (v binaryTable) SampleKeys(visit func(key []byte)) {
	const sampleSize = 32
	random := rand.New(rand.NewPCG(1, 2))
	for range sampleSize {
		visit(v.file.drawKey([]byte{"UB"[v.table]}, random))
	}
}

// A file that cannot be read has no features and one part, whose Scan returns the error.

func (v binaryTable) Len() int { return v.PartStart(v.PartCount()) }

func (v binaryTable) PartCount() int {
	tables, err := v.file.loadTables()
	if err != nil {
		return 1
	}
	return tables[v.table].PartCount()
}

func (v binaryTable) PartStart(part int) int {
	tables, err := v.file.loadTables()
	if err != nil {
		return 0
	}
	return tables[v.table].PartStart(part)
}

func (v binaryTable) Scan(part int, visit func(key []byte, row []float32)) error {
	tables, err := v.file.loadTables()
	if err != nil {
		return v.file.src.AddLocation(err)
	}
	return v.file.src.AddLocation(model.ScanUntilError(tables[v.table], part, func(key []byte, row []float32) error {
		err := model.CheckFinite(row)
		if err == nil {
			visit(key, row)
		}
		return err
	}))
}
