package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// runTestCommand runs a small command that returns result. It returns the parsed values, the output and the exit status.
func runTestCommand(result error, args ...string) (parsed, output string, status int) {
	c := &Command{Name: "tool", Summary: "do it", Usage: []string{"[flags] FILE"}, Examples: []string{"tool -v1 a"}}
	level, cost, model := 0, 1.0, ""
	g := c.AddGroup("Main")
	g.IntVarMin(&level, "verbose", "v", 0, "say `N` times more")
	g.FloatVar(&cost, "cost", "c", ParsePositive, "pay `C`")
	g.StringVarP(&model, "model", "m", "", "read `FILE`")
	var out strings.Builder
	status = c.execute(args, &out, &out, func(files []string) error {
		parsed = fmt.Sprintf("%d %g %q %q %t", level, cost, model, files, c.IsFlagSet("cost"))
		return result
	})
	return parsed, out.String(), status
}

func TestFlagSyntaxVariants(t *testing.T) {
	for expected, calls := range map[string][][]string{
		`0 1 "" [] false`:             {{}, {"-v 0"}},
		`2 1 "" ["a"] false`:          {{"-v2", "a"}, {"a", "-v", "2"}, {"--verbose=2", "a"}, {"-v 2", "a"}, {"--verbose  2", "a"}, {"-v ", "2", "a"}},
		`10 1 "" [] false`:            {{"-v010"}, {"-v10.0"}},
		`0 1e-05 "" [] true`:          {{"-c 0.00001"}, {"-c1e-5"}},
		`0 1 "my model" [] false`:     {{"-m", "my model"}, {"-m my model"}, {"--model=my model"}, {"-mmy model"}},
		`0 1 "" ["-" "-v 2"] false`:   {{"-", "--", "-v 2"}},
		`0 1 "" ["help" "a b"] false`: {{"help", "a b"}},
		`0 1 "" ["completion"] false`: {{"completion"}},
	} {
		for _, args := range calls {
			if got, output, status := runTestCommand(nil, args...); got != expected || output != "" || status != 0 {
				t.Errorf("%q: parsed %s, printed %q, status %d; expected %s", args, got, output, status, expected)
			}
		}
	}
}

func TestUsageErrors(t *testing.T) {
	for arg, expected := range map[string]string{
		"-cabc":                  "not a finite number",
		"-cNaN":                  "not a finite number",
		"-cinf":                  "not a finite number",
		"-c0":                    "must be > 0",
		"-v1e3":                  "not an integer",
		"-v1.5":                  "not an integer",
		"-v-1":                   "must be >= 0",
		"-v99999999999999999999": "out of range",
		"-v":                     "needs an argument",
		"--colour":               "unknown flag",
		"--generate=pdf":         "expected man",
	} {
		if parsed, output, status := runTestCommand(nil, arg); status != 2 || parsed != "" || !strings.Contains(output, expected) {
			t.Errorf("%s: status %d, printed %q; expected 2 and %q", arg, status, output, expected)
		}
	}
}

func TestExitStatus(t *testing.T) {
	if _, output, status := runTestCommand(errors.New("failed")); status != 1 || output != "tool: failed\n" {
		t.Errorf("failure: status %d, printed %q", status, output)
	}
	if _, output, status := runTestCommand(fmt.Errorf("a: %w", Usagef("b"))); status != 2 || output != "tool: a: b\nTry 'tool --help'.\n" {
		t.Errorf("usage: status %d, printed %q", status, output)
	}
}

func TestFlagCompletion(t *testing.T) {
	if _, output, _ := runTestCommand(nil, "__complete", "--co"); !strings.HasPrefix(output, "--cost\tpay C (default 1)\n") {
		t.Errorf("printed %q", output)
	}
}

func TestGeneratedDocuments(t *testing.T) {
	for arg, expected := range map[string]string{
		"-h":              "Main:\n  -v, --verbose N      say N times more\n  -c, --cost C         pay C (default 1)\n",
		"--version":       "tool (crfkit) ",
		"--generate=man":  ".TP\n\\fB\\-c, \\-\\-cost C\\fR\n",
		"--generate=bash": "__start_tool",
		"--generate=zsh":  "#compdef tool",
		"--generate=fish": "complete -c tool",
	} {
		if parsed, output, status := runTestCommand(nil, arg); status != 0 || parsed != "" || !strings.Contains(output, expected) {
			t.Errorf("%s: status %d, printed %q; expected %q", arg, status, output, expected)
		}
	}
}
