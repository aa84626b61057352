package cmd_test

import "testing"

// TestBuiltinRecognizesEntities scores the development sets, since a change that is chosen by this test must not see the test sets.
func TestBuiltinRecognizesEntities(t *testing.T) {
	resources := []string{"--word-map", "clusters=" + getCorpusPath(t, "conll2003", "clusters.txt")}
	for _, name := range []string{"loc", "misc", "org", "per"} {
		resources = append(resources, "--lexicon", name+"="+getCorpusPath(t, "conll2003", name+".txt"))
	}
	tuneBias := func(corpus string) []string {
		return []string{"--tune-bias", "--dev", getCorpusPath(t, corpus, "dev.txt")}
	}
	for _, c := range []struct {
		template, corpus, train, dev string
		flags                        []string
		minF1                        float64
	}{
		{"builtin:ner-document", "conll2003", "eng.train", "eng.testa", resources, 93.6},
		{"builtin:ner", "conll2002", "esp.train", "esp.testa", nil, 78},
		{"builtin:ner", "wnut17", "train.txt", "dev.txt", tuneBias("wnut17"), 37},
		{"builtin:ner-char", "weibo", "train.txt", "dev.txt", tuneBias("weibo"), 59},
	} {
		t.Run(c.corpus, func(t *testing.T) {
			model := trainBuiltin(t, append(c.flags, c.template, getCorpusPath(t, c.corpus, c.train))...)
			assertMinScore(t, runCommand(t, "crftest", "-m", model, "--eval", getCorpusPath(t, c.corpus, c.dev)), "F1", c.minF1)
		})
	}
}
