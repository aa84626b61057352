package cli

import (
	"strings"

	"example.com/crfkit/internal/option"
)

// flagNames has the options whose flag in messages is not "--" and the ID with hyphens for underscores.
var flagNames = map[option.ID]string{
	option.Algorithm:    "-a",
	option.Cluster:      "crflearn-mpi",
	option.Convert:      "crflearn -C",
	option.Cost:         "-c",
	option.Eta:          "-e",
	option.Evaluate:     "--eval",
	option.Folds:        "--cv",
	option.InputFormat:  "--from",
	option.MaxPasses:    "-m",
	option.MinFreq:      "-f",
	option.Model:        "-m",
	option.OutputFormat: "--to",
	option.Shrinking:    "-H",
	option.Threads:      "-p",
}

// FormatFlag is the option.Syntax of the commands.
func FormatFlag(s option.Setting) string {
	flag, found := flagNames[s.ID]
	if !found {
		flag = "--" + strings.ReplaceAll(string(s.ID), "_", "-")
	}
	if s.Value == "" {
		return flag
	}
	if s.Value == "false" { // a boolean flag takes no separate value
		return flag + "=false"
	}
	if s.ID == option.LabelSeparator { // usually a shell's metacharacter
		return flag + " '" + strings.ReplaceAll(s.Value, "'", `'\''`) + "'"
	}
	return flag + " " + s.Value
}
