package main

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"strconv"
)

// runScaleSuite trains on b.copies copies of the job's corpus.
func (b *bench) runScaleSuite(j *job) error {
	scaled := j.newVariant(fmt.Sprintf("%dx", b.copies))
	scaled.train = b.getWorkPath(scaled.name, "train")
	if err := writeScaledCorpus(scaled.train, j.train, b.copies); err != nil {
		return err
	}
	return b.train(scaled, crfkit.withFlags())
}

// writeScaledCorpus writes copies of a labelled file. Each copy after the first appends its index to a pseudo-random
// quarter of the distinct tokens, so the feature count grows with the corpus.
func writeScaledCorpus(path, sourcePath string, copies int) error {
	return writeFile(path, func(w *bufio.Writer) (err error) {
		for copyIndex := 0; copyIndex < copies && err == nil; copyIndex++ {
			suffix := strconv.Itoa(copyIndex)
			err = forEachSentence(sourcePath, func(rows []byte, _ int) bool {
				for row := range bytes.Lines(rows) {
					token := row[:max(bytes.IndexByte(row, '\t'), 0)]
					w.Write(token)
					if copyIndex > 0 && len(token) > 0 && shouldRename(token, copyIndex) {
						w.WriteString(suffix)
					}
					w.Write(row[len(token):])
				}
				return true
			})
		}
		return err
	})
}

func shouldRename(token []byte, copyIndex int) bool {
	mixed := (uint64(crc32.ChecksumIEEE(token))<<32 | uint64(copyIndex)) * 0x9e3779b97f4a7c15
	return (mixed^mixed>>32)*0x9e3779b97f4a7c15>>62 == 0
}
