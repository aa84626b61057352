package lattice

// Tables are the values of one sentence's lattice in the log domain, for inspection. They have no padding.
type Tables struct {
	LogZ float64

	// These are [token][label]. Forward, Backward and Best include the node's own score.
	Nodes    []float64
	Forward  []float64 // the log of the sum over the path prefixes that end at the node
	Backward []float64 // the log of the sum over the path suffixes that start at the node
	Best     []float64 // the score of the best prefix that ends at the node

	MatrixCount   int
	Transitions   []float64 // [matrix][previous label][label]
	MatrixIndexes []uint32  // [token] the matrix of the transitions into it
}

// ComputeTables returns the tables of the sentence in the tokens [from, to), with every score multiplied by factor.
func ComputeTables(scores *Scores, from, to int, factor float64) *Tables {
	tables := new(Tables)
	if from == to {
		return tables
	}
	s := scores.sliceTokens(from, to)
	var l logForwardBackward
	l.run(s, factor)
	toLog := func(x logSum) float64 { return l.logRatio(x, logSum{}) }
	tables.LogZ = toLog(l.logSumExp(l.forward[len(l.forward)-s.Labels:]))
	for _, sum := range l.forward {
		tables.Forward = append(tables.Forward, toLog(sum))
		tables.Best = append(tables.Best, factor*sum.maxScore)
	}
	tables.Nodes, tables.Backward = make([]float64, len(l.forward)), make([]float64, len(l.forward))
	clear(l.backward)
	for t := len(s.Class) - 1; t >= 0; t-- {
		for label, score := range s.nodeRow(t) {
			tables.Nodes[t*s.Labels+label] = factor * float64(score)
			tables.Backward[t*s.Labels+label] = toLog(l.backward[label].addScore(score))
		}
		l.stepBackward(&s, t)
	}
	tables.setTransitions(&s, factor)
	return tables
}

// setTransitions copies each matrix that the sentence uses, once.
func (tables *Tables) setTransitions(s *Scores, factor float64) {
	indexes := map[uint32]uint32{}
	for t, class := range s.Class {
		if _, isCopied := indexes[class]; !isCopied {
			indexes[class] = uint32(len(indexes))
			for previous := range s.Labels {
				for _, score := range s.edgeRow(t, previous) {
					tables.Transitions = append(tables.Transitions, factor*float64(score))
				}
			}
		}
		tables.MatrixIndexes = append(tables.MatrixIndexes, indexes[class])
	}
	tables.MatrixCount = len(indexes)
}
