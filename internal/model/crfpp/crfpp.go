// Package crfpp reads and writes CRF++'s binary and text models.
package crfpp

import (
	"bytes"
	"fmt"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
)

// BinaryCodec is CRF++'s binary format.
var BinaryCodec = &codec.Codec{
	Format:  model.CRFPP,
	Matches: func(prefix []byte) bool { return bytes.HasPrefix(prefix, []byte{formatVersion, 0, 0, 0}) },
	Read:    readBinary,
	Check:   checkModel,
	Write:   writeBinary,
}

// TextCodec is CRF++'s text format.
var TextCodec = &codec.Codec{
	Format:  model.CRFPPText,
	Matches: codec.MatchTextPrefix("version:"),
	Read:    readText,
	Check:   checkModel,
	Write:   writeText,
}

// checkModel returns an error if the formats cannot store m, or if CRF++ would tag differently with it.
func checkModel(m *model.Model, weightCount int64) error {
	if _, err := newExportHeader(m, weightCount); err != nil {
		return fmt.Errorf("cannot write the model in CRF++'s format: %w", err)
	}
	return nil
}
