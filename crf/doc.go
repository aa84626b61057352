// Package crf trains and applies linear-chain conditional random fields. It runs
// the same code as the commands crflearn and crftest, and shares their models.
//
// A sentence is a list of rows, one for each token, and a row is the columns that
// the model's templates read. In training, each row ends with its label.
//
// A [Model] serves any number of goroutines, and its Tag and Segment methods are
// all that most programs need. A [Tagger] belongs to one goroutine. It adds
// probabilities, n-best and constraints, and allocates nothing for a sentence.
package crf
