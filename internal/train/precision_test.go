package train

import (
	"math/rand/v2"
	"testing"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/model"
)

// With three words, the same rounding errors of float32 scores recur at every token.
func TestPreciseLossHasNoFloat32RoundingError(t *testing.T) {
	random, options := rand.New(rand.NewPCG(1, 2)), newDefaultOptions(model.CRFL2)
	data := corpusShape{tokenCount: 1500, sentenceLength: 500, runLength: 100, labelCount: 4, wordCount: 3, skew: 1, evidence: 0.3}.generate(random)
	options.Cost = MaxCost
	p := newProblem(must(read("U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[1,0]\nB\n", data, options)), options)
	weights := alloc.MakeFloats(p.layout.TableSize())
	for row, copies := range p.layout.Copies {
		for label := 0; label < p.shape.Labels && copies == 1; label++ {
			weights[row*p.shape.Stride+label] = float32(3 * random.NormFloat64())
		}
	}
	o := newObjective(p)
	o.raisePrecision()
	expected := newReference((&monitor{problem: p}).buildModel(solution{weights: weights}), data).computeObjective()
	assertRelativeClose(t, "the objective", o.evaluate(weights, nil, nil), expected, 1e-11)
}
