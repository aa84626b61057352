package codec

import (
	"golang.org/x/sync/errgroup"

	"example.com/crfkit/internal/parallel"
)

// ProcessInOrder calls produce for each part in [0, partCount) on several threads, and consume in ascending order.
// At most 4×threads parts are in progress, and their workspaces are reused.
func ProcessInOrder[W any](threads, partCount int, produce func(w *W, part int) error, consume func(w *W) error) error {
	threads = parallel.WorkerCount(threads)
	type slot struct {
		workspace W
		done      chan error
	}
	slots := make([]slot, 4*threads)
	var workers errgroup.Group
	workers.SetLimit(threads)
	defer workers.Wait()
	for part := range partCount + len(slots) {
		s := &slots[part%len(slots)]
		if s.done != nil {
			if err := <-s.done; err != nil {
				return err
			}
			if err := consume(&s.workspace); err != nil {
				return err
			}
			s.done = nil
		}
		if part < partCount {
			done := make(chan error, 1)
			s.done = done
			workers.Go(func() error {
				done <- produce(&s.workspace, part)
				return nil
			})
		}
	}
	return nil
}
