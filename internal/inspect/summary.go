package inspect

import (
	"cmp"
	"slices"

	"example.com/crfkit/internal/corpus"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
)

// A Summary describes a model.
type Summary struct {
	Format      string      `json:"format"`
	Training    model.Info  `json:"training"`
	Labels      []string    `json:"labels"`
	States      []string    `json:"states,omitempty"` // if the labels are split for training
	LabelParts  int         `json:"label_parts,omitempty"`
	Templates   []string    `json:"templates"`
	Columns     int         `json:"columns"`
	Unigrams    int         `json:"unigram_features"`
	Bigrams     int         `json:"bigram_features"`
	Weights     int64       `json:"weights"`
	Start       []float32   `json:"start,omitempty"`
	Transitions [][]float32 `json:"transitions,omitempty"` // [previous][label]
	Strongest   [][]Feature `json:"strongest"`             // [label], strongest first
}

// A Feature is a unigram feature and its weight for one label.
type Feature struct {
	Key    string  `json:"feature"`
	Weight float32 `json:"weight"`
}

// Summarize reads the whole model.
func Summarize(m *model.Model) (*Summary, error) {
	transitions, transitionsErr := SumTransitions(m)
	strongest, err := findStrongestFeatures(m)
	training := m.Info
	if !training.Imported {
		training.Scheme = m.NewTagset().Scheme()
	}
	var states []string
	if m.HasSplitLabels() {
		states = m.Labels
	}
	labels, partCount := m.ListOutputLabels(), 0
	if parts := m.GetLabelParts(); parts != nil {
		partCount = parts.PartCount()
	}
	weightCount, countErr := m.CountStoredWeights()
	return &Summary{
		Format: m.Format.String(), Training: training,
		Labels: labels, States: states, LabelParts: partCount, Templates: m.Templates.Lines(), Columns: m.Columns,
		Unigrams: m.Unigrams.Len(), Bigrams: m.Bigrams.Len(), Weights: weightCount,
		Start:       maximizeOverStates(make([]float32, len(labels)), m.Start, m.NewSplit()),
		Transitions: slices.Collect(slices.Chunk(transitions, len(labels))), Strongest: strongest,
	}, cmp.Or(transitionsErr, err, countErr)
}

// SumTransitions returns the weights, at previous*L+current for L output labels, that apply between any two
// tokens: those of the bigram templates without macros. It returns nil if there are none.
func SumTransitions(m *model.Model) (sum []float32, _ error) {
	var b corpus.Batch
	b.Reset()
	b.AddRow(slices.Repeat([]string{"0"}, max(m.Columns, 1))...)
	b.EndSentence()
	frame := template.NewFrame(m.Templates)
	if err := frame.Load(&b); err != nil {
		return nil, err
	}
	row := make([]float32, m.Bigrams.Width())
	for _, t := range m.Templates.Bigram {
		if !t.IsConstant() {
			continue
		}
		if found, err := m.Bigrams.Lookup(frame.AppendKey(nil, t, 0), row); err != nil {
			return nil, err
		} else if !found {
			continue
		}
		if sum == nil {
			sum = make([]float32, len(row))
		}
		for i, weight := range row {
			sum[i] += weight
		}
	}
	return convertTransitions(m, sum), nil
}

// findStrongestFeatures finds, for each label, the features that favour it most over the
// average label. Subtracting the mean makes the ranking invariant to a constant added to a row, as the model is.
func findStrongestFeatures(m *model.Model) ([][]Feature, error) {
	const maxFeatures = 10
	lists := make([][]Feature, len(m.ListOutputLabels()))
	split, labelRow := m.NewSplit(), make([]float32, len(lists))
	return lists, model.ForEachFeature(m.Unigrams, func(key []byte, row []float32) {
		var mean float32
		for _, weight := range row {
			mean += weight / float32(len(row))
		}
		row = maximizeOverStates(labelRow, row, split)
		for label, list := range lists {
			margin, rank := row[label]-mean, len(list)
			for rank > 0 && margin > list[rank-1].Weight {
				rank--
			}
			if rank < maxFeatures && margin > 0 {
				lists[label] = slices.Insert(list[:min(len(list), maxFeatures-1)], rank, Feature{string(key), margin})
			}
		}
	})
}
