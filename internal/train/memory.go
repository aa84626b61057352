package train

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
)

// estimateJobBytes returns the peak memory of each of rankCount ranks.
func estimateJobBytes(data *dataset.Dataset, options Options, rankCount int64) int64 {
	entry := trainers[options.Algorithm]
	dataBytes := data.MemoryBytes() * int64(data.Cluster.Size()) / rankCount
	if entry.transformData != nil {
		dataBytes *= 2
	}
	featureBytes := dataset.FeatureBytes * int64(data.Layout.FeatureCount())
	return dataset.OverheadBytes + dataBytes + featureBytes + entry.trainer.estimateBytes(newProblem(data, options), rankCount)
}

// checkMemory returns a *dataset.MemoryError if training, which has allocated nothing yet, would exceed options.Memory.
func checkMemory(data *dataset.Dataset, options Options) error {
	required := estimateJobBytes(data, options, int64(data.Cluster.Size()))
	if options.Memory == 0 || required <= options.Memory {
		return nil
	}
	layout, p := data.Layout, newProblem(data, options)
	length := data.FindMaxSentenceLength()
	latticeBytes := min(estimateLatticeBytes(p, length), required)
	// Each group is charged its features and its rows' share of the arrays like the weights.
	tableBytes := max(required-latticeBytes-dataset.OverheadBytes-data.MemoryBytes()-dataset.FeatureBytes*int64(layout.FeatureCount()), 0)
	var costs []dataset.GroupCost
	for _, g := range layout.Groups {
		bytes := float64(dataset.FeatureBytes*g.FeatureCount) + float64(tableBytes)*float64(g.To-g.From)/float64(len(layout.Copies))
		costs = append(costs, dataset.GroupCost{Templates: g.Templates, FeatureCount: g.FeatureCount, Bytes: int64(bytes)})
	}

	alternatives := listAlternatives(data, options)
	const usualSentenceLength = 100
	if shortened := required - latticeBytes + estimateLatticeBytes(p, min(length, usualSentenceLength)); shortened <= options.Memory {
		advice := fmt.Errorf("sentences of at most %d tokens, where the longest has %s (%s): split long sentences with blank lines",
			usualSentenceLength, humanize.Comma(int64(length)), dataset.FormatBytes(shortened))
		alternatives = slices.Insert(alternatives, 0, advice)
	}
	advice := errors.New("use fewer templates, labels or sentences")
	for i, alternative := range alternatives {
		if i == 0 {
			advice = option.Errorf("what would fit: %s", alternative)
		} else {
			advice = option.Errorf("%s; or %s", advice, alternative)
		}
	}
	return &dataset.MemoryError{
		RequiredBytes: required, LimitBytes: options.Memory, Groups: costs, Advice: advice,
		Purpose: fmt.Sprintf("for %s weights, %d labels and %s tokens", humanize.Comma(layout.WeightCount()), len(layout.Labels), humanize.Comma(int64(data.TokenCount))),
	}
}

// canTrainSparse reports whether SPARSE could replace CRF-L2 with the same templates and options.
func canTrainSparse(layout *dataset.Layout, options Options) bool {
	hasBigramMacro := func(g dataset.GroupRows) bool {
		return g.IsBigram && requireConstantBigrams(&dataset.Options{Bigrams: g.Templates}, model.Sparse) != nil
	}
	return options.Algorithm == model.CRFL2 && options.L1 == 0 && options.Init == nil && !options.PartialLabels &&
		options.Pairs == (dataset.PairFilter{}) && !slices.ContainsFunc(layout.Groups, hasBigramMacro)
}

// listAlternatives returns changes of options under which the job fits, each found by estimating the changed job.
// On a cluster it returns none, since an estimate needs all ranks, and only this one may have failed.
func listAlternatives(data *dataset.Dataset, options Options) (alternatives []error) {
	const maxMinFreq, maxRankCount = 1000, 64
	if data.Cluster.Size() > 1 {
		return nil
	}
	appendIfFits := func(description error, bytes int64) bool {
		if bytes <= options.Memory {
			alternatives = append(alternatives, option.Errorf("%s (%s)", description, dataset.FormatBytes(bytes)))
		}
		return bytes <= options.Memory
	}
	sgdOptions := options
	sgdOptions.Algorithm = model.SGD
	sgdSetting := option.Algorithm.With(model.SGD.String())
	mayTrySGD := options.Algorithm == model.CRFL2 && options.L1 == 0 // SGD has the same objective
	if mayTrySGD && appendIfFits(option.Errorf("%s", sgdSetting), estimateJobBytes(data, sgdOptions, 1)) {
		mayTrySGD = false
	}
	if canTrainSparse(data.Layout, options) {
		sparseOptions := options
		sparseOptions.Algorithm = model.Sparse
		appendIfFits(option.Errorf("%s", option.Algorithm.With(model.Sparse.String())), estimateJobBytes(data, sparseOptions, 1))
	}
	counts := data.CountOccurrences()
	for minFreq := max(options.MinFreq, 1) + 1; minFreq <= maxMinFreq; minFreq += 1 + minFreq/4 {
		projected, setting := data.ProjectSizes(counts, uint32(minFreq)), option.MinFreq.With(strconv.Itoa(minFreq))
		if projected.Layout.FeatureCount() == 0 || appendIfFits(option.Errorf("%s", setting), estimateJobBytes(projected, options, 1)) {
			break
		}
		if mayTrySGD && appendIfFits(option.Errorf("%s %s", setting, sgdSetting), estimateJobBytes(projected, sgdOptions, 1)) {
			mayTrySGD = false
		}
	}
	for rankCount := int64(2); GetCapabilities(options.Algorithm).SupportsCluster && rankCount <= maxRankCount; rankCount *= 2 {
		if appendIfFits(option.Errorf("%s on %d machines", option.Cluster, rankCount), estimateJobBytes(data, options, rankCount)) {
			break
		}
	}
	return alternatives
}
