package model

import (
	"fmt"
	"slices"
	"strings"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/scheme"
)

// Info records how a model was trained. It holds nothing that depends on threads, time or paths.
// The native format stores it as JSON, so a field may be added but never renamed.
type Info struct {
	Algorithm Algorithm `json:"algorithm"`
	Cost      float64   `json:"cost,omitzero"`
	L1        float64   `json:"l1,omitzero"`
	Eta       float64   `json:"eta,omitzero"`
	MinFreq   int       `json:"min_freq,omitzero"`
	MaxPasses int       `json:"max_passes,omitzero"`
	Shrinking int       `json:"shrinking,omitzero"`
	Seed      uint64    `json:"seed,omitzero"`

	ObservedPairs       bool    `json:"observed_pairs,omitzero"`
	ObservedTransitions bool    `json:"observed_transitions,omitzero"`
	MinPairFreq         float64 `json:"min_pair_freq,omitzero"`
	PartialLabels       bool    `json:"partial_labels,omitzero"`

	LabelSeparator string `json:"label_separator,omitzero"` // at which the labels were split into parts

	// Imported marks weights from another toolkit's file, which records none of the training settings.
	Imported  bool    `json:"imported,omitzero"`
	Sentences int64   `json:"sentences,omitzero"`
	Tokens    int64   `json:"tokens,omitzero"`
	Passes    int     `json:"passes,omitzero"`
	Objective float64 `json:"objective,omitzero"`
	// Stop is why training stopped, as a phrase such as "converged".
	Stop string `json:"stop,omitzero"`
	// Step is the power of two of which the weights are multiples, or 0 if they are not rounded.
	Step float64 `json:"step,omitzero"`

	InputFormat corpus.Format   `json:"form,omitzero"`     // of the training data
	Encoding    corpus.Encoding `json:"encoding,omitzero"` // of the training data; the model holds its text decoded
	// LabelColumn is where the training data had its labels, unless that was the last column.
	LabelColumn corpus.LabelColumn `json:"label_column,omitzero"`
	// Characters is set if every token of the training data was one character.
	Characters bool          `json:"characters,omitzero"`
	Scheme     scheme.Scheme `json:"scheme,omitzero"` // learnt from the training data; read it through Model.NewTagset
	// TrainScheme is BIOES if Model.Labels are the states of a scheme.Split. Scheme then describes the output labels.
	TrainScheme scheme.Kind `json:"train_scheme,omitzero"`
	// OutsideBias is added, when tagging, to the score of each label that is in no span.
	OutsideBias float64 `json:"outside_bias,omitzero"`
}

// NewTagset returns the model's output labels under its scheme: the stored one, or else the one that their names imply.
func (m *Model) NewTagset() *scheme.Tagset {
	labels := m.ListOutputLabels()
	return m.Info.Scheme.Resolve(labels).NewTagset(labels)
}

// Algorithm is a training algorithm.
type Algorithm uint8

// The algorithms.
const (
	CRFL2 Algorithm = iota
	CRFL1
	MIRA
	SGD
	HMM
	NB
	MaxEnt
	MEMM
	AveragedPerceptron
	PassiveAggressive
	AROW
	Sparse
)

var algorithmNames = []string{"CRF-L2", "CRF-L1", "MIRA", "SGD", "HMM", "NB", "MAXENT", "MEMM", "AP", "PA", "AROW", "SPARSE"}

// IsGenerative reports whether the model is estimated from counts, without an optimiser.
func (a Algorithm) IsGenerative() bool { return a == HMM || a == NB }

// ParseAlgorithm reads a name in any case. "CRF" is CRF-L2.
func ParseAlgorithm(name string) (Algorithm, error) {
	if strings.EqualFold(name, "CRF") {
		return CRFL2, nil
	}
	i := slices.Index(algorithmNames, strings.ToUpper(name))
	if i < 0 {
		return 0, fmt.Errorf("unknown algorithm %q: choose one of %s", name, strings.Join(algorithmNames, ", "))
	}
	return Algorithm(i), nil
}

func (a Algorithm) String() string { return algorithmNames[a] }

// MarshalText returns the algorithm's name.
func (a Algorithm) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText sets the algorithm by its name.
func (a *Algorithm) UnmarshalText(name []byte) (err error) {
	*a, err = ParseAlgorithm(string(name))
	return err
}
