package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A flagHelp is the text for one flag in the help and the man page.
type flagHelp struct{ synopsis, usage string }

func (g *Group) listFlagHelp() []flagHelp {
	var entries []flagHelp
	g.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		synopsis := "    "
		if f.Shorthand != "" {
			synopsis = "-" + f.Shorthand + ", "
		}
		synopsis += strings.TrimSpace("--" + f.Name + " " + value)
		entries = append(entries, flagHelp{synopsis, usage})
	})
	return entries
}

func (c *Command) formatHelp() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n\nUsage:\n", c.Name, c.Summary)
	for _, usage := range c.Usage {
		fmt.Fprintf(&b, "  %s %s\n", c.Name, usage)
	}
	width := 0
	for _, g := range c.groups {
		for _, e := range g.listFlagHelp() {
			width = max(width, len(e.synopsis))
		}
	}
	for _, g := range c.groups {
		fmt.Fprintf(&b, "\n%s:\n", g.Name())
		for _, e := range g.listFlagHelp() {
			fmt.Fprintf(&b, "  %-*s  %s\n", width, e.synopsis, wrapText(e.usage, width+4))
		}
	}
	fmt.Fprintf(&b, "\nExamples:\n  %s\n", strings.Join(c.Examples, "\n  "))
	return b.String()
}

// wrapText wraps text that starts at column indent to 80 columns.
func wrapText(text string, indent int) string {
	const columns = 80
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && indent+len(lines[last])+1+len(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", indent))
}

// formatManPage returns the help in roff. Cobra's generator would lose the flag groups, and link a Markdown parser into
// programs that must start in milliseconds.
func (c *Command) formatManPage() string {
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`).Replace
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 \"\" \"crfkit %s\"\n", strings.ToUpper(c.Name), escape(Version()))
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.nf\n", c.Name, escape(c.Summary))
	for _, usage := range c.Usage {
		fmt.Fprintf(&b, "\\fB%s\\fR %s\n", c.Name, escape(usage))
	}
	b.WriteString(".fi\n.SH OPTIONS\n")
	for _, g := range c.groups {
		fmt.Fprintf(&b, ".SS %s\n", g.Name())
		for _, e := range g.listFlagHelp() {
			fmt.Fprintf(&b, ".TP\n\\fB%s\\fR\n\\&%s\n", escape(strings.TrimSpace(e.synopsis)), escape(e.usage))
		}
	}
	fmt.Fprintf(&b, ".SH EXAMPLES\n.nf\n%s\n.fi\n", escape(strings.Join(c.Examples, "\n")))
	b.WriteString(".SH EXIT STATUS\n0 on success, 2 for a usage error, 1 for any other error.\n")
	b.WriteString(".SH SEE ALSO\n.BR crflearn (1),\n.BR crftest (1)\n.PP\n" +
		"The manual starts at README.md, in the archive or in\n.IR \\%/usr/share/doc/crfkit .\n")
	return b.String()
}

// A documentGenerator writes one kind of --generate output.
type documentGenerator func(c *Command, root *cobra.Command, w io.Writer) error

func parseDocumentKind(kind string) (documentGenerator, error) {
	switch kind {
	case "man":
		return func(c *Command, _ *cobra.Command, w io.Writer) error {
			_, err := io.WriteString(w, c.formatManPage())
			return err
		}, nil
	case "bash":
		return func(_ *Command, root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) }, nil
	case "zsh":
		return func(_ *Command, root *cobra.Command, w io.Writer) error { return root.GenZshCompletion(w) }, nil
	case "fish":
		return func(_ *Command, root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) }, nil
	}
	return nil, errors.New("expected man, bash, zsh or fish")
}
