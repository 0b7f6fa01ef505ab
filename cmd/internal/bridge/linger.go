package bridge

import (
	"runtime"
	"sync/atomic"
	"time"
)

// patience covers what Python does between the steps of a tight loop.
const patience = 200 * time.Microsecond

// linger stays awake a little until ready returns true, since waking an idle core can cost several times as much
// as a step. It gives way to any other thread that wants its core. It also ends if the file has something to read.
// Ready may be nil, and the file noFile.
func linger(ready func() bool, file int) bool {
	const looks = 1000 // about two microseconds, between system calls that take one
	began := time.Since(launch)
	for now := began; mayLinger(now) && now-began < patience && (file == noFile || !readable(file)); {
		giveWay()
		before := now
		now = time.Since(launch)
		if now-before > patience {
			noteLoss(before, now)
		}
		for i := 0; ready != nil && i < looks; i++ {
			if ready() {
				return true
			}
		}
	}
	return false
}

const noFile = -1

// On a crowded machine, a thread that gives way loses its core for milliseconds, while one that sleeps is woken at
// once. So when giving way has lately taken more than a quarter of the time, nobody lingers for a while.
const mostLoss, pause = 20 * time.Millisecond, 500 * time.Millisecond

var (
	launch            = time.Now()
	madeUp, pauseEnds atomic.Int64 // since launch; each loss is made up after four times its length
)

func mayLinger(now time.Duration) bool {
	return runtime.GOOS == "linux" && int64(now) >= pauseEnds.Load()
}

func noteLoss(from, to time.Duration) {
	due := max(time.Duration(madeUp.Load()), from) + 4*min(to-from, mostLoss/5) // one long loss may be Python's own work
	madeUp.Store(int64(due))
	if due-to > mostLoss {
		pauseEnds.Store(int64(to + pause))
	}
}
