package template

import (
	"bytes"
	"strconv"
	"strings"

	"example.com/crfkit/internal/lexicon"
)

// A marker is a template function that depends on neighbouring tokens. Its range is small, so it computes for each token
// an index into results.
type marker struct {
	canonicalKey string
	results      []string
	list         *wordList // nil for same
	// mark sets marks[start:end], which is initially zero, for the sentence with the tokens [start, end).
	mark func(marks []uint8, input markerInput, start, end int)
}

// A markerInput is the view that a marker reads.
type markerInput struct {
	token       func(i int) []byte
	digests     []digest             // [token]
	cachedCells []uint32             // [token] an index in listFlags; nil if the column has no cache
	listFlags   []lexicon.TokenFlags // [cell] for the marker's list
}

// maxMarkedLength is the value at which entry lengths, in tokens, are clamped.
const maxMarkedLength = 9

var (
	booleanResults = []string{"false", "true"}
	lengthResults  = strings.Split("0123456789", "")
	// positionResults[positionKindCount*length + position] is the result of place. Index 0 is for a token in no entry.
	positionResults = func() []string {
		results := make([]string, 0, positionKindCount*(maxMarkedLength+1))
		for length := range maxMarkedLength + 1 {
			for _, kind := range "BME" {
				results = append(results, string(kind)+strconv.Itoa(length))
			}
		}
		results[0], results[positionKindCount] = "O", "S"
		return results
	}()
)

const (
	positionBegin = iota
	positionMiddle
	positionEnd
	positionKindCount
)

// parseMarker parses the argument of the marker with this name, or returns nil if there is no such marker.
func (p *parser) parseMarker(name string) *marker {
	if name == "same" {
		offset := p.scanInteger("row offset", -MaxRowOffset, MaxRowOffset)
		return &marker{"same " + strconv.Itoa(offset), booleanResults, nil, newEqualityMarker(offset)}
	}
	kind, known := listMarkers[name]
	if !known {
		return nil
	}
	list := p.parseListName(wordListKind)
	return &marker{name + " " + list.name, kind.results, list, func(marks []uint8, input markerInput, start, end int) {
		tokens := lexicon.Tokens{Text: input.token, Cells: input.cachedCells, Cache: input.listFlags}
		list.words.ForEachMatch(tokens, start, end, func(from, to int) { kind.markEntry(marks[from:to]) })
	}}
}

// listMarkers maps each word list function to its results, and to the update of the marks of one matched entry's tokens.
var listMarkers = map[string]struct {
	results   []string
	markEntry func(entry []uint8)
}{
	"in": {booleanResults, func(entry []uint8) {
		if len(entry) == 1 {
			entry[0] = 1
		}
	}},
	"begins": {lengthResults, func(entry []uint8) { entry[0] = max(entry[0], clampLength(entry)) }},
	"ends":   {lengthResults, func(entry []uint8) { entry[len(entry)-1] = max(entry[len(entry)-1], clampLength(entry)) }},
	"place":  {positionResults, markPositions},
}

func clampLength(entry []uint8) uint8 { return uint8(min(len(entry), maxMarkedLength)) }

// markPositions skips tokens already marked by an entry at least as long, so the leftmost of equally long entries is used.
func markPositions(entry []uint8) {
	length := clampLength(entry)
	for i, mark := range entry {
		switch {
		case mark/positionKindCount >= length:
		case i == 0:
			entry[i] = positionKindCount*length + positionBegin
		case i == len(entry)-1:
			entry[i] = positionKindCount*length + positionEnd
		default:
			entry[i] = positionKindCount*length + positionMiddle
		}
	}
}

func newEqualityMarker(offset int) func([]uint8, markerInput, int, int) {
	return func(marks []uint8, input markerInput, start, end int) {
		for i := max(start, start-offset); i < min(end, end-offset); i++ {
			if input.digests[i].hash == input.digests[i+offset].hash && bytes.Equal(input.token(i), input.token(i+offset)) {
				marks[i] = 1
			}
		}
	}
}
