package parallel

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestForPassesPanicToCaller(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "task 5 failed") {
			t.Errorf("recovered %q", message)
		}
	}()
	For(0, 100, func(_, i int) {
		if i == 5 {
			panic("task 5 failed")
		}
	})
}

func TestForRunsEachTaskOnceWithoutSharingWorkers(t *testing.T) {
	const threads = 4
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for taskCount := range 30 {
				var isBusy [threads]atomic.Bool
				runCounts := make([]int, taskCount)
				For(threads, taskCount, func(worker, i int) {
					if isBusy[worker].Swap(true) {
						t.Errorf("two tasks overlap on worker %d", worker)
					}
					For(2, 2, func(_, _ int) { runtime.Gosched() })
					runCounts[i]++
					isBusy[worker].Store(false)
				})
				if slices.ContainsFunc(runCounts, func(count int) bool { return count != 1 }) {
					t.Errorf("the tasks ran %v times", runCounts)
				}
			}
		})
	}
	callers.Wait()
}
