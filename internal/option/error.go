package option

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Error is an error whose message refers to options.
type Error struct {
	format  string
	args    []any
	neutral error // fmt.Errorf(format, args...)
}

// Errorf is fmt.Errorf for a message that refers to options. An argument may be an [ID], a [Setting] or another
// error, with the verb %s or %v (or %w for an error). Wrap the result with %w, or [Describe] cannot find it.
func Errorf(format string, args ...any) error {
	return &Error{format, args, fmt.Errorf(format, args...)}
}

type invalidError struct{ error }

func (e invalidError) Unwrap() error { return e.error }

// Invalidf is Errorf for an invalid value or combination of options, as opposed to a fault in the data.
func Invalidf(format string, args ...any) error { return invalidError{Errorf(format, args...)} }

// IsInvalid reports whether err is or wraps a result of [Invalidf].
func IsInvalid(err error) bool {
	_, found := errors.AsType[invalidError](err)
	return found
}

func (e *Error) Error() string { return e.neutral.Error() }

// Unwrap gives access to the errors that were formatted with %w.
func (e *Error) Unwrap() error { return e.neutral }

// Describe returns the message of err, with each option that it refers to formatted by syntax.
func Describe(err error, syntax Syntax) string {
	var causes []error
	switch e := err.(type) {
	case *Error:
		return e.describe(syntax)
	case interface{ Unwrap() error }:
		causes = []error{e.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = e.Unwrap()
	}
	message := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.CutLast(message, cause.Error()); found {
			message = before + Describe(cause, syntax) + after
		}
	}
	return message
}

func (e *Error) describe(syntax Syntax) string {
	args := slices.Clone(e.args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case ID:
			args[i] = syntax(Setting{ID: arg})
		case Setting:
			args[i] = syntax(arg)
		case error:
			args[i] = errors.New(Describe(arg, syntax))
		}
	}
	return fmt.Errorf(e.format, args...).Error()
}

// Translate returns an error that wraps err and has the message Describe(err, syntax). It returns nil for nil.
func Translate(err error, syntax Syntax) error {
	if _, refersToOptions := errors.AsType[*Error](err); !refersToOptions {
		return err
	}
	return translatedError{Describe(err, syntax), err}
}

type translatedError struct {
	message string
	cause   error
}

func (e translatedError) Error() string { return e.message }
func (e translatedError) Unwrap() error { return e.cause }
