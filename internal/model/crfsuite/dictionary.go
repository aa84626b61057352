package crfsuite

import (
	"bytes"
	"fmt"
	"math/bits"

	"example.com/crfkit/internal/model"
)

// A dictionary is a CQDB chunk, which maps names to ids and back. After the chunk's header it has the byte order mark, the
// number of names, the offset of the id array, and tableCount pairs of a hash table's offset and slot count. Then come the
// records (id, length, name and NUL), the tables' slots (hash, record offset), and the id array of record offsets.
// Offsets count from the start of the chunk.
const (
	byteOrderMark = 0x62445371
	tableCount    = 256
	slotBytes     = 2 * wordBytes

	// Indexes of words in the chunk.
	byteOrderWord  = 3
	nameCountWord  = 4
	idArrayWord    = 5
	firstTableWord = 6

	recordsOffset     = wordBytes * (firstTableWord + 2*tableCount)
	recordHeaderBytes = 2 * wordBytes
)

// readDictionary returns the nameCount names of the dictionary at offset, by id.
func readDictionary(file []byte, offset, nameCount uint32) (names model.Keys, err error) {
	c, err := findChunk(file, dictionaryTag, offset)
	if err != nil {
		return names, err
	}
	if err := checkDictionaryHeader(c, int64(nameCount)); err != nil {
		return names, err
	}
	recordOffsets, err := c.getRange(getWord(c.data, idArrayWord), wordBytes*int64(nameCount))
	if err != nil {
		return names, err
	}
	for id := range int(nameCount) {
		name, err := readRecord(c, getWord(recordOffsets, id), id)
		if err != nil {
			return names, err
		}
		if len(names.Bytes())+len(name) > len(c.data) { // overlapping records could take quadratic memory
			return names, c.newError("the names are longer than the chunk")
		}
		names.Append(name)
	}
	return names, nil
}

func checkDictionaryHeader(c chunk, nameCount int64) error {
	header, err := c.getRange(0, recordsOffset)
	if err != nil {
		return err
	}
	if mark := getWord(header, byteOrderWord); mark != byteOrderMark {
		return c.newError("the byte order mark is %#x, expected %#x", mark, byteOrderMark)
	}
	if count := getWord(header, nameCountWord); count != nameCount {
		return c.newError("it has %d names, but the file's header declares %d", count, nameCount)
	}
	for table := range tableCount {
		entry := header[wordBytes*(firstTableWord+2*table):]
		if _, err := c.getRange(getWord(entry, 0), slotBytes*getWord(entry, 1)); err != nil {
			return err
		}
	}
	return nil
}

func readRecord(c chunk, offset int64, id int) ([]byte, error) {
	header, err := c.getRange(offset, recordHeaderBytes)
	if err != nil {
		return nil, err
	}
	terminated, err := c.getRange(offset+recordHeaderBytes, getWord(header, 1))
	if err != nil {
		return nil, err
	}
	name, rest, hasNUL := bytes.Cut(terminated, []byte{0})
	if getWord(header, 0) != int64(id) || !hasNUL || len(rest) > 0 {
		return nil, c.newError("the record of id %d is malformed", id)
	}
	if len(name) > model.MaxKeyBytes {
		return nil, fmt.Errorf("the name %.40q… is longer than the limit of %d bytes", name, model.MaxKeyBytes)
	}
	return name, nil
}

type slot struct {
	hash         uint32
	recordOffset int
}

func appendDictionary(file []byte, names *model.Keys) (_ []byte, offset uint32) {
	return appendChunk(file, dictionaryTag, 0, func(file []byte, start int) []byte {
		file = appendWords(file, byteOrderMark, names.Len())
		file = append(file, make([]byte, start+recordsOffset-len(file))...)
		var tables [tableCount][]slot
		recordOffsets := make([]int, names.Len())
		for id := range recordOffsets {
			name := names.At(id)
			recordOffsets[id] = len(file) - start
			file = append(append(appendWords(file, id, len(name)+1), name...), 0)
			hash := computeHash(file[len(file)-len(name)-1:])
			tables[hash%tableCount] = append(tables[hash%tableCount], slot{hash, recordOffsets[id]})
		}
		for table, slots := range tables {
			if len(slots) > 0 {
				putWord(file[start:], firstTableWord+2*table, len(file)-start)
				putWord(file[start:], firstTableWord+2*table+1, 2*len(slots))
				file = appendHashTable(file, slots)
			}
		}
		if len(recordOffsets) > 0 {
			putWord(file[start:], idArrayWord, len(file)-start)
		}
		return appendWords(file, recordOffsets...)
	})
}

// appendHashTable appends a table with twice as many slots as entries, filled in order by linear probing.
func appendHashTable(file []byte, entries []slot) []byte {
	slots := make([]slot, 2*len(entries))
	for _, entry := range entries {
		i := int(entry.hash/tableCount) % len(slots)
		for slots[i].recordOffset != 0 {
			i = (i + 1) % len(slots)
		}
		slots[i] = entry
	}
	for _, s := range slots {
		file = appendWords(file, int(s.hash), s.recordOffset)
	}
	return file
}

// computeHash is hashlittle of lookup3 (Jenkins, 2006) with the seed 0. key is a name and its NUL, so it is not empty.
func computeHash(key []byte) uint32 {
	const blockBytes = 3 * wordBytes
	initial := 0xdeadbeef + uint32(len(key))
	state := [3]uint32{initial, initial, initial}
	for {
		var block [blockBytes]byte
		key = key[copy(block[:], key):]
		for i := range state {
			state[i] += uint32(getWord(block[:], i))
		}
		if len(key) == 0 {
			break
		}
		for i, rotation := range [...]int{4, 6, 8, 16, 19, 4} {
			x, y, z := i%3, (i+1)%3, (i+2)%3
			state[x] = (state[x] - state[z]) ^ bits.RotateLeft32(state[z], rotation)
			state[z] += state[y]
		}
	}
	for i, rotation := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		x, y := (i+2)%3, (i+1)%3
		state[x] = (state[x] ^ state[y]) - bits.RotateLeft32(state[y], rotation)
	}
	return state[2]
}
