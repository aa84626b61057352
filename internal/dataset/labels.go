package dataset

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/parallel"
)

// numberLabels stores the id of each token's label cell in the batch's page.
func (r *reader) numberLabels(b *parsedBatch, scratch *workerScratch) error {
	scratch.ids = alloc.Resize(scratch.ids, b.batch.TokenCount())
	for token := range scratch.ids {
		scratch.ids[token] = r.labelIDs.Intern(b.batch.Label(token))
		if int(scratch.ids[token]) < len(r.labels) {
			continue
		}
		r.labels = append(r.labels, string(b.batch.Label(token)))
		if len(r.labels) > model.MaxLabels {
			return b.batch.Errorf(token, "more than %d labels; is the label really in the last column?", model.MaxLabels)
		}
		if r.options.PartialLabels && slices.Contains(r.splitLabelCell(r.labels[len(r.labels)-1]), "") {
			return b.batch.Errorf(token, "the partial label %.40q has an empty alternative", b.batch.Label(token))
		}
	}
	b.page.labels = packNumbers(scratch.ids, uint32(len(r.labels)))
	return nil
}

// splitLabelCell returns the labels that a cell names, or nil if it allows any.
func (r *reader) splitLabelCell(cell string) []string {
	if !r.options.PartialLabels {
		return []string{cell}
	}
	labels := strings.Split(cell, "|")
	if slices.Contains(labels, "_") {
		return nil
	}
	return labels
}

// assignLabels sets d.Gold and d.LabelSets, and returns the labels. They are ordered by their bytes, as in
// CRF++; or for attribute lists by first appearance, as in CRFsuite, unless several ranks have read them.
func (r *reader) assignLabels(d *Dataset) ([]string, error) {
	var labels []string
	indexes := map[string]int32{}
	for _, cell := range r.labels {
		for _, label := range r.splitLabelCell(cell) {
			if _, isKnown := indexes[label]; !isKnown {
				indexes[label] = 0
				labels = append(labels, label)
			}
		}
	}
	if len(labels) > model.MaxLabels {
		return nil, fmt.Errorf("more than %d labels", model.MaxLabels)
	}
	if len(labels) == 0 && len(r.labels) > 0 {
		return nil, fmt.Errorf("%w with a known label in the training data", ErrNoSentences)
	}
	if r.attributes == nil || r.options.Cluster.Size() > 1 {
		slices.Sort(labels)
	}
	for i, label := range labels {
		indexes[label] = int32(i)
	}

	golds := make([]int32, len(r.labels)) // [id]
	for id, cell := range r.labels {
		names := r.splitLabelCell(cell)
		if names == nil {
			names = labels
		}
		var set []int32
		for _, name := range names {
			set = append(set, indexes[name])
		}
		slices.Sort(set)
		set = slices.Compact(set)
		golds[id] = set[0]
		if len(set) > 1 {
			golds[id] = ^int32(len(d.LabelSets))
			d.LabelSets = append(d.LabelSets, set)
		}
	}
	d.Gold = alloc.Make[int32](r.tokenCount)
	parallel.For(r.options.Threads, len(r.pages), func(_, i int) {
		p := r.pages[i]
		for token := range p.tokenCount() {
			d.Gold[p.firstToken+token] = golds[p.labels.get(token)]
		}
	})
	d.hasFixedLabels = d.LabelSets != nil
	if r.options.Relabel != nil && d.LabelSets == nil && len(labels) > 1 {
		converted := r.options.Relabel(labels, r.listLabelSequences(d.Gold))
		d.hasFixedLabels = !slices.Equal(converted, labels)
		labels = converted
	}
	return labels, nil
}

func (r *reader) listLabelSequences(gold []int32) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for _, p := range r.pages {
			for i, end := range p.sentenceStarts[1:] {
				if !yield(gold[p.firstToken:][p.sentenceStarts[i]:end]) {
					return
				}
			}
		}
	}
}
