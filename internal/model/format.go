package model

// A Format is a model file format.
type Format uint8

// The formats. Package modelio has the table of their codecs.
const (
	Native    Format = iota
	CRFPP            // CRF++'s binary model
	CRFPPText        // CRF++'s text model
	Wapiti
	CRFsuite
)

var formatNames = []string{"native", "crfpp", "text", "wapiti", "crfsuite"}

func (f Format) String() string { return formatNames[f] }
