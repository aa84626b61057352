package train

// A miraTrainer does 1-best MIRA as CRF++ defines it (Crammer and Singer 2003). When the best path
// of a sentence is wrong, the weights take the shortest step that puts the gold path ahead of it by the
// number of wrong tokens. The step lengths of one sentence may add up to C times its weight at most.
type miraTrainer struct{}

func (miraTrainer) train(p *problem, weights []float32, progress *monitor) solution {
	learner, sentences := newMarginLearner(p, weights), p.data.ListSentences()
	correctCounts := make([]int, len(sentences))    // consecutive visits without an error
	totalLengths := make([]float32, len(sentences)) // of the sentence's steps
	for cleanPassCount := 0; cleanPassCount < 2; {
		var pass Pass
		var total passStats
		for i, sentence := range sentences {
			if correctCounts[i] >= max(p.options.Shrinking, 1) {
				continue
			}
			pass.Active++
			correctCounts[i]++
			if stats := learner.decodeSentence(sentence); stats.wrongTokenCount > 0 {
				correctCounts[i] = 0
				totalLengths[i] += takeMIRAStep(learner, stats.wrongTokenCount, p.data.GetWeight(sentence)*float32(p.options.Cost)-totalLengths[i], &pass)
				total.add(stats)
			}
		}
		cleanPassCount++
		if pass.Violation > 0 {
			cleanPassCount = 0
		} else {
			clear(correctCounts) // the next pass checks the skipped sentences too
		}
		if cleanPassCount == 2 {
			progress.stopReason = stopNoViolation
		}
		pass.Objective = p.computeSquaredNorm(weights)
		if !progress.reportPass(pass, total, weights, 1) {
			break
		}
	}
	return p.quantizeTo16Bits(weights)
}

// takeMIRAStep steps away from the path just decoded, by at most maxLength, and returns the length.
func takeMIRAStep(learner *marginLearner, wrongTokenCount int, maxLength float32, pass *Pass) float32 {
	if maxLength <= 0 {
		pass.AtBound++
		return 0
	}
	squaredNorm, scoreGap := learner.computeDifference()
	violation, length := float32(wrongTokenCount)+scoreGap, maxLength
	if violation > maxLength*squaredNorm {
		pass.AtBound++
	} else {
		pass.Violation = max(pass.Violation, float64(violation))
		length = violation / squaredNorm
	}
	learner.addDifference(learner.weights, length)
	return length
}

func (miraTrainer) estimateBytes(p *problem, _ int64) int64 { return estimateOnlineBytes(p, 1) }
