package train

import (
	"math"
	"math/rand/v2"

	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/option"
	"example.com/crfkit/internal/parallel"
)

// A sparseTrainer trains a CRF with hundreds or thousands of labels, in time and memory that follow the labels which
// compete at each token. It runs AdaGrad (Duchi, Hazan and Singer 2011) on a pruned lattice, over sparse rows
// and label parts. Feature dropout takes the place of a penalty, which would touch every weight.
//
// A mini-batch has two parallel phases: workers find the gradients of its segments under fixed weights,
// and then each applies all of them, in order, to its own shard of the rows. So threads do not affect the result.
type sparseTrainer struct{}

const sparsePassCount = 5

// These were chosen on the development sets of Hungarian and English, and on a part of a Czech training set.
const (
	// maxSparseCost keeps the weights small enough to be exact multiples of their step.
	maxSparseCost float64 = 1e4
	// A row of k merged duplicates has k^copiesExponent times the rate: they are worth more than one feature, but less than k independent ones.
	copiesExponent float64 = 0.5
	// goldMargin is subtracted from each gold label's score, so that it must win by that much (Gimpel and Smith 2010).
	goldMargin float32 = 2

	minGradient       float32 = 0.02 // a smaller gradient is ignored
	minGrowthGradient float32 = 0.05 // a smaller one adds no column to a sparse row

	maxCandidates int     = 6
	candidateBeam float32 = 5
	// localLossShare is the share of the node scores' own softmax in their gradient, which teaches them to prune well.
	localLossShare float64 = 0.5
	// skippedPassCount is the number of passes for which a token whose only candidate is its gold label is not scored again.
	skippedPassCount uint8 = 2

	// A segment is consecutive tokens, cut without regard to sentences, so that all tasks are of one size.
	segmentLength  int = 32
	maxBatchLength int = 16 // in segments
)

// sparseSettings are the hyperparameters that depend on the number of labels.
type sparseSettings struct {
	// The rate falls linearly to zero from this times the root of Options.Cost, which has the effect of averaging the weights.
	rate float64
	// initialSquare starts AdaGrad's sum, so that a small first gradient takes a small step.
	initialSquare float32
	// dropoutRate is the probability that an occurrence of a feature is ignored in a pass.
	dropoutRate float64
}

// minManyLabels is the label count from which the width of the rows decides the time of training and tagging.
const minManyLabels = 128

// selectSparseSettings gives many labels smaller steps for small gradients. At the same accuracy, a quarter fewer weights then survive rounding.
func selectSparseSettings(labelCount int) sparseSettings {
	if labelCount >= minManyLabels {
		return sparseSettings{rate: 0.14, initialSquare: 1, dropoutRate: 0.05}
	}
	return sparseSettings{rate: 0.1, initialSquare: 0.1, dropoutRate: 0.1}
}

// The indexes of the two growingRows in a pair.
const nodeTable, edgeTable = 0, 1

// A sparseLearner is the state of a sparseTrainer.
type sparseLearner struct {
	problem  *problem
	settings sparseSettings
	// parts are those of the labels, and nodeParts those of the model; see selectNodeParts.
	parts, nodeParts *model.LabelParts
	// nodeRows holds the layout's unigram rows, over the columns of nodeParts from firstNodeColumn on.
	nodeRows        *growingRows
	firstNodeColumn int
	// edgeRows holds a row of transitions from each column of parts. A label's row
	// has the columns of next labels, and a part's row those of their parts.
	edgeRows *growingRows
	hasEdges bool

	workers    []*sparseWorker
	writers    [][2]rowWriter    // [shard] for nodeRows and edgeRows
	gradients  []segmentGradient // [segment of the batch]
	isWrong    []bool            // [token] in the current pass
	skipCounts []uint8           // [token] the number of passes for which it is taken to have its gold label
}

func (sparseTrainer) train(p *problem, _ []float32, progress *monitor) solution {
	l := newSparseLearner(p)
	random := rand.New(rand.NewPCG(p.options.Seed, 0))
	tokenCount, visitedCount := len(p.data.Gold), 0
	for mayContinue := true; mayContinue; {
		var loss float64
		for segments := shuffleSegments(tokenCount, random); len(segments) > 0; {
			// AdaGrad's steps shrink as 1/sqrt(visitedCount), so a batch can grow as the root and stay stable.
			length := min(1+int(math.Sqrt(float64(visitedCount)))/segmentLength, maxBatchLength, len(segments))
			rate := l.settings.rate * math.Sqrt(min(p.options.Cost, maxSparseCost)) * (1 - float64(visitedCount)/float64(tokenCount)/float64(p.options.MaxPasses))
			loss += l.learnBatch(segments[:length], float32(rate), random.Uint64())
			for _, segment := range segments[:length] {
				visitedCount += segment.Len()
			}
			segments = segments[length:]
		}
		stats := l.countErrors()
		pass := Pass{Objective: loss, Active: l.countWeights(), Model: l.newSnapshotter(progress)}
		mayContinue = progress.reportPass(pass, stats, nil, 1)
	}
	defer l.nodeRows.release()
	defer l.edgeRows.release()
	return l.quantize()
}

func newSparseLearner(p *problem) *sparseLearner {
	parts := p.options.LabelParts
	l := &sparseLearner{
		problem: p, settings: selectSparseSettings(parts.LabelCount()), parts: parts,
		hasEdges:  len(p.layout.Bigrams.Rows) > 0,
		gradients: make([]segmentGradient, maxBatchLength), isWrong: make([]bool, len(p.data.Gold)), skipCounts: make([]uint8, len(p.data.Gold)),
	}
	l.nodeParts, l.firstNodeColumn = selectNodeParts(parts, p.data.Gold)
	l.nodeRows = newGrowingRows(p.layout.FirstBigramRow(), l.nodeParts.ColumnCount()-l.firstNodeColumn)
	l.edgeRows = newGrowingRows(parts.ColumnCount(), parts.ColumnCount())
	for range min(parallel.WorkerCount(p.options.Threads), maxBatchLength) {
		l.workers = append(l.workers, newSparseWorker(l))
		l.writers = append(l.writers, [2]rowWriter{{rows: l.nodeRows, initialSquare: l.settings.initialSquare}, {rows: l.edgeRows, initialSquare: l.settings.initialSquare}})
	}
	for row := range l.nodeRows.headers {
		l.nodeRows.headers[row].rateFactor = float32(math.Pow(float64(p.layout.Copies[row]), copiesExponent))
	}
	l.scaleRatesByFrequency()
	for column := range l.edgeRows.headers {
		h := &l.edgeRows.headers[column]
		h.rateFactor = 1
		if column >= parts.LabelCount() {
			h.rateFactor = computePartEdgeRateFactor(parts.LabelCount())
			l.writers[0][edgeTable].makeDense(h)
		}
	}
	return l
}

// scaleRatesByFrequency applies Options.FrequencyExponent to the rates of the node rows.
func (l *sparseLearner) scaleRatesByFrequency() {
	exponent := l.problem.options.FrequencyExponent
	if exponent == 0 {
		return
	}
	counts := make([]int64, len(l.nodeRows.headers))
	for _, row := range l.problem.data.Nodes.IDs {
		counts[row]++
	}
	for row, count := range counts {
		if count > 1 {
			l.nodeRows.headers[row].rateFactor *= float32(math.Pow(float64(count), exponent))
		}
	}
}

// shuffleSegments cuts the tokens into segments, at other positions on each call, and shuffles them.
func shuffleSegments(tokenCount int, random *rand.Rand) (segments []dataset.Block) {
	for from, to := 0, 1+random.IntN(segmentLength); from < tokenCount; from, to = to, to+segmentLength {
		segments = append(segments, dataset.Block{From: from, To: min(to, tokenCount)})
	}
	random.Shuffle(len(segments), func(i, j int) { segments[i], segments[j] = segments[j], segments[i] })
	return segments
}

// learnBatch takes one step, and returns the loss before it. seed selects the features that are dropped.
func (l *sparseLearner) learnBatch(segments []dataset.Block, rate float32, seed uint64) (loss float64) {
	gradients, shardCount := l.gradients[:len(segments)], len(l.workers)
	parallel.For(shardCount, len(segments), func(worker, i int) {
		l.workers[worker].computeGradient(&gradients[i], segments[i], seed)
	})
	parallel.For(shardCount, shardCount, func(_, shard int) {
		for i := range gradients {
			g := &gradients[i]
			for table, updates := range g.updates {
				for _, u := range updates[shard] {
					l.writers[shard][table].update(u.row, g.entries[u.from:u.to], u.value, rate)
				}
			}
		}
	})
	for i := range gradients {
		loss += gradients[i].loss
	}
	return loss
}

// scoreEdge returns the score of a transition: the weight of the two labels, and that of each pair of their parts.
func (l *sparseLearner) scoreEdge(from, to int32) float32 {
	edgeRows, labelCount, parts := l.edgeRows.headers, l.parts.LabelCount(), l.parts.ListParts()
	score, nextParts := l.edgeRows.getWeight(edgeRows[from], int(to)), parts[to]
	for _, part := range parts[from] {
		weights := l.edgeRows.getDenseWeights(edgeRows[labelCount+int(part)])[labelCount:]
		for _, next := range nextParts {
			score += weights[next]
		}
	}
	return score
}

func (l *sparseLearner) countErrors() (stats passStats) {
	isSentenceWrong := false
	for token, isWrong := range l.isWrong {
		isSentenceWrong = isSentenceWrong && l.problem.data.Classes[token] != lattice.Start
		if isWrong {
			stats.wrongTokenCount++
		}
		if isWrong && !isSentenceWrong {
			stats.wrongSentenceCount++
			isSentenceWrong = true
		}
	}
	return stats
}

// countWeights returns the number of weights that the rows hold.
func (l *sparseLearner) countWeights() int64 {
	return l.nodeRows.countWeights() + l.edgeRows.countWeights()
}

func (sparseTrainer) estimateBytes(p *problem, _ int64) int64 {
	const (
		bytesPerRow   = 250 // its header, a dozen entries with their spare capacity, and their quantized copy
		bytesPerToken = 80  // the longer rows of frequent features
		bytesPerPair  = 16  // of labels: the dense rows, which grow in number with the labels
		chunkBytes    = 8 << 20
	)
	labelCount := int64(p.shape.Labels)
	return bytesPerRow*int64(p.layout.FirstBigramRow()) + bytesPerToken*int64(p.data.TokenCount) +
		bytesPerPair*labelCount*labelCount + chunkBytes*int64(min(parallel.WorkerCount(p.options.Threads), maxBatchLength))
}

// requireConstantBigrams refuses bigram templates with macros, whose matrices are what sparse training avoids.
func requireConstantBigrams(options *dataset.Options, algorithm model.Algorithm) error {
	for _, t := range options.Bigrams {
		if !t.IsConstant() {
			return option.Errorf("%s does not support the bigram template %s, which has a macro; use a bare B", option.Algorithm.With(algorithm.String()), t)
		}
	}
	return nil
}
