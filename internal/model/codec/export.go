package codec

import (
	"errors"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
)

// GetExportEncoding returns the encoding of the data that another toolkit will read with m: that of the training data.
// Those toolkits do not support UTF-16, so such models stay UTF-8.
func GetExportEncoding(m *model.Model) corpus.Encoding {
	if m.Info.Encoding.IsUTF16() {
		return corpus.Encoding{}
	}
	return m.Info.Encoding
}

// CheckExportable returns an error if m needs more than a globally normalized chain whose features are compared as bytes.
func CheckExportable(m *model.Model) error {
	encoding := GetExportEncoding(m)
	switch algorithm := m.Info.Algorithm; {
	case algorithm == model.MEMM:
		return errors.New("the format does not support the local normalization that the algorithm MEMM needs")
	case algorithm == model.HMM || m.Start != nil:
		return errors.New("the format does not support the start scores that the algorithm HMM needs")
	case encoding.String() == "iso-2022-jp":
		return errors.New("the format does not support the stateful encoding iso-2022-jp")
	case m.HasVariantCodes:
		return option.Errorf("the training data has %s codes that decoding does not preserve, so the toolkit would miss their features; "+
			"use the native format, or train on columns without %s", encoding, option.Encoding)
	}
	return nil
}
