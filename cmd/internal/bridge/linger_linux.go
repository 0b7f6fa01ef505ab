package bridge

import "golang.org/x/sys/unix"

func giveWay() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func readable(file int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(file), Events: unix.POLLIN}}, 0) // an error is left to the read
	return ready > 0
}
