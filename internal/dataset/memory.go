package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/template"
)

// Sizes in estimates of memory.
const (
	OverheadBytes = 24 << 20 // the program, its buffers, and each worker's
	FeatureBytes  = 64       // a feature's string and row, and sorting them
	entryBytes    = 16       // a tableEntry
)

// A MemoryError reports a job that does not fit in its memory limit.
type MemoryError struct {
	RequiredBytes, LimitBytes int64
	Purpose                   string // completes "training needs 2 GiB of memory and may use 1 GiB, "
	Groups                    []GroupCost
	Advice                    error // the changes that would make the job fit
}

// A GroupCost is the part of a job's memory that is due to a group of templates.
type GroupCost struct {
	Templates    []*template.Template
	FeatureCount int
	Bytes        int64
}

func (c GroupCost) formatName() string {
	if len(c.Templates) == 0 {
		return "the attributes"
	}
	return c.Templates[0].String()
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("training needs %s of memory and may use %s, %s\n%s%v",
		FormatBytes(e.RequiredBytes), FormatBytes(e.LimitBytes), e.Purpose, formatLargestGroups(e.Groups), e.Advice)
}

func (e *MemoryError) Unwrap() error { return e.Advice }

// FormatBytes returns a size such as "1.5 GiB".
func FormatBytes(count int64) string { return humanize.IBytes(uint64(count)) }

func formatLargestGroups(costs []GroupCost) string {
	const maxGroupCount = 3
	costs = slices.SortedStableFunc(slices.Values(costs), func(a, b GroupCost) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var text strings.Builder
	text.WriteString("the templates that cost most:\n")
	for _, cost := range costs[:min(maxGroupCount, len(costs))] {
		fmt.Fprintf(&text, "  %9s  %s features  %s", FormatBytes(cost.Bytes), humanize.Comma(int64(cost.FeatureCount)), cost.formatName())
		if otherCount := len(cost.Templates) - 1; otherCount > 0 {
			fmt.Fprintf(&text, " and %d more with its prefix", otherCount)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// checkMemory returns a *MemoryError if indexing the tokens read so far would exceed the limit.
func (r *reader) checkMemory() error {
	// A token is first in a page, beside the dictionaries. The Dataset then replaces both.
	slotCount, tokenCount := int64(r.slotCount), int64(r.tokenCount)
	hasValues := r.hasValues
	if r.attributes != nil {
		slotCount, hasValues = r.cellCount/max(tokenCount, 1)+1, true
	}
	pageBytes, datasetBytes := 3*slotCount+2, 5*slotCount+12 // for each token
	if hasValues {
		pageBytes += 4 * slotCount
		datasetBytes += 5 * slotCount
	}
	var featureBytes, maxTableBytes int64
	dictionaryBytes := r.cells.MemoryBytes()
	if r.attributes != nil {
		dictionaryBytes += r.attributes.memoryBytes()
	}
	groupCounts := map[*featureDictionary]int64{}
	for _, g := range r.groups {
		groupCounts[g.dictionary]++
	}
	costs := make([]GroupCost, len(r.groups))
	for i, g := range r.groups {
		tableBytes, keyBytes := g.dictionary.memoryBytes()
		groupBytes := (tableBytes+keyBytes)/groupCounts[g.dictionary] + 4*int64(len(g.counts))
		costs[i] = GroupCost{g.templates, len(g.keptIDs), groupBytes + FeatureBytes*int64(len(g.keptIDs))}
		featureBytes += FeatureBytes * int64(len(g.keptIDs))
		dictionaryBytes += groupBytes
		maxTableBytes = max(maxTableBytes, tableBytes)
	}
	dictionaryBytes += maxTableBytes * 3 / 2 // while one table grows
	required := OverheadBytes + featureBytes + max(dictionaryBytes+pageBytes*tokenCount, dictionaryBytes/4+datasetBytes*tokenCount)
	if r.options.MemoryLimit == 0 || required <= r.options.MemoryLimit {
		return nil
	}
	return &MemoryError{
		RequiredBytes: required, LimitBytes: r.options.MemoryLimit, Groups: costs,
		Purpose: fmt.Sprintf("just to index the first %s tokens", humanize.Comma(tokenCount)),
		Advice:  option.Errorf("use fewer templates, a higher %s, or a cluster (%s)", option.MinFreq, option.Cluster),
	}
}

// ProjectSizes returns a dataset with the sizes and the classes that d would have if it had been read with
// a higher minFreq. It serves estimates only, as its slots do not fit its layout. counts is d.CountOccurrences().
func (d *Dataset) ProjectSizes(counts []uint32, minFreq uint32) *Dataset {
	projected, layout := new(*d), new(*d.Layout)
	projected.Layout = layout
	rowCount, firstBigramRow := 0, layout.FirstBigramRow()
	var unigramCount, bigramCount int
	for row, count := range counts {
		switch {
		case count < minFreq || layout.Copies[row] == 0:
		case row < firstBigramRow:
			rowCount++
			unigramCount += int(layout.Copies[row])
		default:
			rowCount += layout.Shape.Rows
			bigramCount++
		}
	}
	rowCount += len(d.Nodes.GroupStarts) - 1 + (len(d.Edges.GroupStarts)-1)*layout.Shape.Rows // the blanks
	layout.Copies = layout.Copies[:rowCount]
	layout.Unigrams.Rows, layout.Bigrams.Rows = layout.Unigrams.Rows[:unigramCount], layout.Bigrams.Rows[:bigramCount]
	if d.ClassCount <= 2 {
		return projected
	}

	var classes lattice.ClassTable
	classes.Reset(d.Edges.GetIDs(0, 1))
	newClasses := make([]uint32, d.ClassCount)
	for class := 1; class < d.ClassCount; class++ {
		rows := slices.Clone(d.Edges.GetIDs(class, class+1))
		for i, row := range rows {
			if counts[row] < minFreq {
				rows[i] = d.Layout.findBlank(row)
			}
		}
		newClasses[class] = classes.Intern(rows)
	}
	projected.ClassCount, projected.Edges.IDs = classes.Len(), classes.Rows
	projected.Classes = make([]uint32, len(d.Classes))
	for token, class := range d.Classes {
		projected.Classes[token] = newClasses[class]
	}
	return projected
}
