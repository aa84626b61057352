package cmd_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// trainBuiltin returns the path of a model that crflearn makes from its flags, template and data.
func trainBuiltin(t *testing.T, args ...string) string {
	t.Helper()
	model := filepath.Join(t.TempDir(), "model")
	runCommand(t, "crflearn", append(args, model)...)
	return model
}

// assertMinScore checks that the named line of an --eval report has a value >= minScore.
func assertMinScore(t *testing.T, report, line string, minScore float64) {
	t.Helper()
	score := parseLoggedNumber(t, report, `(?m)^`+line+` `)
	t.Logf("%s %.2f", line, score)
	if score < minScore {
		t.Errorf("%s is %.2f, expected at least %.2f", line, score, minScore)
	}
}

func TestBuiltinSegmentsMSR(t *testing.T) {
	model := trainBuiltin(t, "--from", "segmented", "builtin:cws", getCorpusPath(t, "msr", "msr_training_part.utf8"))
	score := func(gold string, flags ...string) string {
		return runCommand(t, "crftest", append(flags, "-m", model, "--from", "segmented", "--eval", getCorpusPath(t, "msr", gold))...)
	}
	segment := func(text string, flags ...string) string {
		return runCommand(t, "crftest", append(flags, "-m", model, "--from", "text", "--to", "words", getCorpusPath(t, "msr", text))...)
	}
	report := score("msr_test_gold.utf8")
	assertMinScore(t, report, "F1", 95.0)
	if gbk := score("msr_test_gold.txt", "--encoding", "gbk"); gbk != report {
		t.Errorf("the GBK copy scores\n%sexpected\n%s", gbk, report)
	}

	words := segment("msr_test.utf8")
	gbk, err := simplifiedchinese.GBK.NewDecoder().String(segment("msr_test.txt", "--encoding", "gbk"))
	if err != nil || gbk != words {
		t.Errorf("the GBK copy gives other words (%v)", err)
	}
	unspaced := strings.NewReplacer(" ", "", "\r", "")
	if unspaced.Replace(words) != unspaced.Replace(readFile(t, getCorpusPath(t, "msr", "msr_test.utf8"))) {
		t.Error("segmenting changed more than spaces")
	}
}

func TestBuiltinTagsPartsOfSpeech(t *testing.T) {
	model := trainBuiltin(t, "builtin:pos", getCorpusPath(t, "conll2000", "pos.train"))
	assertMinScore(t, runCommand(t, "crftest", "-m", model, "--eval", getCorpusPath(t, "conll2000", "pos.test")), "Token accuracy", 96.6)
}

func TestBuiltinChunksWithoutPOSColumn(t *testing.T) {
	wordsAndChunks := func(name string) string {
		var text strings.Builder
		for _, rows := range splitSentences(readFile(t, getCorpusPath(t, "conll2000", name))) {
			for _, row := range rows {
				text.WriteString(row[0] + " " + row[2] + "\n")
			}
			text.WriteString("\n")
		}
		return writeTemp(t, text.String())
	}
	model := trainBuiltin(t, "builtin:ner", wordsAndChunks("train.txt"))
	assertMinScore(t, runCommand(t, "crftest", "-m", model, "--eval", wordsAndChunks("test.txt")), "F1", 92.2)
}

func TestPeoplesDailyHas44Tags(t *testing.T) {
	template := writeTemp(t, "U:%x[0,0]\n")
	model := trainBuiltin(t, "-a", "NB", "-f", "100", "--format", "text", "--from", "tagged", "--encoding", "gbk", template, getCorpusPath(t, "pku", "199801.txt"))
	if labels := strings.Fields(strings.Split(readFile(t, model), "\n\n")[1]); len(labels) != 44 {
		t.Errorf("%d tags: %s", len(labels), labels)
	}
}
