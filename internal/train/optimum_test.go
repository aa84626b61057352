package train

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
)

var drawCount = flag.Int("draws", 24, "number of corpora that TestDefaultStopReachesOptimum draws")

// A corpusShape is the parameters of a generated corpus.
type corpusShape struct {
	tokenCount, sentenceLength, runLength int
	labelCount, wordCount                 int
	skew                                  float64 // label k is drawn with a probability that falls as k^(1/skew - 1)
	evidence                              float64 // the probability that a word depends on its label
	isOrdered                             bool    // runs follow a fixed cycle of labels
	valueScale, outlierScale              float64
}

func (s corpusShape) generate(r *rand.Rand) (sentences []string) {
	for total := 0; total < s.tokenCount; {
		var sentence strings.Builder
		label, remaining := s.labelCount-1, 0
		for range min(1+s.sentenceLength/2+r.IntN(s.sentenceLength), s.tokenCount/2) {
			if remaining == 0 {
				remaining = 1 + s.runLength/2 + r.IntN(s.runLength)
				label = (label + 1) % s.labelCount
				if !s.isOrdered {
					label = int(math.Pow(r.Float64(), s.skew) * float64(s.labelCount))
				}
			}
			if total < 2 { // a corpus needs two labels
				label = total
			}
			word := int(math.Pow(r.Float64(), 2) * float64(s.wordCount))
			if r.Float64() < s.evidence {
				word += label - word%s.labelCount
			}
			value := s.valueScale * (r.NormFloat64() + s.evidence*float64(label))
			if r.IntN(1000) == 0 {
				value *= s.outlierScale
			}
			fmt.Fprintf(&sentence, "w%d c%d %g L%d\n", word, word%5, float32(value), label)
			remaining--
			total++
		}
		sentences = append(sentences, sentence.String())
	}
	return sentences
}

func choose[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// drawJob returns a shape, templates and options.
func drawJob(r *rand.Rand) (corpusShape, string, Options) {
	shape := corpusShape{
		tokenCount: choose(r, 300, 1500, 5000), sentenceLength: choose(r, 1, 4, 30, 500, 3000), runLength: choose(r, 1, 1, 5, 100, 700),
		labelCount: choose(r, 2, 3, 4, 9), wordCount: choose(r, 3, 20, 300, 3000), skew: choose(r, 1.0, 4), evidence: choose(r, 0.03, 0.3, 0.7, 1),
		isOrdered: r.IntN(3) == 0, valueScale: choose(r, 1e-4, 1, 1, 1e3, 1e7, 1e20), outlierScale: choose(r, 1.0, 1, 1e3, 1e5),
	}
	templates := "U0:%x[0,0]\n" + choose(r, "", "U1:%x[-1,0]\nU2:%x[1,0]\nU3:%x[0,1]\n", "U1:%x[-1,1]/%x[0,0]\nU2:\n") +
		choose(r, "", "", "", "U4:%v[0,2]\n", "U4:%v[0,2]\nU5:%x[0,1]%v[-1,2]\n") + choose(r, "B\n", "B\n", "B\nB1:%x[0,1]\n", "")
	options := newDefaultOptions(choose(r, model.CRFL2, model.CRFL2, model.CRFL2, model.CRFL2, model.CRFL1))
	options.Cost = choose(r, 0.01, 1, 1, 4, 100, 1e4, 1e6)
	if options.Algorithm == model.CRFL2 {
		options.L1 = choose(r, 0, 0, 0, 0.1, 3)
	}
	return shape, templates, options
}

// measureExcess returns the fraction by which a model's objective exceeds the optimum.
func measureExcess(m *model.Model, data []string) (objective, excess float64) {
	r := newReference(m, data)
	problem, weights := newReferenceProblem(r)
	objective = r.computeObjective()
	return objective, objective/problem.minimizeReference(weights, 80) - 1
}

// skipIfShort skips a test of convergence under -short, which the race detector runs with.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("trains to convergence many times")
	}
}

func TestDefaultStopReachesOptimum(t *testing.T) {
	skipIfShort(t)
	for seed := range uint64(*drawCount) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(seed, 1))
			shape, templates, options := drawJob(r)
			data := shape.generate(r)
			if r.IntN(5) == 0 {
				options.Init = fit(templates, shape.generate(r), newDefaultOptions(model.CRFL2))
			}
			m := fit(templates, data, options)
			objective, excess := measureExcess(m, data)
			tolerance := 1e-3
			if options.Algorithm == model.CRFL1 || options.L1 > 0 || strings.Contains(templates, "%v") {
				tolerance = 1e-2
			}
			t.Logf("%+v %q %v -c %g --l1 %g init=%v: objective %.6g, excess %.4f%%, %d passes, %s", shape, templates, options.Algorithm, options.Cost, options.L1, options.Init != nil, objective, 100*excess, m.Info.Passes, m.Info.Stop)
			if !(excess <= tolerance) {
				t.Errorf("the objective is %.3f%% above the optimum", 100*excess)
			}
			assertRelativeClose(t, "the recorded objective", m.Info.Objective, objective, 1e-3)
		})
	}
}

// Documents of ordered sections, with weak evidence at each token, make the transitions ill-conditioned.
func TestLongRunsReachOptimum(t *testing.T) {
	skipIfShort(t)
	sections := corpusShape{tokenCount: 20000, sentenceLength: 2000, runLength: 500, labelCount: 4, wordCount: 20, skew: 1, evidence: 0.1, isOrdered: true}
	for name, data := range map[string][]string{
		"sections": sections.generate(rand.New(rand.NewPCG(1, 2))),
		"two runs": {strings.Repeat("a X\n", 6000) + strings.Repeat("a Y\n", 9000)},
	} {
		if _, excess := measureExcess(fit("U:%x[0,0]\nB\n", data, newDefaultOptions(model.CRFL2)), data); !(excess < 1e-3) {
			t.Errorf("%s: the objective is %.3f%% above the optimum", name, 100*excess)
		}
	}
}

const valueTemplates = "U0:%x[0,0]\nU1:%v[0,2]\nU2:\nB\n"

func generateWithValueScale(scale float64) []string {
	shape := corpusShape{tokenCount: 3000, sentenceLength: 12, runLength: 1, labelCount: 3, wordCount: 30, skew: 1, evidence: 0.7, valueScale: scale, outlierScale: 1}
	return shape.generate(rand.New(rand.NewPCG(3, 4)))
}

func TestTrainersInsensitiveToValueScale(t *testing.T) {
	for _, algorithm := range []model.Algorithm{model.CRFL2, model.CRFL1, model.SGD, model.MIRA, model.MEMM, model.MaxEnt, model.AveragedPerceptron, model.PassiveAggressive, model.AROW} {
		var expected float64
		for _, scale := range []float64{16, 1 << 10, 1 << 24, 1 << 66} {
			data := generateWithValueScale(scale)
			m := fit(valueTemplates, data, newDefaultOptions(algorithm))
			objective := newReference(m, data).computeObjective()
			if expected == 0 {
				expected = objective
			}
			assertRelativeClose(t, fmt.Sprintf("%v's objective with values times %g", algorithm, scale), objective, expected, 0.01)
			if m.Info.Passes > 300 {
				t.Errorf("%v takes %d passes with values times %g", algorithm, m.Info.Passes, scale)
			}
		}
	}
}

func TestSGDApproachesOptimumAtLargeCost(t *testing.T) {
	separable := corpusShape{tokenCount: 3000, sentenceLength: 15, runLength: 1, labelCount: 4, wordCount: 2000, skew: 1, evidence: 0.7}
	noisy := separable
	noisy.wordCount = 5
	for _, shape := range []corpusShape{separable, noisy} {
		const templates = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,0]\nU2:%x[0,0]/%x[1,0]\nB\n"
		data, options := shape.generate(rand.New(rand.NewPCG(5, 6))), newDefaultOptions(model.CRFL2)
		options.Cost = 1000
		optimum := fit(templates, data, options).Info.Objective
		options.Algorithm = model.SGD
		assertRelativeClose(t, fmt.Sprint("the objective with ", shape.wordCount, " words"), fit(templates, data, options).Info.Objective, optimum, 0.05)
	}
}

func TestOnePassImprovesOnTheStart(t *testing.T) {
	skipIfShort(t)
	sections := corpusShape{tokenCount: 8000, sentenceLength: 2000, runLength: 500, labelCount: 4, wordCount: 3000, skew: 1, evidence: 0.1, isOrdered: true}
	for _, data := range [][]string{drawSentences(1, 200, 10, 4), sections.generate(rand.New(rand.NewPCG(1, 2)))} {
		for _, algorithm := range []model.Algorithm{model.CRFL2, model.CRFL1, model.SGD, model.MEMM} {
			options := newDefaultOptions(algorithm)
			converged := fit(allKindsOfTemplates, data, options)
			options.MaxPasses = 1
			m := fit(allKindsOfTemplates, data, options)
			if objective, start := newReference(m, data).computeObjective(), float64(m.Info.Tokens)*math.Log(4); !(objective < 0.999*start) || m.Info.Passes != 1 || m.Info.Stop != stopPassLimit {
				t.Errorf("%v: objective %g from %g, after %d passes: %s", algorithm, objective, start, m.Info.Passes, m.Info.Stop)
			}
			options.Init = converged
			if objective := fit(allKindsOfTemplates, data, options).Info.Objective; objective > converged.Info.Objective*(1+2*maxQuantizationLoss) {
				t.Errorf("%v: objective %g from initial weights with %g", algorithm, objective, converged.Info.Objective)
			}
		}
	}
}

// The pass limit decides whether few weights get a dual start, so the first passes of the two runs differ.
func TestShortRunGetsFurtherThanTheStartOfALongOne(t *testing.T) {
	const passCount = 3
	const templates = "U0:%x[0,0]\nU1:%x[-1,0]\nB\n"
	shape := corpusShape{tokenCount: 2500, sentenceLength: 16, runLength: 2, labelCount: 6, wordCount: 1000, skew: 1, evidence: 0.8}
	data, options := shape.generate(rand.New(rand.NewPCG(1, 2))), newDefaultOptions(model.CRFL2)
	var objectives []float64
	options.Progress = func(pass Pass) { objectives = append(objectives, pass.Objective) }
	fit(templates, data, options)
	longRunObjective := objectives[passCount-1]
	options.MaxPasses = passCount
	if objective := newReference(fit(templates, data, options), data).computeObjective(); objective > 0.99*longRunObjective {
		t.Errorf("objective %g after %d passes, expected at least 1%% less than %g", objective, passCount, longRunObjective)
	}
}

func TestCostOutOfRangeIsRefused(t *testing.T) {
	for _, cost := range []float64{1e-38, 1e39} {
		options := newDefaultOptions(model.CRFL2)
		options.Cost = cost
		if _, err := Fit(t.Context(), must(read(allKindsOfTemplates, drawSentences(1, 5, 5, 3), options)), options); err == nil || !strings.Contains(err.Error(), "cost") {
			t.Errorf("cost %g: error %v", cost, err)
		}
	}
}
