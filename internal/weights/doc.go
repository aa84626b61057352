// Package weights maps features to rows of weights at tagging time.
//
// A [Store] holds a model's unigram or bigram features, and is shared by all goroutines. Each goroutine
// looks features up through its own [Finder].
//
// Most callers start a process for a few sentences, and some tag gigabytes. So a Finder starts with lazy
// lookups, which read each feature from the stored model by its string. Once the lookups have cost as much
// as loading would, the Store loads every weight into a table that is keyed by [template.Hash] alone.
// Both lookups yield the same weights in the same order.
package weights
