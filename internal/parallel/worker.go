package parallel

import (
	"sync/atomic"
	"time"
)

// Waking a sleeping thread takes tens of microseconds, as long as some whole jobs do. So a worker
// that has finished a job spins for maxSpinTime, in case another follows, before it exits.
const maxSpinTime = 100 * time.Microsecond

var (
	// idleWorkerCount is the number of spinning workers for which no job is in pendingJobs.
	idleWorkerCount atomic.Int64
	pendingJobs     = make(chan *job, 1024)
)

// startWorker adds one worker to a job: an idle one, or else a new goroutine.
func startWorker(j *job) {
	if claimIdleWorker() {
		pendingJobs <- j
	} else {
		go runWorker(j)
	}
}

func claimIdleWorker() bool {
	for count := idleWorkerCount.Load(); count > 0; count = idleWorkerCount.Load() {
		if idleWorkerCount.CompareAndSwap(count, count-1) {
			return true
		}
	}
	return false
}

func runWorker(j *job) {
	for {
		j.runTasks(int(j.lastWorker.Add(1)))
		j = nil
		idleWorkerCount.Add(1)
		spinUntil(func() bool {
			select {
			case j = <-pendingJobs:
			default:
			}
			return j != nil
		})
		if j == nil && claimIdleWorker() {
			return
		}
		if j == nil { // a caller has claimed this worker, and is about to send
			j = <-pendingJobs
		}
	}
}

// spinUntil polls condition until it is true, for at most maxSpinTime.
func spinUntil(condition func() bool) {
	for start := time.Now(); !condition() && time.Since(start) < maxSpinTime; {
	}
}
