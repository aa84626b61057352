// Package parallel runs indexed tasks on several goroutines.
package parallel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// WorkerCount returns min(threads, GOMAXPROCS), or GOMAXPROCS if threads <= 0. More workers would only add workspaces.
func WorkerCount(threads int) int {
	coreCount := runtime.GOMAXPROCS(0)
	if threads <= 0 {
		return coreCount
	}
	return min(threads, coreCount)
}

// For calls runTask(worker, i) for each i in [0, taskCount) and waits for all calls. Tasks start in order. worker is in
// [0, WorkerCount(threads)), and calls with the same worker never overlap. The assignment of tasks to workers is
// nondeterministic. If a task panics, For panics on the calling goroutine, where a library can recover.
func For(threads, taskCount int, runTask func(worker, i int)) {
	workerCount := min(WorkerCount(threads), taskCount)
	if workerCount <= 1 {
		for i := range taskCount {
			runTask(0, i)
		}
		return
	}
	j := &job{runTask: runTask, taskCount: int64(taskCount), done: make(chan struct{})}
	for range workerCount - 1 {
		startWorker(j)
	}
	j.runTasks(0)
	spinUntil(func() bool { return j.finishedCount.Load() == j.taskCount })
	<-j.done
	if message := j.failure.Load(); message != nil {
		panic(*message)
	}
}

// A job is one call of For.
type job struct {
	runTask   func(worker, i int)
	taskCount int64

	lastWorker, nextTask, finishedCount atomic.Int64
	failure                             atomic.Pointer[string] // the first panic, with its stack
	done                                chan struct{}          // closed when all tasks have finished
}

// runTasks runs tasks until none is left to start. After a panic, the remaining ones are only counted.
func (j *job) runTasks(worker int) {
	var count int64
	for i := j.nextTask.Add(1) - 1; i < j.taskCount; i = j.nextTask.Add(1) - 1 {
		if j.failure.Load() == nil {
			j.runAndRecover(worker, int(i))
		}
		count++
	}
	if count > 0 && j.finishedCount.Add(count) == j.taskCount {
		close(j.done)
	}
}

func (j *job) runAndRecover(worker, i int) {
	defer func() {
		if value := recover(); value != nil {
			j.failure.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", value, debug.Stack())))
		}
	}()
	j.runTask(worker, i)
}
