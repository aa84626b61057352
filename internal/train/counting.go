package train

import (
	"fmt"
	"math"
	"slices"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

// A countingTrainer estimates a hidden Markov model or naive Bayes by counting. A label
// emits one feature for each unigram template, independently. An HMM draws the
// label given the one before; naive Bayes draws it independently.
type countingTrainer struct{ hasTransitions bool }

func (countingTrainer) estimateBytes(p *problem, _ int64) int64 {
	return 2 * 4 * int64(p.layout.TableSize()) // the weights and the counts
}

// The constant features that hold what does not depend on the token.
const (
	baseTemplate       = "U#base"
	transitionTemplate = "B#transition"
)

// addGenerativeTemplates appends the constant templates, and indexes no other bigram template.
func addGenerativeTemplates(options *dataset.Options, algorithm model.Algorithm) error {
	set := options.Templates
	if set.ReadsAttributes() {
		return option.Errorf("%s emits one feature for each template, so it does not support attribute lists", option.Algorithm.With(algorithm))
	}
	for _, t := range set.Unigram {
		if t.HasValue() {
			return fmt.Errorf("%s:%d: %v counts features, so it cannot use real values", t.Line.File, t.Line.Number, algorithm)
		}
	}
	lines := append(slices.Clone(set.Lines()), baseTemplate)
	if algorithm == model.HMM {
		lines = append(lines, transitionTemplate)
	}
	extended, err := template.ParseStored("the templates", lines, set.Dialect)
	for name, words := range set.Lists() {
		if err == nil {
			err = extended.SetList(name, words)
		}
	}
	if err != nil {
		return err
	}
	options.Templates, options.Bigrams = extended, extended.Bigram[len(set.Bigram):]
	options.MergeDuplicates = false
	return nil
}

// train fills weights with log probabilities.
//
// A model gives an unknown feature the weight 0. So each emission is stored less
// the log probability of an unknown one, and the base feature adds that back.
func (c countingTrainer) train(p *problem, weights []float32, _ *monitor) solution {
	labelCount := p.shape.Labels
	clear(weights)
	counts := make([]uint32, len(weights)) // laid out like them
	startCounts, labelCounts := make([]uint32, labelCount), make([]uint32, labelCount)
	for token, label := range p.data.Gold {
		for _, row := range p.data.Nodes.GetIDs(token, token+1) {
			counts[int(row)*p.shape.Stride+int(label)]++
		}
		labelCounts[label]++
		if p.data.Classes[token] == lattice.Start {
			startCounts[label]++
		} else if len(p.layout.Bigrams.Rows) > 0 {
			counts[(int(p.layout.Bigrams.Rows[0])+int(p.data.Gold[token-1]))*p.shape.Stride+int(label)]++
		}
	}
	base, result := make([]float32, labelCount), solution{weights: weights}
	for _, g := range p.layout.Groups[:len(p.data.Nodes.GroupStarts)-1] {
		if len(g.Templates) == 1 && g.Templates[0].IsConstant() {
			continue // it is emitted for certain
		}
		addEmissions(p.shape, base, weights[g.From*p.shape.Stride:g.To*p.shape.Stride], counts[g.From*p.shape.Stride:], len(g.Templates))
	}
	if !c.hasTransitions {
		addLogFrequencies(base, labelCounts)
	} else {
		result.start = make([]float32, labelCount)
		addLogFrequencies(result.start, startCounts)
		for previous := range labelCount * len(p.layout.Bigrams.Rows) {
			offset := (int(p.layout.Bigrams.Rows[0]) + previous) * p.shape.Stride
			addLogFrequencies(weights[offset:], counts[offset:][:labelCount])
		}
	}
	for i, row := range p.layout.Unigrams.Rows {
		if string(p.layout.Unigrams.Keys.At(i)) == baseTemplate {
			for label, x := range base {
				weights[int(row)*p.shape.Stride+label] += x
			}
		}
	}
	result.step = p.quantizeTo16Bits(weights).step
	return result
}

// addLogFrequencies adds the log of each count's fraction of their total, with one added to each.
func addLogFrequencies(dst []float32, counts []uint32) {
	total := 0.0
	for _, count := range counts {
		total += float64(count) + 1
	}
	for i, count := range counts {
		dst[i] += float32(math.Log((float64(count) + 1) / total))
	}
}

// addEmissions fills the rows of one group of templates, the blank first.
//
// How often a label emits something new is estimated from the features seen just once (Good and
// Turing), and by those that MinFreq dropped. With n such tokens among its N,
// and h of them seen once, a label emits
//
//	an unknown feature with probability u = (n+1) / (N+h+2)
//	a known one f with (1-u) * (count(f) + (n+1)*p(f)) / (N-dropped+n+1)
//
// where p(f) is f's share over all labels.
func addEmissions(shape *vec.Shape, base, weights []float32, counts []uint32, slotCount int) {
	labelCount, stride := shape.Labels, shape.Stride
	knownCounts, singletonCounts, totalCount := make([]float64, labelCount), make([]float64, labelCount), 0.0
	sumRow := func(offset int) (total float64) {
		for _, count := range counts[offset:][:labelCount] {
			total += float64(count)
		}
		return total
	}
	for offset := stride; offset < len(weights); offset += stride {
		total := sumRow(offset)
		totalCount += total
		for label, count := range counts[offset:][:labelCount] {
			knownCounts[label] += float64(count)
			if total == 1 {
				singletonCounts[label] += float64(count)
			}
		}
	}
	novelCounts, factors := make([]float64, labelCount), make([]float64, labelCount)
	for label, droppedCount := range counts[:labelCount] {
		novelCounts[label] = singletonCounts[label] + float64(droppedCount) + 1
		unknownProbability := novelCounts[label] / (knownCounts[label] + novelCounts[label] + 1)
		factors[label] = (1 - unknownProbability) / unknownProbability / (knownCounts[label] + novelCounts[label])
		base[label] += float32(float64(slotCount) * math.Log(unknownProbability))
	}
	for offset := stride; offset < len(weights); offset += stride {
		frequency := sumRow(offset) / totalCount
		for label := 0; label < labelCount && frequency > 0; label++ {
			weights[offset+label] = float32(math.Log(factors[label] * (float64(counts[offset+label]) + novelCounts[label]*frequency)))
		}
	}
}
