package dataset

import (
	"bytes"
	"iter"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// A featureDictionary numbers distinct feature strings, exactly.
//
// A feature's witness is the tuple of its first occurrence, so nearly every later occurrence is recognized by one
// integer comparison. Strings are built and compared only when the tags are equal and the tuples are not.
// A feature without a tuple has its string stored, and its witness is storedKeyFlag plus the string's index.
type featureDictionary struct {
	table          idTable
	codec          *template.TupleCodec
	storedKeys     model.Keys
	storedKeyBytes int64     // the total length of storedKeys
	buffers        [2][]byte // for the strings being compared
}

const storedKeyFlag = 1 << template.TupleBits

// appendKey appends the string of the feature with the given witness.
func (d *featureDictionary) appendKey(dst []byte, witness uint64) []byte {
	if witness&storedKeyFlag != 0 {
		return append(dst, d.storedKeys.At(int(witness&^storedKeyFlag))...)
	}
	return d.codec.AppendKey(dst, witness)
}

// findFeature returns the entry of a feature, or the free entry where it would be inserted.
// The feature is given by tuple, or by key if tuple is template.NoTuple.
func (d *featureDictionary) findFeature(tag uint32, tuple uint64, key []byte) *tableEntry {
	for i := d.table.firstProbeIndex(tag); ; i = d.table.nextProbeIndex(i) {
		e := &d.table.entries[i]
		if e.witness == tuple || e.id == 0 {
			return e
		}
		if e.tag != tag {
			continue
		}
		if tuple != template.NoTuple {
			d.buffers[0] = d.codec.AppendKey(d.buffers[0][:0], tuple)
			key = d.buffers[0]
		}
		d.buffers[1] = d.appendKey(d.buffers[1][:0], e.witness)
		if bytes.Equal(key, d.buffers[1]) {
			return e
		}
	}
}

// intern is findFeature, but it inserts a new feature. Its capacity must have been reserved.
func (d *featureDictionary) intern(tag uint32, tuple uint64, key []byte) *tableEntry {
	e := d.findFeature(tag, tuple, key)
	if e.id != 0 {
		return e
	}
	witness := tuple
	if tuple == template.NoTuple {
		witness = storedKeyFlag | uint64(d.storedKeys.Len())
		d.storedKeys.Append(key)
		d.storedKeyBytes += int64(len(key))
	}
	d.table.insert(e, tag, witness)
	return e
}

// memoryBytes returns the memory of the entries, and that of the rest.
func (d *featureDictionary) memoryBytes() (tableBytes, keyBytes int64) {
	return entryBytes * int64(len(d.table.entries)), 8*int64(d.storedKeys.Len()) + d.storedKeyBytes
}

// allKeys yields each feature's id and its string, valid until the next, in the order of the ids.
func (d *featureDictionary) allKeys() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		witnesses := make([]uint64, d.table.size+1) // [id]
		for _, e := range d.table.entries {
			witnesses[e.id] = e.witness
		}
		var key []byte
		for i, witness := range witnesses[1:] {
			key = d.appendKey(key[:0], witness)
			if !yield(i+1, key) {
				return
			}
		}
	}
}

// release frees everything but the size.
func (d *featureDictionary) release() {
	alloc.Release(d.table.entries)
	*d = featureDictionary{table: idTable{size: d.table.size}}
}
