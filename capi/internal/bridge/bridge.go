// Package bridge is the C library's front end of pipeline, in pure Go: flat batches, options as JSON, and training in steps.
package bridge

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrInternal is wrapped by the error that replaces a panic.
var ErrInternal = errors.New("internal error")

// CatchPanic returns the result of body, or an error for its panic.
func CatchPanic(body func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrInternal, value, debug.Stack())
		}
	}()
	return body()
}

// parseOptions decodes a JSON object into the struct at dst. Empty text is an empty object.
func parseOptions(text string, dst any) error {
	if text == "" {
		return nil
	}
	err := json.Unmarshal([]byte(text), dst, json.RejectUnknownMembers(true))
	invalid, isSemantic := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case !isSemantic || invalid.JSONPointer == "":
		return fmt.Errorf("the options are not a JSON object: %w", err)
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown option %q", invalid.JSONPointer[1:])
	}
	return fmt.Errorf("option %q: expected a value of type %v", invalid.JSONPointer[1:], invalid.GoType)
}
