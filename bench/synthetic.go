package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/crfkit/internal/builtin"
)

// A syntheticSpec describes a generated job that differs from the real corpora in one dimension.
type syntheticSpec struct {
	name                                                     string
	sentenceCount, sentenceLength, labelCount, templateCount int
	isMorphological                                          bool // the words have inflectional suffixes, and the template is builtin:morph
}

func (s *syntheticSpec) String() string { return s.name }

var syntheticSpecs = slices.Concat(shapeSpecs, growthSpecs)

var shapeSpecs = []*syntheticSpec{
	{name: "tiny", sentenceCount: 20, sentenceLength: 10, labelCount: 4, templateCount: 10},
	{name: "labels2", sentenceCount: 4000, sentenceLength: 25, labelCount: 2, templateCount: 10},
	{name: "labels150", sentenceCount: 100, sentenceLength: 20, labelCount: 150, templateCount: 10},
	{name: "templates100", sentenceCount: 500, sentenceLength: 25, labelCount: 6, templateCount: 100},
	{name: "length3", sentenceCount: 15000, sentenceLength: 3, labelCount: 6, templateCount: 10},
	{name: "length10000", sentenceCount: 4, sentenceLength: 10000, labelCount: 6, templateCount: 10},
}

// growthSpecs differ only in their number of labels.
var growthSpecs = func() (specs []*syntheticSpec) {
	for _, labelCount := range []int{50, 250, 1000, 4000} {
		specs = append(specs, &syntheticSpec{
			name: fmt.Sprint("morph", labelCount), sentenceCount: 5000, sentenceLength: 20, labelCount: labelCount, isMorphological: true,
		})
	}
	return specs
}()

func (s *syntheticSpec) generate(j *job) error {
	j.isMorphological = s.isMorphological
	if s.isMorphological {
		j.template = builtin.Prefix + "morph"
	} else if err := os.WriteFile(j.template, []byte(s.buildTemplate()), 0o666); err != nil {
		return err
	}
	return errors.Join(
		j.setFlags(""),
		writeFile(j.train, func(w *bufio.Writer) error { s.writeCorpus(w, 1); return nil }),
		writeFile(j.test, func(w *bufio.Writer) error { s.writeCorpus(w, 2); return nil }),
	)
}

// buildTemplate returns templateCount templates of single cells and cell pairs, in order of distance from the token.
func (s *syntheticSpec) buildTemplate() string {
	var cells, lines []string
	for _, row := range []int{0, -1, 1, -2, 2, -3, 3, -4, 4} {
		for column := range 2 {
			cell := fmt.Sprintf("%%x[%d,%d]", row, column)
			lines = append(lines, cell)
			for _, earlier := range cells {
				lines = append(lines, earlier+"/"+cell)
			}
			cells = append(cells, cell)
		}
	}
	var text strings.Builder
	for i, line := range lines[:s.templateCount] {
		fmt.Fprintf(&text, "U%02d:%s\n", i, line)
	}
	return text.String() + "B\n"
}

// writeCorpus samples a hidden Markov model. A label prefers a few successors, and
// emits a word from its own Zipf distribution or from one that all share. The
// second column is a coarse class of the word.
func (s *syntheticSpec) writeCorpus(w *bufio.Writer, seed uint64) {
	const vocabulary, wordClasses = 20000, 12
	random := rand.New(rand.NewPCG(seed, 0))
	rank := rand.NewZipf(random, 1.2, 2, vocabulary)
	jump := rand.NewZipf(random, 1.5, 1, uint64(s.labelCount-1))
	for range s.sentenceCount {
		label := random.IntN(s.labelCount)
		for range s.sentenceLength {
			word := int(rank.Uint64())
			if s.isMorphological {
				writeInflectedRow(w, word, label)
			} else {
				word *= s.labelCount + 1
				if random.IntN(10) < 7 {
					word += label + 1
				}
				fmt.Fprintf(w, "w%d\tc%d\tL%d\n", word, word%1009%wordClasses, label)
			}
			label = (label + 1 + int(jump.Uint64())) % s.labelCount
		}
		w.WriteByte('\n')
	}
}

// writeInflectedRow writes a stem with a three-letter suffix that two labels share, so that the context must decide
// between them. The label's parts are its decimal digits.
func writeInflectedRow(w *bufio.Writer, stem, label int) {
	const letterCount = 26
	suffix := label / 2
	fmt.Fprintf(w, "%s%c%c%c\tP%d|A=%d|B=%d|C=%d\n", strconv.FormatInt(int64(stem), 36),
		'a'+suffix/letterCount/letterCount, 'a'+suffix/letterCount%letterCount, 'a'+suffix%letterCount,
		label%10, label/10%10, label/100%10, label/1000)
}

// writeFile calls fill with a buffered writer for path. Flush reports any write error, so fill need not check.
func writeFile(path string, fill func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	return errors.Join(fill(w), w.Flush(), file.Close())
}
