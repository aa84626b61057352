package cmd_test

import "testing"

// TestBuiltinTagsMorphology scores a development set, since a change that is chosen by this test must not see the test sets.
func TestBuiltinTagsMorphology(t *testing.T) {
	model := trainBuiltin(t, "--from", "conllu", "--label-column", "upos+feats", "builtin:morph", getCorpusPath(t, "ud", "hu.train.conllu.gz"))
	report := runCommand(t, "crftest", "-m", model, "--from", "conllu", "--eval", getCorpusPath(t, "ud", "hu.dev.conllu.gz"))
	assertMinScore(t, report, "Token accuracy", 90.3)
}
