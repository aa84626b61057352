package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"example.com/crfkit/internal/lexicon"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/parallel"
	"example.com/crfkit/internal/template"
)

// A word list is one block of its entries' text, compressed in chunks of listChunkBytes.
const listChunkBytes = 1 << 20

// maxListBytes bounds all of a model's lists together.
const maxListBytes = 1<<31 - 1

var (
	errListsTooLarge = errors.New("the word lists are larger than the limit of 2 GiB in all")
	errListMalformed = codec.NewCorruptError("a word list is malformed")
)

func checkListBytes(set *template.Set) error {
	remainingBytes := maxListBytes
	for _, words := range set.Lists() {
		remainingBytes -= len(words.Bytes())
		if remainingBytes < 0 {
			return errListsTooLarge
		}
	}
	return nil
}

// writeLists returns the lists' section of the directory, or nil if there are none.
func (bw *blockWriter) writeLists(set *template.Set) []byte {
	var index, block []byte
	for name, words := range set.Lists() {
		bw.text.update(words.Bytes())
		block = block[:0]
		for chunk := range slices.Chunk(words.Bytes(), listChunkBytes) {
			block = appendCompressed(block, chunk)
		}
		index = appendNumber(appendNumber(appendString(index, name), bw.offset), len(block))
		index = binary.LittleEndian.AppendUint32(index, computeChecksum(block))
		bw.w.Write(block)
		bw.offset += len(block)
	}
	return index
}

func readLists(set *template.Set, src codec.Source, index *wireDecoder) error {
	remainingBytes := maxListBytes
	for len(index.rest) > 0 {
		name := index.readString()
		block, err := extent{int64(index.readNumber(int(src.Size))), int64(index.readNumber(int(src.Size))), index.readUint32()}.read(src, nil)
		if err != nil {
			return err
		}
		if index.failed {
			return errListMalformed
		}
		entries, err := decompressList(block, remainingBytes)
		if err != nil {
			return fmt.Errorf("%w (%.40q)", err, name)
		}
		remainingBytes -= len(entries)
		if err := set.SetList(string(name), lexicon.Load(entries)); err != nil {
			return codec.NewCorruptError("%w", err)
		}
	}
	return set.CheckLists()
}

// decompressList computes the offset of each chunk first, and then decompresses the chunks in parallel.
func decompressList(block []byte, maxSize int) ([]byte, error) {
	var chunks []wireDecoder
	starts := []int{0}
	for d := (wireDecoder{rest: block}); len(d.rest) > 0; {
		chunks = append(chunks, d)
		size, _ := d.readCompressedFrame(listChunkBytes)
		if d.failed || size == 0 {
			return nil, errListMalformed
		}
		maxSize -= size
		if maxSize < 0 {
			return nil, errListsTooLarge
		}
		starts = append(starts, starts[len(starts)-1]+size)
	}
	entries := make([]byte, starts[len(chunks)])
	buffers := make([][]byte, parallel.WorkerCount(0))
	parallel.For(0, len(chunks), func(worker, i int) {
		buffers[worker] = chunks[i].readCompressed(buffers[worker], listChunkBytes)
		copy(entries[starts[i]:], buffers[worker])
	})
	if slices.ContainsFunc(chunks, func(d wireDecoder) bool { return d.failed }) {
		return nil, errListMalformed
	}
	return entries, nil
}
