package crfsuite

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

var errTooLarge = errors.New("the model is larger than the 4 GiB that CRFsuite's format supports")

// Marshal returns the bytes that CRFsuite writes for the names and features of f. It computes the header anew.
func (f *File) Marshal() ([]byte, error) {
	h := Header{
		Magic: [4]byte([]byte(magic)), Type: [4]byte([]byte(modelType)), Version: formatVersion,
		LabelCount: uint32(f.Labels.Len()), AttributeCount: uint32(f.Attributes.Len()),
	}
	data := make([]byte, headerBytes)
	data, h.FeaturesOffset = appendChunk(data, featuresTag, len(f.StateFeatures)+len(f.Transitions), func(data []byte, _ int) []byte {
		return appendFeatures(appendFeatures(data, stateType, f.StateFeatures), transitionType, f.Transitions)
	})
	data, h.LabelsOffset = appendDictionary(data, &f.Labels)
	data, h.AttributesOffset = appendDictionary(data, &f.Attributes)
	data, h.LabelRefsOffset = appendRefs(data, f.getLabelRefs())
	data, h.AttributeRefsOffset = appendRefs(data, f.getAttributeRefs())
	if int64(len(data)) > math.MaxUint32 {
		return nil, errTooLarge
	}
	h.Size = uint32(len(data))
	_, err := binary.Encode(data, binary.LittleEndian, h)
	return data, err
}

func appendFeatures(dst []byte, featureType int, features []Feature) []byte {
	dst = slices.Grow(dst, featureBytes*len(features))
	for _, f := range features {
		dst = appendWords(dst, featureType, int(f.Source), int(f.Label))
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(f.Weight))
	}
	return dst
}
