// Package corpus parses input files into sentences.
//
// Reading has two steps, so that most of the work can run in parallel.
// [Reader.Next] decompresses the stream and splits it after a complete
// sentence. [Batch.Parse] decodes that batch and finds its rows and cells, on
// any goroutine. Every input format ([Format]) yields the same flat [Batch], and
// the sentences do not depend on the batch boundaries.
package corpus
