package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// A Group is the flags under one heading of the help. String and boolean flags are defined through the embedded FlagSet. A
// `WORD` in a usage text names the flag's value.
type Group struct {
	*pflag.FlagSet
}

// AddGroup adds a heading to the help.
func (c *Command) AddGroup(title string) *Group {
	g := &Group{pflag.NewFlagSet(title, pflag.ContinueOnError)}
	g.SortFlags = false
	c.groups = append(c.groups, g)
	return g
}

// ParsedVar adds a flag that stores parse(text) in *p. The current *p is the default, which usage should state.
func ParsedVar[T any](g *Group, p *T, name, shorthand string, parse func(string) (T, error), usage string) {
	g.FuncP(name, shorthand, usage, func(text string) error {
		value, err := parse(text)
		if err == nil {
			*p = value
		}
		return err
	})
}

// IntVarMin adds a flag for a decimal integer >= minimum. The current *p is the default, which the help shows unless it is
// zero.
func (g *Group) IntVarMin(p *int, name, shorthand string, minimum int, usage string) {
	ParsedVar(g, p, name, shorthand, func(text string) (int, error) { return parseInteger(text, minimum) }, appendDefault(usage, *p))
}

// FloatVar adds a floating-point flag that parse, Positive or ParseNonNegative, validates. Its default is as for Whole.
func (g *Group) FloatVar(p *float64, name, shorthand string, parse func(string) (float64, error), usage string) {
	ParsedVar(g, p, name, shorthand, parse, appendDefault(usage, *p))
}

func appendDefault[T int | float64](usage string, value T) string {
	if value == 0 {
		return usage
	}
	return fmt.Sprintf("%s (default %v)", usage, value)
}

// parseInteger differs from pflag's parser in that 010 is 10, and 3.0, as scripts may format an integer, is 3.
func parseInteger(text string, minimum int) (int, error) {
	text = strings.TrimSpace(text)
	if digits, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
		text = digits
	}
	n, err := strconv.Atoi(text)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, errors.New("out of range")
	case err != nil:
		return 0, errors.New("not an integer")
	case n < minimum:
		return 0, fmt.Errorf("must be >= %d", minimum)
	}
	return n, nil
}

// ParseNonNegative parses a finite number >= 0.
func ParseNonNegative(text string) (float64, error) {
	x, err := parseFinite(text)
	if err == nil && x < 0 {
		return 0, errors.New("must be >= 0")
	}
	return x, err
}

// ParsePositive parses a finite number > 0.
func ParsePositive(text string) (float64, error) {
	x, err := parseFinite(text)
	if err == nil && x <= 0 {
		return 0, errors.New("must be > 0")
	}
	return x, err
}

func parseFinite(text string) (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("not a finite number")
	}
	return x, nil
}
