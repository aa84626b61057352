package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"runtime"
	"slices"

	"example.com/crfkit/internal/cluster"
	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// shardBatches wraps next so that it returns batch i only if i % c.Size() == c.Rank(). At io.EOF it
// compares a checksum of the batch lengths across ranks, and returns an error if they differ.
func shardBatches(c cluster.Cluster, next func(*corpus.Batch) error) func(*corpus.Batch) error {
	var batchCount, checksum uint64
	return func(b *corpus.Batch) error {
		for {
			err := next(b)
			if err == io.EOF {
				total := []uint64{checksum}
				c.AllReduceUint64(total)
				if total[0] != checksum*uint64(c.Size()) {
					return errors.New("the ranks do not all read the same training file")
				}
			}
			if err != nil {
				return err
			}
			checksum = mix64(checksum + uint64(len(b.Text)))
			batchCount++
			if int((batchCount-1)%uint64(c.Size())) == c.Rank() {
				return nil
			}
		}
	}
}

// mergeVocabularies gives every rank the same labels and the same features, in the same order.
func (r *reader) mergeVocabularies() error {
	var message []byte
	for _, label := range r.labels {
		message = appendRecord(message, []byte(label), uint64(r.columnCount))
	}
	for label, columnCount := range parseRecords(sendToAll(r.options.Cluster, message)) {
		if len(r.labels) == 0 {
			r.columnCount = int(columnCount)
		}
		if int(columnCount) != r.columnCount {
			return fmt.Errorf("some rows of the training data have %d columns and some %d", r.columnCount+1, columnCount+1)
		}
		if !slices.Contains(r.labels, string(label)) {
			r.labels = append(r.labels, string(label))
		}
	}
	if len(r.labels) > model.MaxLabels {
		return fmt.Errorf("more than %d labels", model.MaxLabels)
	}
	for _, g := range r.groups {
		g.mergeFeatures(r.options.Cluster)
	}
	return nil
}

// mergeFeatures sends each feature's count, and then the strings that were kept, to the rank that owns the feature.
// The owner sums the counts, and sends the features that reach MinFreq to all ranks.
//
// The owner is chosen by a fixed checksum and not by template.Hash, which differs between processes. The choice
// determines the order of the features, which must be reproducible, and a collision affects only the load balance.
func (g *group) mergeFeatures(c cluster.Cluster) {
	messages := make([][]byte, c.Size())
	routeRecord := func(key []byte, count uint32) {
		owner := mix64(uint64(crc32.ChecksumIEEE(key))) % uint64(len(messages))
		messages[owner] = appendRecord(messages[owner], key, uint64(count))
	}
	for id, key := range g.dictionary.allKeys() {
		routeRecord(key, g.counts[id])
	}
	var owned template.Interner
	var totals []uint64 // [id in owned]
	for key, count := range parseRecords(c.AllToAll(messages)) {
		id := owned.Intern(key)
		if int(id) == len(totals) {
			totals = append(totals, 0)
		}
		totals[id] += count
	}
	clear(messages)
	for i := range g.keptKeys.Len() {
		routeRecord(g.keptKeys.At(i), 0)
	}
	var frequent []byte
	for key := range parseRecords(c.AllToAll(messages)) {
		if id, _ := owned.Find(key); totals[id] >= uint64(g.maxCount) {
			frequent = appendRecord(frequent, key, 0)
			totals[id] = 0 // other ranks may send the same key
		}
	}
	g.keptIDs, g.keptKeys = nil, model.Keys{}
	g.dictionary.table.reserve(1)
	for key := range parseRecords(sendToAll(c, frequent)) {
		e := g.dictionary.findFeature(computeTag(template.Hash(key)), template.NoTuple, key)
		g.keepFeature(e.id, key) // the id is 0 if only other ranks have it
	}
	g.dictionary.release()
	runtime.GC() // the next group's messages can then reuse this group's memory
}

func sendToAll(c cluster.Cluster, message []byte) [][]byte {
	return c.AllToAll(slices.Repeat([][]byte{message}, c.Size()))
}

// A message is records of a string and a number.
func appendRecord(message, key []byte, number uint64) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(message, number), uint64(len(key))), key...)
}

func parseRecords(messages [][]byte) iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		for _, rest := range messages {
			for len(rest) > 0 {
				number, n := binary.Uvarint(rest)
				length, m := binary.Uvarint(rest[n:])
				key := rest[n+m:][:length]
				rest = rest[n+m+len(key):]
				if !yield(key, number) {
					return
				}
			}
		}
	}
}
