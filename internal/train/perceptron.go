package train

import (
	"cmp"
	"math/rand/v2"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/vec"
)

// PerceptronOptions are the further parameters of AP, PA and AROW. The zero value has CRFsuite's defaults.
type PerceptronOptions struct {
	Epsilon float64 // stop once the loss of a pass, divided by the number of sentences, is at most this

	Slack      Slack // PA: how Options.Cost bounds a step
	UnitMargin bool  // PA: require a margin of 1, not the square root of the number of wrong tokens
	NoAverage  bool  // PA: save the last weights, not their mean

	Variance float64 // AROW: the initial variance of each weight; default 1
	Gamma    float64 // AROW: a larger value shortens the steps; default 1
}

// Slack is a variant of passive-aggressive training.
type Slack uint8

// The variants, which Crammer and others (2006) call PA-I, PA and PA-II.
const (
	LinearSlack Slack = iota
	NoSlack
	QuadraticSlack
)

// A mistake describes a sentence whose best path is wrong.
type mistake struct {
	weight, length, wrongTokenCount float32
	squaredNorm, scoreGap           float32 // as marginLearner.computeDifference returns them
}

// An updateRule returns the loss of a mistake, and the multiple of the learner's difference to add to the weights.
// It may rescale the difference.
type updateRule func(m mistake) (loss, length float32)

// A perceptronTrainer visits the sentences in a random order, and updates the weights after each mistake.
// Its rules are those of CRFsuite.
type perceptronTrainer struct {
	newRule func(*marginLearner) (rule updateRule, isAveraged bool)
}

// perceptronPassCount is the default limit on passes. On noisy data the mistakes never end.
const perceptronPassCount = 100

func (t perceptronTrainer) train(p *problem, weights []float32, progress *monitor) solution {
	learner, sentences := newMarginLearner(p, weights), p.data.ListSentences()
	rule, isAveraged := t.newRule(learner)
	// After n visits, the mean of the weights is weights - timedSteps/n, where timedSteps sums each step times the visits before it.
	result, timedSteps, visitCount := weights, []float32(nil), 0
	if isAveraged {
		result, timedSteps = alloc.MakeFloats(len(weights)), alloc.MakeFloats(len(weights))
	}
	random := rand.New(rand.NewPCG(p.options.Seed, 0))
	for mayContinue := true; mayContinue; {
		var total passStats
		for _, i := range random.Perm(len(sentences)) {
			stats, weight := learner.decodeSentence(sentences[i]), p.data.GetWeight(sentences[i])
			if stats.wrongTokenCount > 0 && weight > 0 {
				m := mistake{weight: weight, length: float32(sentences[i].Len()), wrongTokenCount: float32(stats.wrongTokenCount)}
				m.squaredNorm, m.scoreGap = learner.computeDifference()
				loss, length := rule(m)
				stats.loss = float64(weight * loss)
				learner.addDifference(weights, length)
				if isAveraged {
					learner.addDifference(timedSteps, length*float32(visitCount))
				}
			}
			total.add(stats)
			visitCount++
		}
		if isAveraged {
			vec.AddScaled(result, weights, -1/float32(visitCount), timedSteps)
		}
		hasConverged := total.loss <= p.options.Perceptron.Epsilon*float64(len(sentences))
		if hasConverged {
			progress.stopReason = stopLowLoss
		}
		mayContinue = progress.reportPass(Pass{Objective: total.loss, Active: p.layout.WeightCount()}, total, result, 1) && !hasConverged
	}
	return p.quantizeTo16Bits(result)
}

func (perceptronTrainer) estimateBytes(p *problem, _ int64) int64 { return estimateOnlineBytes(p, 3) }

// newPerceptronRule returns the averaged perceptron's (Collins 2002).
func newPerceptronRule(*marginLearner) (updateRule, bool) {
	return func(m mistake) (loss, length float32) { return m.wrongTokenCount / m.length, m.weight }, true
}

// newPassiveAggressiveRule returns the shortest step that gives the gold path its margin, within the slack (Crammer and others 2006).
func newPassiveAggressiveRule(learner *marginLearner) (updateRule, bool) {
	options, cost := learner.problem.options.Perceptron, float32(learner.problem.options.Cost)
	return func(m mistake) (loss, length float32) {
		loss = m.scoreGap + vec.Sqrt(m.wrongTokenCount)
		if options.UnitMargin {
			loss = m.scoreGap + 1
		}
		switch {
		case m.squaredNorm == 0:
		case options.Slack == NoSlack:
			length = loss / m.squaredNorm
		case options.Slack == LinearSlack:
			length = min(loss/m.squaredNorm, cost)
		default:
			length = loss / (m.squaredNorm + 1/(2*cost))
		}
		return loss, m.weight * length
	}, !options.NoAverage
}

// newAROWRule returns a step in which each weight moves in proportion to its variance, which
// then shrinks (Mejer and Crammer 2010).
func newAROWRule(learner *marginLearner) (updateRule, bool) {
	options := learner.problem.options.Perceptron
	gamma, initialPrecision := float32(cmp.Or(options.Gamma, 1)), float32(1/cmp.Or(options.Variance, 1))
	precisionGains := alloc.MakeFloats(len(learner.weights)) // 1/variance, less its initial value
	return func(m mistake) (loss, length float32) {
		denominator := gamma
		for i := range learner.difference {
			d := &learner.difference[i]
			count, variance := m.weight*d.count, 1/(initialPrecision+precisionGains[d.offset])
			denominator += d.copies * variance * count * count
			precisionGains[d.offset] += count * count / gamma
			d.count = variance * count
		}
		loss = m.scoreGap + m.wrongTokenCount
		return loss, loss / denominator
	}, false
}
