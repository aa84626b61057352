package cmd_test

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// This file is a reference CRF in float64 and log space. It shares no code with crfkit, so it independently checks the
// models that crflearn writes.

type referenceModel struct {
	labels, templates []string
	offsets           map[string]int
	weights           []float64
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func parseFloat(t *testing.T, text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func readTextModel(t *testing.T, path string) *referenceModel {
	parts := strings.Split(readFile(t, path), "\n\n")
	m := &referenceModel{labels: strings.Split(parts[1], "\n"), templates: strings.Split(parts[2], "\n"), offsets: map[string]int{}}
	for line := range strings.SplitSeq(parts[3], "\n") {
		offset, feature, _ := strings.Cut(line, " ")
		m.offsets[feature] = int(parseFloat(t, offset))
	}
	for weight := range strings.FieldsSeq(parts[4]) {
		m.weights = append(m.weights, parseFloat(t, weight))
	}
	return m
}

// splitSentences splits text into sentences of rows of cells.
func splitSentences(text string) [][][]string {
	var all [][][]string
	var rows [][]string
	for line := range strings.Lines(text + "\n\n") {
		if cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n", r) }); len(cells) > 0 {
			rows = append(rows, cells)
		} else if rows != nil {
			all, rows = append(all, rows), nil
		}
	}
	return all
}

var macroPattern = regexp.MustCompile(`%x\[(-?\d+),(\d+)\]`)

// expandAll returns a template's feature at each token.
func expandAll(template string, rows [][]string) []string {
	literals := macroPattern.Split(template, -1)
	features := slices.Repeat(literals[:1], len(rows))
	for i, match := range macroPattern.FindAllStringSubmatch(template, -1) {
		offset, _ := strconv.Atoi(match[1])
		column, _ := strconv.Atoi(match[2])
		for token := range rows {
			switch row := token + offset; {
			case row < 0:
				features[token] += "_B" + strconv.Itoa(row)
			case row >= len(rows):
				features[token] += "_B+" + strconv.Itoa(row-len(rows)+1)
			default:
				features[token] += rows[row][column]
			}
			features[token] += literals[i+1]
		}
	}
	return features
}

// computeScores sums, for each token, the weights of the templates that start with kind.
func (m *referenceModel) computeScores(kind byte, width int, rows [][]string) [][]float64 {
	scores := make([][]float64, len(rows))
	for token := range scores {
		scores[token] = make([]float64, width)
	}
	for _, template := range m.templates {
		if template[0] != kind {
			continue
		}
		for token, feature := range expandAll(template, rows) {
			if offset, known := m.offsets[feature]; known {
				for i, w := range m.weights[offset : offset+width] {
					scores[token][i] += w
				}
			}
		}
	}
	return scores
}

func logSumExp(terms []float64) float64 {
	maxTerm, sum := slices.Max(terms), 0.0
	for _, x := range terms {
		sum += math.Exp(x - maxTerm)
	}
	return maxTerm + math.Log(sum)
}

// computeLoss is -log p(labels | sentence).
func (m *referenceModel) computeLoss(rows [][]string) float64 {
	n := len(m.labels)
	node, edge := m.computeScores('U', n, rows), m.computeScores('B', n*n, rows)
	gold := func(token int) int { return slices.Index(m.labels, rows[token][len(rows[token])-1]) }
	forward, goldScore := node[0], node[0][gold(0)]
	terms := make([]float64, n)
	for token := 1; token < len(rows); token++ {
		goldScore += edge[token][gold(token-1)*n+gold(token)] + node[token][gold(token)]
		next := make([]float64, n)
		for current := range next {
			for previous := range terms {
				terms[previous] = forward[previous] + edge[token][previous*n+current]
			}
			next[current] = logSumExp(terms) + node[token][current]
		}
		forward = next
	}
	return logSumExp(forward) - goldScore
}

// computeObjective is the loss on a corpus plus l1·|w|₁ + l2·|w|²/2.
func (m *referenceModel) computeObjective(corpus string, l1, l2 float64) float64 {
	total := 0.0
	for _, w := range m.weights {
		total += l1*math.Abs(w) + l2*w*w/2
	}
	for _, rows := range splitSentences(corpus) {
		total += m.computeLoss(rows)
	}
	return total
}
