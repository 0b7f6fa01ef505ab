package bridge

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// patience covers what Python does between the steps of a tight loop.
const patience = 200 * time.Microsecond

// lingering returns a reader that stays awake a little before it blocks, since waking an idle core can
// cost several times as much as a step. It gives way to any other process that wants its core.
func lingering(in io.Reader) io.Reader {
	if f, ok := in.(*os.File); ok {
		return &lingerer{f, []unix.PollFd{{Fd: int32(f.Fd()), Events: unix.POLLIN}}}
	}
	return in
}

type lingerer struct {
	io.Reader
	input []unix.PollFd
}

func (l *lingerer) Read(p []byte) (int, error) {
	for began := time.Now(); time.Since(began) < patience; {
		if ready, _ := unix.Poll(l.input, 0); ready > 0 { // an error is left to the read
			break
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	return l.Reader.Read(p)
}
