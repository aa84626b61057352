// Package crfsuite reads and writes CRFsuite's models.
//
// A file is a [Header] and five chunks: the features, the dictionaries of labels and of attributes, and for each label and
// each attribute the list of its features. Integers are little-endian uint32.
package crfsuite

import (
	"bytes"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// Codec is CRFsuite's format.
var Codec = &codec.Codec{
	Format:  model.CRFsuite,
	Matches: func(prefix []byte) bool { return bytes.HasPrefix(prefix, []byte(magic)) },
	Read:    readModel,
	Check:   checkModel,
	Write:   writeModel,
}

const (
	magic         = "lCRF"
	modelType     = "FOMC" // first-order Markov chain
	formatVersion = 100

	featuresTag      = "FEAT"
	dictionaryTag    = "CQDB"
	labelRefsTag     = "LFRF"
	attributeRefsTag = "AFRF"

	headerBytes      = 48
	chunkHeaderBytes = 12 // the tag, the size, and a count or flags
	featureBytes     = 20
	wordBytes        = 4
)

// A Header is the start of a file.
type Header struct {
	Magic        [4]byte
	Size         uint32
	Type         [4]byte
	Version      uint32
	FeatureCount uint32 // CRFsuite always writes 0

	LabelCount, AttributeCount uint32

	FeaturesOffset, LabelsOffset, AttributesOffset uint32
	LabelRefsOffset, AttributeRefsOffset           uint32
}

// A File is the content of a model file, with its own ids and float64 weights.
type File struct {
	Header             Header
	Labels, Attributes model.Keys // by id
	// StateFeatures have an attribute as their Source, and Transitions the previous label.
	// Both are sorted by Source and then by Label.
	StateFeatures, Transitions []Feature
}

// A Feature is the weight of a pair of ids.
type Feature struct {
	Source, Label uint32
	Weight        float64
}

// The types of a stored feature.
const (
	stateType = iota
	transitionType
)

// findSourceStarts returns offsets such that features[offsets[s]:offsets[s+1]] are the features of source s.
func findSourceStarts(features []Feature, sourceCount int) []uint32 {
	offsets := make([]uint32, sourceCount+1)
	for _, f := range features {
		offsets[f.Source+1]++
	}
	for source := range sourceCount {
		offsets[source+1] += offsets[source]
	}
	return offsets
}
