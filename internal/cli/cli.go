// Package cli implements what crflearn and crftest share: CRF++-compatible flag parsing, help, the version and the exit
// status.
package cli

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/crfkit/internal/memory"
	"example.com/crfkit/internal/option"
)

// Exit statuses other than success.
const (
	statusFailure    = 1
	statusUsage      = 2
	statusClosedPipe = 128 + 13 // what a shell reports for SIGPIPE
)

// A Command is one program: its help text and its flags.
type Command struct {
	Name     string
	Summary  string   // one line, such as "train a model"
	Usage    []string // synopses, without the command name
	Examples []string // whole command lines
	// VersionShorthand is the letter for --version, if it has one.
	VersionShorthand string

	groups   []*Group
	allFlags *pflag.FlagSet // the flags of all groups
}

// IsFlagSet reports whether the user set the named flag.
func (c *Command) IsFlagSet(name string) bool { return slices.Contains(c.ListSetFlags(), name) }

// ListSetFlags returns the long names of the flags that the user set.
func (c *Command) ListSetFlags() []string {
	var names []string
	c.allFlags.Visit(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// Main parses os.Args, calls run with the positional arguments, prints any error and exits.
func (c *Command) Main(run func(args []string) error) {
	os.Exit(c.execute(os.Args[1:], os.Stdout, os.Stderr, run))
}

func (c *Command) execute(args []string, stdout, stderr io.Writer, run func(args []string) error) int {
	root := c.newCobraCommand(run)
	root.SetArgs(splitJoinedArguments(args))
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if isClosedPipe(err) {
		return statusClosedPipe
	}
	fmt.Fprintf(stderr, "%s: %s\n", c.Name, option.Describe(err, FormatFlag))
	if option.IsInvalid(err) {
		fmt.Fprintf(stderr, "Try '%s --help'.\n", c.Name)
		return statusUsage
	}
	return statusFailure
}

func (c *Command) newCobraCommand(run func(args []string) error) *cobra.Command {
	cobra.MousetrapHelpText = "" // Windows users start these from scripts that they double-click
	var showVersion bool
	var generate documentGenerator
	general := c.AddGroup("General")
	general.BoolP("help", "h", false, "show this help")
	general.BoolVarP(&showVersion, "version", c.VersionShorthand, false, "show the version")
	ParsedVar(general, &generate, "generate", "", parseDocumentKind, "print a `KIND` of document: man, or bash, zsh or fish completions")

	root := &cobra.Command{
		Use:               c.Name,
		Args:              cobra.ArbitraryArgs,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(root *cobra.Command, args []string) error {
			switch {
			case showVersion:
				_, err := fmt.Fprintf(root.OutOrStdout(), "%s (crfkit) %s\n", c.Name, Version())
				return err
			case generate != nil:
				return generate(c, root, root.OutOrStdout())
			}
			if err := memory.ApplyRlimits(); err != nil {
				return fmt.Errorf("startup %w under ulimit -v or -d", err)
			}
			return run(args)
		},
	}
	c.allFlags = root.Flags()
	for _, g := range c.groups {
		g.VisitAll(func(f *pflag.Flag) {
			unquoted := *f // shell completions show the usage as it stands
			_, unquoted.Usage = pflag.UnquoteUsage(f)
			c.allFlags.AddFlag(&unquoted)
		})
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return Usagef("%w", err) })
	root.SetHelpFunc(func(root *cobra.Command, _ []string) { fmt.Fprint(root.OutOrStdout(), c.formatHelp()) })
	return root
}

// splitJoinedArguments splits an argument that contains both a flag and its value, such as "-v 0". CRF++ accepts that by
// accident, and wrappers depend on it.
func splitJoinedArguments(args []string) []string {
	split := make([]string, 0, len(args))
	for i, arg := range args {
		if arg == "--" {
			return append(split, args[i:]...)
		}
		flag, value, hasSpace := strings.Cut(arg, " ")
		isShortFlag := len(flag) == 2 && flag[0] == '-'
		isLongFlag := strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=")
		value = strings.TrimLeft(value, " ")
		switch {
		case !hasSpace || !isShortFlag && !isLongFlag:
			split = append(split, arg)
		case value == "":
			split = append(split, flag)
		default:
			split = append(split, flag, value)
		}
	}
	return split
}

// Usagef returns a command-line usage error, for which Main exits with status 2.
func Usagef(format string, a ...any) error {
	return option.Invalidf(format, a...)
}

// Version is the module's version as the Go toolchain stamped it: a release
// tag, or a pseudo-version that names the commit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
