package crfsuite

import "bytes"

// A refs chunk has the file offset of one list for each source, and a list is a count and that many feature ids.
// The features are sorted, so each list is a range of ids. CRFsuite scores with the lists, and this package with the
// features' own sources, so the two must agree.
type refs struct {
	tag          string
	firstID      int      // of the features of this type
	sourceStarts []uint32 // from findSourceStarts
	unusedCount  int      // zero offsets after those of the sources
}

func (f *File) getLabelRefs() refs {
	return refs{labelRefsTag, len(f.StateFeatures), findSourceStarts(f.Transitions, f.Labels.Len()), 2}
}

func (f *File) getAttributeRefs() refs {
	return refs{attributeRefsTag, 0, findSourceStarts(f.StateFeatures, f.Attributes.Len()), 0}
}

func (r refs) getSourceCount() int { return len(r.sourceStarts) - 1 }

func (r refs) appendList(dst []byte, source int) []byte {
	start, end := int(r.sourceStarts[source]), int(r.sourceStarts[source+1])
	dst = appendWords(dst, end-start)
	for i := start; i < end; i++ {
		dst = appendWords(dst, r.firstID+i)
	}
	return dst
}

// checkRefs returns an error unless the chunk at offset has the expected lists.
func checkRefs(file []byte, offset uint32, expected refs) error {
	c, err := findChunk(file, expected.tag, offset)
	if err != nil {
		return err
	}
	if c.getCount() < int64(expected.getSourceCount()) {
		return c.newError("it has %d lists, expected %d", c.getCount(), expected.getSourceCount())
	}
	listOffsets, err := c.getRange(chunkHeaderBytes, wordBytes*c.getCount())
	if err != nil {
		return err
	}
	var expectedList []byte
	for source := range expected.getSourceCount() {
		expectedList = expected.appendList(expectedList[:0], source)
		list, err := c.getRange(getWord(listOffsets, source)-c.offset, int64(len(expectedList)))
		if err != nil {
			return err
		}
		if !bytes.Equal(list, expectedList) {
			return c.newError("list %d does not match the features", source)
		}
	}
	return nil
}

func appendRefs(file []byte, r refs) (_ []byte, offset uint32) {
	file = append(file, make([]byte, -len(file)&(wordBytes-1))...)
	listCount := r.getSourceCount() + r.unusedCount
	return appendChunk(file, r.tag, listCount, func(file []byte, start int) []byte {
		file = append(file, make([]byte, wordBytes*listCount)...)
		for source := range r.getSourceCount() {
			putWord(file[start+chunkHeaderBytes:], source, len(file))
			file = r.appendList(file, source)
		}
		return file
	})
}
