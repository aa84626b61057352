// Package scheme defines what labels such as B-PER, n_E or M mean: which spans a
// sequence of them marks, and which transitions between them are legal.
//
// A [Scheme] is decided once for a model, by [Learn] from its training data or
// else by [Guess] from its label names. A [Tagset] applies that decision.
package scheme

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a convention for marking spans with labels.
type Kind uint8

// The kinds of scheme. BIO and IOB1 have the same labels, as do IOE2 and IOE1.
const (
	Unknown Kind = iota // not recorded, or not determined by the label names
	None                // the labels form no spans, and every transition is legal
	BIO                 // B begins every span
	IOB1                // I begins a span; B only separates it from an adjacent one of the same type
	BIOES               // B begins, E ends and S is a whole span; also BILOU, BMEWO, BMES and the six word tags
	IOE2                // E ends every span
	IOE1                // I ends a span; E only separates it from an adjacent one of the same type
)

var (
	kindNames   = []string{"", "none", "bio", "iob1", "bioes", "ioe2", "ioe1"}
	kindAliases = map[string]Kind{"iob2": BIO, "iobes": BIOES, "bilou": BIOES, "bmewo": BIOES, "bmes": BIOES, "bies": BIOES}
)

// KindChoices lists the names of the kinds, for help and error messages.
const KindChoices = "bio, iob1, ioe1, ioe2, bioes, bilou, bmewo, bmes, none"

// ParseKind returns the kind with the given case-insensitive name.
func ParseKind(name string) (Kind, error) {
	lower := strings.ToLower(name)
	if i := slices.Index(kindNames, lower); i >= 0 {
		return Kind(i), nil
	}
	if kind, ok := kindAliases[lower]; ok {
		return kind, nil
	}
	return Unknown, fmt.Errorf("unknown scheme %q: choose one of %s", name, KindChoices)
}

func (k Kind) String() string { return kindNames[k] }

// MarshalText returns the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText sets the kind by its name.
func (k *Kind) UnmarshalText(name []byte) (err error) {
	*k, err = ParseKind(string(name))
	return err
}

// A RolePosition is the end of a label's name at which its role stands.
type RolePosition string

// The role positions. The zero value means that none was recorded, and parses like Prefix.
const (
	Prefix RolePosition = "prefix" // B-PER, and labels with no type such as B
	Suffix RolePosition = "suffix" // PER-B
)

// SentenceBoundary stands for the start or the end of a sentence in a transition.
const SentenceBoundary = -1

// A Scheme is the meaning of a model's labels. Models store it as JSON.
type Scheme struct {
	Kind         Kind         `json:"kind"`
	RolePosition RolePosition `json:"role_position,omitzero"` // zero if Kind is None
	// Exceptions are the transitions that Kind forbids but the training data
	// contains, as pairs of label indexes or SentenceBoundary. They stay legal.
	Exceptions [][2]int32 `json:"exceptions,omitempty"`
}
