package train

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/lattice"
	"example.com/crfkit/internal/model"
)

// A segmentGradient is the gradient of one segment's loss, as updates of rows.
type segmentGradient struct {
	loss    float64
	entries []model.Entry
	updates [2][][]rowUpdate // [table][shard]

	_ [64]byte // keeps the fields of two workers out of one cache line
}

// A rowUpdate says that the gradient of a row is value times entries[from:to].
type rowUpdate struct {
	row, from, to uint32
	value         float32
}

// addUpdate lists an update in its row's shard. Neighbouring rows, which share cache lines, share a shard.
func (g *segmentGradient) addUpdate(table int, u rowUpdate) {
	updates := g.updates[table]
	shard := uint64(u.row/16*0x9e3779b1) * uint64(len(updates)) >> 32
	updates[shard] = append(updates[shard], u)
}

// reset empties g, for shardCount shards.
func (g *segmentGradient) reset(shardCount int) {
	g.entries = g.entries[:0]
	for table, updates := range g.updates {
		g.updates[table] = slices.Grow(updates[:0], shardCount)[:shardCount]
		for shard, old := range g.updates[table] {
			g.updates[table][shard] = old[:0]
		}
	}
}

// A sparseWorker computes the gradient of one segment at a time.
type sparseWorker struct {
	learner     *sparseLearner
	scorer      *lattice.ColumnScorer
	nodes       []float32 // [lattice.TileLength][Stride]
	lattice     lattice.Pruned
	accumulator sparseAccumulator

	scoredTokens  []int           // those that are not skipped, as indexes in the segment
	features      []activeFeature // those that dropout left, token after token
	featureStarts []int           // [token+1] in features
	previousParts []uint32
	tokenWeight   float32 // the weight of the current token's sentence
}

type activeFeature struct {
	row    uint32
	value  float32
	header rowHeader
}

func newSparseWorker(l *sparseLearner) *sparseWorker {
	return &sparseWorker{
		learner: l, scorer: lattice.NewColumnScorer(l.nodeParts.ListParts(), l.nodeParts.PartCount()),
		nodes:       alloc.MakeFloats(lattice.TileLength * l.problem.shape.Stride),
		lattice:     lattice.Pruned{MaxCandidates: maxCandidates, Beam: candidateBeam},
		accumulator: newSparseAccumulator(l.nodeParts.ColumnCount()),
	}
}

// computeGradient fills g. The segment's first token is taken as the start of a sentence.
func (w *sparseWorker) computeGradient(g *segmentGradient, segment dataset.Block, seed uint64) {
	l, data := w.learner, w.learner.problem.data
	w.selectFeatures(segment, seed)
	w.buildLattice(segment)
	g.loss = w.lattice.Run(l.scoreEdge)

	g.reset(len(l.workers))
	for t, token := range w.lattice.Tokens {
		goldMarginal := token.Candidates[0].Marginal
		l.isWrong[segment.From+t] = slices.ContainsFunc(token.Candidates[1:], func(c lattice.Candidate) bool { return c.Marginal >= goldMarginal })
		w.tokenWeight = data.GetWeight(dataset.Block{From: segment.From + t})
		if w.tokenWeight == 0 {
			continue
		}
		w.addNodeGradient(g, t)
		if len(token.Pairs) > 0 && 1-token.Pairs[0] >= float64(minGradient) {
			w.addEdgeGradient(g, w.lattice.Tokens[t-1].Candidates, &token)
		}
	}
}

// buildLattice scores the tokens that are not skipped, and selects their candidates.
func (w *sparseWorker) buildLattice(segment dataset.Block) {
	l, data := w.learner, w.learner.problem.data
	isFirst := func(t int) bool { return t == 0 || !l.hasEdges || data.Classes[segment.From+t] == lattice.Start }
	addSkippedTokens := func(end int) {
		for t := len(w.lattice.Tokens); t < end; t++ {
			w.lattice.AddFixedToken(data.Gold[segment.From+t], isFirst(t))
			l.skipCounts[segment.From+t]--
		}
	}
	w.lattice.Reset(segment.Len())
	shape := l.problem.shape
	for i, t := range w.scoredTokens {
		if i%lattice.TileLength == 0 {
			w.scoreTile(w.scoredTokens[i:])
		}
		scores, gold := w.nodes[i%lattice.TileLength*shape.Stride:][:shape.Labels], data.Gold[segment.From+t]
		addSkippedTokens(t)
		scores[gold] -= l.getMargin()
		w.lattice.AddToken(scores, gold, isFirst(t))
		if len(w.lattice.Tokens[t].Candidates) == 1 {
			l.skipCounts[segment.From+t] = skippedPassCount
		}
	}
	addSkippedTokens(segment.Len())
}

// scoreTile sets w.nodes to the scores of the first lattice.TileLength tokens.
func (w *sparseWorker) scoreTile(tokens []int) {
	l, stride := w.learner, w.learner.problem.shape.Stride
	nodes := w.nodes[:min(len(tokens), lattice.TileLength)*stride]
	w.scorer.Score(nodes, stride, l.firstNodeColumn == 0, func(i int, columns []float32) {
		for _, f := range w.getFeatures(tokens[min(i+1, len(tokens)-1)]) {
			l.nodeRows.prefetch(f.header)
		}
		for _, f := range w.getFeatures(tokens[i]) {
			l.nodeRows.addTo(columns[l.firstNodeColumn:], f.header, f.value)
		}
	})
}

// selectFeatures lists each token's features. It drops each with probability dropoutRate, and scales up the others.
func (w *sparseWorker) selectFeatures(segment dataset.Block, seed uint64) {
	p := w.learner.problem
	slots := p.data.Nodes.GetSlots(segment.From)
	var random rand.PCG
	random.Seed(seed, uint64(segment.From))
	dropoutRate := w.learner.settings.dropoutRate
	dropBelow, scale := uint64(math.Ldexp(dropoutRate, 64)), float32(1/(1-dropoutRate))
	w.scoredTokens = w.scoredTokens[:0]
	w.features, w.featureStarts = w.features[:0], append(w.featureStarts[:0], 0)
	for t := range segment.Len() {
		isScored := w.learner.skipCounts[segment.From+t] == 0
		if isScored {
			w.scoredTokens = append(w.scoredTokens, t)
		}
		for slot, end := slots.GetRange(t); isScored && slot < end; slot++ {
			if random.Uint64() >= dropBelow {
				w.features = append(w.features, activeFeature{row: slots.IDs[slot], value: scale * slots.GetValue(slot)})
			}
		}
		w.featureStarts = append(w.featureStarts, len(w.features))
	}
	// A loop of nothing but loads keeps the most cache misses in flight.
	features, headers := w.features, w.learner.nodeRows.headers
	for i := range features {
		features[i].header = headers[features[i].row]
	}
}

func (w *sparseWorker) getFeatures(t int) []activeFeature {
	return w.features[w.featureStarts[t]:w.featureStarts[t+1]]
}

// flushGradient moves the accumulated gradient to g, and returns an update that covers it, without a row.
func (w *sparseWorker) flushGradient(g *segmentGradient) rowUpdate {
	from := len(g.entries)
	g.entries = w.accumulator.flush(g.entries, minGradient)
	return rowUpdate{from: uint32(from), to: uint32(len(g.entries)), value: w.tokenWeight}
}

func (w *sparseWorker) addNodeGradient(g *segmentGradient, t int) {
	l := w.learner
	for j, c := range w.lattice.Tokens[t].Candidates {
		residual := float32(localLossShare*c.Local + (1-localLossShare)*c.Marginal)
		if j == 0 {
			residual--
			if residual > -minGradient {
				return
			}
		}
		if l.firstNodeColumn == 0 {
			w.accumulator.add(uint32(c.Label), residual)
		}
		w.accumulator.addToEach(l.nodeParts.LabelCount()-l.firstNodeColumn, l.nodeParts.ListParts()[c.Label], residual)
	}
	u := w.flushGradient(g)
	for _, f := range w.getFeatures(t) {
		if f.header.rateFactor > 0 {
			u.row, u.value = f.row, f.value*w.tokenWeight
			g.addUpdate(nodeTable, u)
		}
	}
}

// addEdgeGradient adds the gradient of the transitions into a token. It turns the token's Pairs into residuals.
func (w *sparseWorker) addEdgeGradient(g *segmentGradient, previous []lattice.Candidate, token *lattice.PrunedToken) {
	parts, minResidual := w.learner.parts, float64(minGradient)/4
	token.Pairs[0]--
	forEachResidual := func(i int, visit func(label int32, residual float32)) {
		for j, residual := range token.Pairs[i*len(token.Candidates):][:len(token.Candidates)] {
			if math.Abs(residual) >= minResidual {
				visit(token.Candidates[j].Label, float32(residual))
			}
		}
	}
	flushToRow := func(column int) {
		if u := w.flushGradient(g); u.to > u.from {
			u.row = uint32(column)
			g.addUpdate(edgeTable, u)
		}
	}
	isActive := func(i int) bool { return i == 0 || previous[i].Marginal >= minResidual }
	w.previousParts = w.previousParts[:0]
	for i, c := range previous {
		if isActive(i) {
			forEachResidual(i, func(label int32, residual float32) { w.accumulator.add(uint32(label), residual) })
			flushToRow(int(c.Label))
			w.previousParts = append(w.previousParts, parts.ListParts()[c.Label]...)
		}
	}
	slices.Sort(w.previousParts)
	for _, part := range slices.Compact(w.previousParts) {
		for i, c := range previous {
			if isActive(i) && slices.Contains(parts.ListParts()[c.Label], part) {
				forEachResidual(i, func(label int32, residual float32) {
					w.accumulator.addToEach(parts.LabelCount(), parts.ListParts()[label], residual)
				})
			}
		}
		flushToRow(parts.LabelCount() + int(part))
	}
}

// A sparseAccumulator sums a few values by column.
type sparseAccumulator struct {
	sums   []float32 // [column]
	isUsed []uint64  // a bit for each column
}

func newSparseAccumulator(columnCount int) sparseAccumulator {
	return sparseAccumulator{make([]float32, columnCount), make([]uint64, columnCount/64+1)}
}

func (a *sparseAccumulator) add(column uint32, value float32) {
	a.sums[column] += value
	a.isUsed[column/64] |= 1 << (column % 64)
}

// addToEach adds value to the column first+i for each listed i.
func (a *sparseAccumulator) addToEach(first int, indexes []uint32, value float32) {
	for _, i := range indexes {
		a.add(uint32(first)+i, value)
	}
}

// flush appends the sums whose magnitude is at least threshold to dst, in ascending order of column, and clears all sums.
func (a *sparseAccumulator) flush(dst []model.Entry, threshold float32) []model.Entry {
	for i, word := range a.isUsed {
		for ; word != 0; word &= word - 1 {
			column := 64*i + bits.TrailingZeros64(word)
			if sum := a.sums[column]; sum >= threshold || sum <= -threshold {
				dst = append(dst, model.Entry{Column: uint32(column), Weight: sum})
			}
			a.sums[column] = 0
		}
	}
	clear(a.isUsed)
	return dst
}
