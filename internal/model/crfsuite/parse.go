package crfsuite

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/crfkit/internal/model/codec"
)

// Parse decodes a model file. It validates every offset, size and id before it uses it, and allocates memory in
// proportion to len(data). The result does not refer to data.
func Parse(data []byte) (*File, error) {
	f := new(File)
	err := f.readHeader(data)
	if err != nil {
		return nil, err
	}
	h := &f.Header
	if f.Labels, err = readDictionary(data, h.LabelsOffset, h.LabelCount); err != nil {
		return nil, err
	}
	if f.Attributes, err = readDictionary(data, h.AttributesOffset, h.AttributeCount); err != nil {
		return nil, err
	}
	if err := f.readFeatures(data); err != nil {
		return nil, err
	}
	if err := checkRefs(data, h.LabelRefsOffset, f.getLabelRefs()); err != nil {
		return nil, err
	}
	if err := checkRefs(data, h.AttributeRefsOffset, f.getAttributeRefs()); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) readHeader(data []byte) error {
	h := &f.Header
	if _, err := binary.Decode(data, binary.LittleEndian, h); err != nil {
		return fmt.Errorf("%w: expected a header of %d bytes, file size is %d", codec.ErrTruncated, headerBytes, len(data))
	}
	switch {
	case string(h.Magic[:]) != magic:
		return errors.New("not a CRFsuite model")
	case string(h.Type[:]) != modelType || h.Version != formatVersion:
		return fmt.Errorf("the CRFsuite model has type %q and version %d, but only %q and %d are supported", h.Type, h.Version, modelType, formatVersion)
	case int64(h.Size) != int64(len(data)):
		return codec.NewCorruptError("the header declares %d bytes, file size is %d", h.Size, len(data))
	}
	return nil
}

func (f *File) readFeatures(data []byte) error {
	c, err := findChunk(data, featuresTag, f.Header.FeaturesOffset)
	if err != nil {
		return err
	}
	records, err := c.getRange(chunkHeaderBytes, featureBytes*c.getCount())
	if err != nil {
		return err
	}
	sourceCounts := [...]int64{stateType: int64(f.Attributes.Len()), transitionType: int64(f.Labels.Len())}
	features, stateCount := make([]Feature, c.getCount()), 0
	previous := [3]int64{-1}
	for id := range features {
		record := records[featureBytes*id:]
		featureType, source, label := getWord(record, 0), getWord(record, 1), getWord(record, 2)
		current := [3]int64{featureType, source, label}
		weight := math.Float64frombits(binary.LittleEndian.Uint64(record[3*wordBytes:]))
		switch {
		case featureType > transitionType || source >= sourceCounts[featureType] || label >= int64(f.Labels.Len()):
			return c.newError("feature %d has type %d, source %d and label %d, which are out of range", id, featureType, source, label)
		case slices.Compare(previous[:], current[:]) >= 0:
			return c.newError("feature %d is a duplicate or out of order", id)
		case !(math.Abs(weight) <= math.MaxFloat32):
			return c.newError("feature %d has the weight %g, which is not a finite float32", id, weight)
		case featureType == stateType:
			stateCount++
		}
		features[id] = Feature{uint32(source), uint32(label), weight}
		previous = current
	}
	f.StateFeatures = features[:stateCount:stateCount]
	f.Transitions = features[stateCount:]
	return nil
}
