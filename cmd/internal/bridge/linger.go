package bridge

import (
	"runtime"
	"time"
)

// patience covers what Python does between the steps of a tight loop.
const patience = 200 * time.Microsecond

// linger stays awake a little until ready returns true, since waking an idle core can cost several times as much
// as a step. It gives way to any other thread that wants its core. It also ends if the file has something to read.
// Ready may be nil, and the file noFile.
func linger(ready func() bool, file int) bool {
	const looks = 1000 // about two microseconds, between system calls that take one
	if runtime.GOOS != "linux" {
		return false
	}
	for began := time.Now(); time.Since(began) < patience && (file == noFile || !readable(file)); {
		giveWay()
		for i := 0; ready != nil && i < looks; i++ {
			if ready() {
				return true
			}
		}
	}
	return false
}

const noFile = -1
