package tag_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/crfkit/internal/model"
	"example.com/crfkit/internal/modelio"
	"example.com/crfkit/internal/output"
	"example.com/crfkit/internal/tag"
	"example.com/crfkit/internal/tag/tagtest"
)

func TestOutputMatchesRecordedCRFPP(t *testing.T) {
	root := os.Getenv("CRFKIT_CORPORA")
	if root == "" {
		t.Skip("CRFKIT_CORPORA is not set")
	}
	styles := map[string]output.Style{"plain": {}, "v2": {Verbose: 2}, "n5": {Verbose: 1, Paths: 5}}
	for _, name := range []string{"seg", "basenp", "JapaneseNE", "edges", "recipes"} {
		dir := filepath.Join(root, "models", name)
		files := []string{"model", "model.txt"}
		if name == "recipes" {
			files = files[:1]
		}
		for _, file := range files {
			m := tagtest.Must(modelio.Open(filepath.Join(dir, file)))
			defer m.Close()
			var native bytes.Buffer
			if err := modelio.Write(&native, m, model.Native, 0); err != nil {
				t.Fatal(err)
			}
			lazyEngine, loadedEngine := tag.NewEngine(m, 0), tag.NewEngine(tagtest.Must(modelio.Load("native", &native)), 0)
			if err := loadedEngine.LoadWeights(); err != nil {
				t.Fatal(err)
			}
			for _, e := range []*tag.Engine{lazyEngine, loadedEngine} {
				for recorded, style := range styles {
					if name == "recipes" && recorded != "plain" {
						continue
					}
					var actual strings.Builder
					input := bytes.NewReader(tagtest.Must(os.ReadFile(filepath.Join(dir, "input"))))
					if err := newStream(e, input, 256, style, &actual).Run(); err != nil {
						t.Fatal(err)
					}
					if block := findFirstDifference(actual.String(), string(tagtest.Must(os.ReadFile(filepath.Join(dir, recorded))))); block != "" {
						t.Errorf("%s/%s as %s, %s: unexpected\n%s", name, file, e.Model.Format, recorded, block)
					}
				}
			}
		}
	}
}

// findFirstDifference returns the first block of rows that differs, or "". Of the n-best blocks,
// two paths of equal probability may be swapped.
// The fifth may be swapped with one that is not listed.
func findFirstDifference(actual, expected string) string {
	actualBlocks, expectedBlocks := strings.Split(actual, "\n\n"), strings.Split(expected, "\n\n")
	if len(actualBlocks) != len(expectedBlocks) {
		return "number of blocks"
	}
	for i, block := range actualBlocks {
		if areEquivalent(block, expectedBlocks[i]) {
			continue
		}
		heading, rows, _ := strings.Cut(block, "\n")
		expectedHeading, _, _ := strings.Cut(expectedBlocks[i], "\n")
		swapped := strings.HasPrefix(heading, "# 4 ") || slices.ContainsFunc(expectedBlocks[max(i-4, 0):min(i+5, len(expectedBlocks))], func(other string) bool {
			_, otherRows, _ := strings.Cut(other, "\n")
			return areEquivalent(rows, otherRows)
		})
		if strings.Count(heading, " ") != 2 || !areEquivalent(heading, expectedHeading) || !swapped {
			return block
		}
	}
	return ""
}

var probabilityPattern = regexp.MustCompile(`[01]\.\d{6}`)

// areEquivalent reports whether two texts are equal, with probabilities within 2e-6.
func areEquivalent(a, b string) bool {
	return a == b || probabilityPattern.ReplaceAllString(a, "") == probabilityPattern.ReplaceAllString(b, "") &&
		slices.EqualFunc(probabilityPattern.FindAllString(a, -1), probabilityPattern.FindAllString(b, -1), func(x, y string) bool {
			return math.Abs(tagtest.Must(strconv.ParseFloat(x, 64))-tagtest.Must(strconv.ParseFloat(y, 64))) < 2.5e-6
		})
}
