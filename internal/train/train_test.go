package train

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/crfkit/internal/alloc"
	"example.com/crfkit/internal/dataset"
	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/template"
	"example.com/crfkit/internal/vec"
)

const templatesWithValues = allKindsOfTemplates + "U4:%v[0,2]\nU5:%x[0,1]%v[-1,2]\n"

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, labels := range []int{2, 5, 19, 70} {
		data, o := drawSentences(1, 40, 8, labels), newDefaultOptions(model.CRFL2)
		o.MinFreq = 1 + labels%2
		p := newProblem(must(read(templatesWithValues, data, o)), o)
		r := rand.New(rand.NewPCG(2, 3))
		// Draw only what a feature owns: no blanks and no padding.
		draw := func() []float32 {
			x := alloc.MakeFloats(p.layout.TableSize())
			for _, list := range []*dataset.Features{&p.layout.Unigrams, &p.layout.Bigrams} {
				for _, first := range list.Rows {
					for row := range map[bool]int{true: 1, false: len(p.layout.Labels)}[list == &p.layout.Unigrams] {
						for label := range p.layout.Labels {
							x[(int(first)+row)*p.shape.Stride+label] = float32(r.NormFloat64() / 4)
						}
					}
				}
			}
			return x
		}
		exact := func(x []float32) float64 {
			return newReference((&monitor{problem: p}).buildModel(solution{weights: x}), data).computeObjective()
		}
		x, gradient := draw(), alloc.MakeFloats(p.layout.TableSize())
		assertRelativeClose(t, "the objective", newObjective(p).evaluate(x, gradient, alloc.MakeFloats(len(x))), exact(x), 1e-6)
		for range 2 {
			const h = 1.0 / 512
			direction, forward, backward := draw(), alloc.MakeFloats(len(x)), alloc.MakeFloats(len(x))
			vec.AddScaled(forward, x, h, direction)
			vec.AddScaled(backward, x, -h, direction)
			assertRelativeClose(t, fmt.Sprint("the slope with ", labels, " labels"),
				float64(vec.Dot(gradient, direction)), (exact(forward)-exact(backward))/(2*h), 1e-3)
		}
	}
}

// No single weight, moved either way, may lower the objective of the saved model.
func TestTrainingReachesOptimum(t *testing.T) {
	data := drawSentences(2, 30, 6, 3)
	for _, o := range []Options{
		newDefaultOptions(model.CRFL2), newDefaultOptions(model.CRFL1), newDefaultOptions(model.MaxEnt), newDefaultOptions(model.MEMM),
		{Cost: 1, L1: 0.3},
	} {
		o.Eta = 1e-7
		m := fit(templatesWithValues, data, o)
		r := newReference(m, data)
		best := r.computeObjective()
		assertRelativeClose(t, fmt.Sprint(o.Algorithm, "'s objective"), m.Info.Objective, best, 2e-6)
		for i, key := range slices.Sorted(maps.Keys(r.weights)) {
			w := &r.weights[key][i%3]
			for _, by := range []float64{0.03, -0.03} {
				if *w += by; i%4 == 0 && r.computeObjective() < best {
					t.Errorf("%v: moving a weight of %s by %v lowers the objective", o.Algorithm, key, by)
				}
				*w -= by
			}
		}
	}
}

func TestDefaultStopIsNearOptimum(t *testing.T) {
	for name, data := range map[string][]string{
		"short sentences": drawSentences(3, 1500, 3, 4),
		"long sentences":  drawSentences(3, 3, 3000, 4),
		"many labels":     drawSentences(3, 60, 12, 300),
	} {
		const templates = "U0:%x[0,0]\nU1:%x[-1,0]\nU2:%x[0,1]\nB\n"
		o := newDefaultOptions(model.CRFL2)
		byDefault := fit(templates, data, o).Info.Objective
		o.Eta = 1e-8
		best := fit(templates, data, o).Info.Objective
		assertRelativeClose(t, name+": L-BFGS", byDefault, best, 1e-3)
		assertRelativeClose(t, name+": SGD", fit(templates, data, newDefaultOptions(model.SGD)).Info.Objective, best, 0.1)
	}
}

func TestModelIndependentOfThreadCountAndBatchSize(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8)) // the worker count is capped at it
	data := drawSentences(4, 1500, 20, 4)
	for a := model.CRFL2; a <= model.AROW; a++ {
		o := newDefaultOptions(a)
		o.MinFreq, o.MaxPasses, o.Threads = 2, 12, 1
		one := serializeModel(fit(allKindsOfTemplates, data, o))
		o.Threads = 8
		indexed := must(Read(t.Context(), newBatchReader(data, 7777), must(template.Parse("t", []byte(allKindsOfTemplates))), o))
		if !slices.Equal(one, serializeModel(must(Fit(t.Context(), indexed, o)))) {
			t.Errorf("%v gives different models", a)
		}
	}
}

func TestDuplicateFeaturesShareOneRow(t *testing.T) {
	// U0:a, U1:a and U2:p occur at the same tokens. U2:q occurs at the tokens of both b and c.
	indexed := must(read("U0:%x[0,0]\nU1:%x[0,0]\nU2:%x[0,1]", []string{"a p X\nb q Y\n", "c q X\na p Y\n"}, newDefaultOptions(model.CRFL2)))
	copies := slices.DeleteFunc(slices.Sorted(slices.Values(indexed.Layout.Copies)), func(count float32) bool { return count == 0 })
	if expected := []float32{1, 2, 2, 3}; !slices.Equal(copies, expected) {
		t.Errorf("the rows stand for %v features, expected %v", copies, expected)
	}
}

func TestFeatureIdentityIsExpandedString(t *testing.T) {
	data := []string{"a/b X\nc Y\n", "a X\nb/c Y\n"}
	for templates, expected := range map[string][]string{
		"U:%x[0,0]/%x[1,0]":      {"U:a/b/c"},
		"U:%x[-1,0]\nU:%x[0,0]":  {"U:_B-1", "U:a", "U:a/b"},
		"U:%x[0,0]\nU:%x[0,0]":   {"U:a", "U:a/b", "U:b/c", "U:c"},
		"B:%x[-2,0]\nB:%x[-1,0]": {"B:_B-1"},
	} {
		o := newDefaultOptions(model.CRFL2)
		o.MinFreq = 2
		if got := slices.Sorted(maps.Keys(listWeights(fit(templates, data, o)))); !slices.Equal(got, expected) {
			t.Errorf("%q keeps %q, expected %q", templates, got, expected)
		}
	}
}

func TestMIRAStepsToTheMargin(t *testing.T) {
	// Ties go to X, so only the second sentence is wrong. Its two features, for two
	// labels, make a squared norm of 4, and so a step of 1/4 unless C is smaller.
	for cost, step := range map[float64]float64{1: 0.25, 0.125: 0.125} {
		o := newDefaultOptions(model.MIRA)
		o.Cost = cost
		got := listWeights(fit("U0:%x[0,0]\nU1:%x[0,0]", []string{"a X\n", "b Y\n"}, o))
		if !slices.Equal(got["U1:b"], []float64{-step, step}) || !slices.Equal(got["U0:a"], []float64{0, 0}) {
			t.Errorf("C = %v gives %v", cost, got)
		}
	}
}

// The probabilities of all one-word sentences, the unknown word among them, add up to 1.
func TestGenerativeModelsAreDistributions(t *testing.T) {
	for _, a := range []model.Algorithm{model.HMM, model.NB} {
		m := fit("U:%x[0,0]\nB", drawSentences(5, 50, 6, 3), newDefaultOptions(a))
		words, weights := []string{"unknown L0\n"}, listWeights(m)
		for key := range weights {
			if word, ok := strings.CutPrefix(key, "U:"); ok {
				words = append(words, word+" L0\n")
			}
		}
		r, total := newReference(m, words), 0.0
		for i := range words {
			total += math.Exp(logSumExp(r.computeScores(i, true)[0]))
		}
		assertRelativeClose(t, a.String()+"'s total", total, 1, 5e-3)
		if (len(weights[transitionTemplate]) == 9) != (a == model.HMM) {
			t.Errorf("%v has the transitions %v", a, weights[transitionTemplate])
		}
		for row := range slices.Chunk(weights[transitionTemplate], 3) {
			assertRelativeClose(t, "a row of transitions", math.Exp(logSumExp(row)), 1, 5e-3)
		}
	}
}

func TestExtremeCostsGiveFiniteWeights(t *testing.T) {
	separable := slices.Repeat([]string{"a c 1e6 X\nb c -1e6 Y\n"}, 5)
	for _, data := range [][]string{separable, drawSentences(6, 60, 8, 4)} {
		for _, cost := range []float64{1e-30, 1e-9, 1e9, 1e30} {
			for _, a := range []model.Algorithm{model.CRFL2, model.CRFL1, model.SGD, model.MIRA, model.MEMM} {
				o := newDefaultOptions(a)
				o.Cost = cost
				o.Progress = func(p Pass) {
					if !(p.Objective >= 0 && p.Objective < math.Inf(1)) || p.Number > 20000 {
						t.Fatalf("%v, C = %g: pass %d has the objective %v", a, cost, p.Number, p.Objective)
					}
				}
				for key, row := range listWeights(fit(templatesWithValues, data, o)) {
					if math.IsNaN(logSumExp(row)) {
						t.Fatalf("%v, C = %g: %s has %v", a, cost, key, row)
					}
				}
			}
		}
	}
}

func TestExcludeSentencesMatchesSmallerCorpus(t *testing.T) {
	kept := drawSentences(7, 40, 8, 4)
	all := append(append([]string{"w1 c1 0 Rare\nw2 c2 0 L1\n"}, kept...), drawSentences(8, 20, 8, 4)...)
	for _, a := range []model.Algorithm{model.CRFL2, model.MEMM, model.HMM} {
		o := newDefaultOptions(a)
		o.MinFreq, o.Eta = 2, 1e-7
		indexed := must(must(read(allKindsOfTemplates, all, o)).ExcludeSentences(func(i int) bool { return i == 0 || i > 40 }, 2))
		got, expected := listWeights(must(Fit(t.Context(), indexed, o))), listWeights(fit(allKindsOfTemplates, kept, o))
		if !maps.EqualFunc(got, expected, func(a, b []float64) bool {
			return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) < 0.03 })
		}) {
			t.Errorf("%v: the fold's model has %d features, and differs from its own corpus's, which has %d", a, len(got), len(expected))
		}
	}
}

func TestInitReachesTheSameOptimumSooner(t *testing.T) {
	data, o := drawSentences(9, 400, 12, 4), newDefaultOptions(model.CRFL2)
	fresh := fit(allKindsOfTemplates, data, o)
	o.Init = fresh
	again := fit(allKindsOfTemplates, data, o)
	if assertRelativeClose(t, "the objective", again.Info.Objective, fresh.Info.Objective, 1e-3); again.Info.Passes > fresh.Info.Passes/2 {
		t.Errorf("%d passes from the optimum, and %d from nothing", again.Info.Passes, fresh.Info.Passes)
	}
	o.Init = fit("U0:%x[0,0]\nU9:%x[1,1]\nB", append(drawSentences(10, 50, 12, 3), "w1 c1 0 Other\n"), newDefaultOptions(model.CRFL2))
	assertRelativeClose(t, "the objective from other labels and features", fit(allKindsOfTemplates, data, o).Info.Objective, fresh.Info.Objective, 1e-4)
}

func TestOptionalInitIsIgnoredOnlyForADualStart(t *testing.T) {
	data := drawSentences(7, 600, 10, 8)
	for algorithm, isIgnored := range map[model.Algorithm]bool{model.CRFL2: true, model.CRFL1: false} {
		o := newDefaultOptions(algorithm)
		o.Init = fit(allKindsOfTemplates, data, o)
		o.IsInitOptional = true
		if got := slices.Equal(serializeModel(fit(allKindsOfTemplates, data, o)), serializeModel(o.Init)); got != isIgnored {
			t.Errorf("%v: the model equals that of a fresh run: got %v, expected %v", algorithm, got, isIgnored)
		}
	}
}

func TestCancellationReturnsCurrentWeights(t *testing.T) {
	data := drawSentences(11, 200, 8, 4)
	for _, a := range []model.Algorithm{model.CRFL2, model.CRFL1, model.SGD, model.MIRA} {
		ctx, cancel := context.WithCancel(t.Context())
		var snapshot *model.Model
		o := newDefaultOptions(a)
		o.Progress = func(p Pass) {
			if p.Number == 2 {
				snapshot = p.Model(nil)
				cancel()
			}
		}
		m, err := Fit(ctx, must(read(allKindsOfTemplates, data, o)), o)
		if cancel(); !errors.Is(err, context.Canceled) || m.Info.Passes != 3 {
			t.Fatalf("%v: %v after %d passes", a, err, m.Info.Passes)
		}
		assertRelativeClose(t, a.String()+"'s objective", newReference(m, data).computeObjective(), newReference(snapshot, data).computeObjective(), 1e-3)
	}
}

func TestMemoryErrorListsAlternatives(t *testing.T) {
	data, o := drawSentences(12, 300, 20, 200), newDefaultOptions(model.CRFL2)
	o.Memory, o.Threads = 52<<20, 1
	_, err := read(allKindsOfTemplates, data, o)
	if _, ok := errors.AsType[*dataset.MemoryError](err); !ok {
		t.Fatal(err)
	}
	for _, expected := range []string{"may use 52 MiB", "U1:%x[-1,0]/%x[0,0]", "min_freq=2 (", "algorithm=SGD ("} {
		if !strings.Contains(err.Error(), expected) {
			t.Errorf("no %q in: %v", expected, err)
		}
	}
	o.MinFreq = 2
	if _, err := read(allKindsOfTemplates, data, o); err != nil {
		t.Errorf("the advice does not work: %v", err)
	}
}

func TestMemoryCountsTheLatticeOfALongSentence(t *testing.T) {
	short, o := drawSentences(13, 4000, 20, 200), newDefaultOptions(model.CRFL2)
	o.Memory, o.Threads = 100<<20, 1
	if _, err := read("U:%x[0,1]\nB\n", short, o); err != nil {
		t.Errorf("short sentences: %v", err)
	}
	if _, err := read("U:%x[0,1]\nB\n", []string{strings.Join(short, "")}, o); err == nil || !strings.Contains(err.Error(), "split long sentences") {
		t.Errorf("the same tokens as one sentence: %v", err)
	}
}
