// Package modelio opens and writes models in any format.
package modelio

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/model/codec"
	"example.com/crfkit/internal/model/crfpp"
	"example.com/crfkit/internal/model/crfsuite"
	"example.com/crfkit/internal/model/native"
	"example.com/crfkit/internal/model/wapiti"
)

// codecs has the codec of every format.
var codecs = []*codec.Codec{
	model.Native:    native.Codec,
	model.CRFPP:     crfpp.BinaryCodec,
	model.CRFPPText: crfpp.TextCodec,
	model.Wapiti:    wapiti.Codec,
	model.CRFsuite:  crfsuite.Codec,
}

// detectCodec returns the codec of the file that starts with prefix.
func detectCodec(prefix []byte) (*codec.Codec, error) {
	for _, c := range codecs {
		if c.Matches(prefix) {
			return c, nil
		}
	}
	switch {
	case len(prefix) == 0:
		return nil, errors.New("not a model: the file is empty")
	case corpus.IsCompressed(prefix):
		return nil, errors.New("not a model, but a compressed file: decompress it first")
	case corpus.IsUTF16(prefix):
		return nil, errors.New("not a model, but UTF-16 text: save a text model in the encoding of its training data")
	}
	return nil, errors.New("not a model: it is in none of crfkit's, CRF++'s, Wapiti's and CRFsuite's formats")
}

// ParseFormat returns the writable format with the given name.
func ParseFormat(name string) (model.Format, error) {
	var names []string
	for _, c := range codecs {
		if c.Write == nil {
			continue
		}
		if strings.EqualFold(name, c.Format.String()) {
			return c.Format, nil
		}
		names = append(names, c.Format.String())
	}
	return 0, fmt.Errorf("unknown format %q: choose one of %s", name, strings.Join(names, ", "))
}

// Write writes m in format f. threads is the worker count, or 0 for all cores; the output does not depend on it.
func Write(w io.Writer, m *model.Model, f model.Format, threads int) error {
	return codecs[f].Encode(w, m, threads)
}

// CheckFormat returns an error if format f cannot store m with weightCount weights, or if the format's own toolkit would tag
// differently with it. It needs only m's Templates and Info, and its Labels if they are known, so it can precede training.
func CheckFormat(m *model.Model, f model.Format, weightCount int64) error {
	return codecs[f].CheckWritable(m, weightCount)
}
