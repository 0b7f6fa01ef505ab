package bridge

import (
	"runtime"
	"time"
)

// patience covers what Python does between the steps of a tight loop.
const patience = 200 * time.Microsecond

// linger stays awake a little until ready returns true, since waking an idle core can cost several times as much
// as a step. It gives way to any other thread that wants its core. It also ends if the file, which may be noFile,
// has something to read.
func linger(ready func() bool, file int) bool {
	const looks = 200 // about as long as the system calls between them take
	if runtime.GOOS != "linux" {
		return false
	}
	for began := time.Now(); time.Since(began) < patience; giveWay() {
		for range looks {
			if ready() {
				return true
			}
		}
		if file != noFile && readable(file) {
			break
		}
	}
	return false
}

const noFile = -1
