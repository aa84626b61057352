package output

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"

	"example.com/crfkit/internal/corpus"
)

// A relationIndex keeps the relations of a doccano record valid when predictions replace its entities.
// A predicted entity takes the ID of the input entity with its offsets, or else an ID that the input does not use.
type relationIndex struct {
	relations   []jsontext.Value
	idByOffsets map[[2]int]string // IDs are JSON text
	isRetained  map[string]bool   // has a key for each ID in the input
	nextID      int
}

type relationEnds struct {
	From jsontext.Value `json:"from_id"`
	To   jsontext.Value `json:"to_id"`
}

// newRelationIndex returns nil unless the record has an array of relations that can refer to its entities.
func newRelationIndex(b *corpus.Batch, record *corpus.Record) *relationIndex {
	if record.Dialect != corpus.OffsetObjects || len(b.Bytes(record.Relations)) <= len("[]") {
		return nil
	}
	index := &relationIndex{idByOffsets: map[[2]int]string{}, isRetained: map[string]bool{}}
	var entities []struct {
		ID    jsontext.Value `json:"id"`
		Start float64        `json:"start_offset"`
		End   float64        `json:"end_offset"`
	}
	if json.Unmarshal(b.Bytes(record.Relations), &index.relations, corpus.LenientJSON...) != nil ||
		json.Unmarshal(b.Bytes(record.Value), &entities, corpus.LenientJSON...) != nil {
		return nil
	}
	for _, entity := range entities {
		index.idByOffsets[[2]int{int(entity.Start), int(entity.End)}] = string(entity.ID)
		index.isRetained[string(entity.ID)] = false
	}
	return index
}

// appendID appends the ID of a predicted entity.
func (x *relationIndex) appendID(text []byte, span *locatedSpan) []byte {
	if x == nil {
		return strconv.AppendInt(text, int64(span.index), 10)
	}
	if id := x.idByOffsets[[2]int{span.start, span.end}]; id != "" {
		x.isRetained[id] = true
		return append(text, id...)
	}
	for {
		id := strconv.Itoa(x.nextID)
		x.nextID++
		if _, isUsed := x.isRetained[id]; !isUsed {
			return append(text, id...)
		}
	}
}

// appendRelations appends the array of the relations whose two entities appendID has retained.
func (x *relationIndex) appendRelations(text []byte) []byte {
	text = append(text, '[')
	for _, relation := range x.relations {
		var ends relationEnds
		err := json.Unmarshal(relation, &ends, corpus.LenientJSON...)
		hasEnds := err == nil && ends.From != nil && ends.To != nil
		if !hasEnds || x.isRetained[string(ends.From)] && x.isRetained[string(ends.To)] {
			text = append(append(text, relation...), ',')
		}
	}
	return appendClosingBracket(text, ']')
}
