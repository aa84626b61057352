// Package pipeline holds the options, their defaults and validation, and the flows that every front end calls:
// [Training], [Tagging] and evaluation. It names no flag, prints nothing and writes no file.
//
// To add an option, add its field to [TrainOptions] or [TagOptions] and its rule to their Validate, give it an
// option.ID if a message refers to it, and bind it in each front end.
package pipeline
