// Package tag applies a model to sentences.
//
// An [Engine] holds what all goroutines share. A [Tagger] is one goroutine's
// workspace: it finds the features of a batch through package weights, sums their weights into a lattice
// and decodes it. [Stream] runs taggers side by side over a file or a pipe, and a
// [Printer] turns each [Sentence] into output; package output has the printers.
package tag
