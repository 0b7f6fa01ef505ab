package bridge

import (
	"runtime"
	"sync/atomic"
)

// mailbox is where Python posts the requests of a tight loop, which are steps and states. It lies in shared
// memory, with what each side writes in a cache line of its own.
//
// While this side is awake it serves what is posted, and neither makes a system call. Whenever Python does not see its
// request served soon, it sends an empty line, and waits for the line of the reply. So no request depends on Awake.
type mailbox struct {
	Posted atomic.Int64 // counts the requests
	Tables int64        // of the state that is wanted, or 0 for a step
	Copy   int64        // whose state
	_      [5]int64

	Served atomic.Int64 // the last request whose reply was empty
	Awake  atomic.Int64
	_      [6]int64
}

// inOrder says that both sides linger, and that each sees the other's writes in the order in which they were made.
// Python has no way to ask a processor for that, so elsewhere each request waits for its line.
const inOrder = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// outcome is that of a posted request.
type outcome struct {
	request int64
	reply   any
	err     error
}

// servePosted serves requests until Python pauses or sends a line, or must be sent one.
func (s *server) servePosted() {
	box := s.shared.mailbox
	// If a step can use every core, Python's is better spent on that than on waiting.
	if workers := s.workers(); inOrder && (workers == 1 || workers < s.cores) {
		box.Awake.Store(1)
		defer box.Awake.Store(0)
	}
	for s.conn.linger(func() bool { return inOrder && box.Posted.Load() != s.last.request }) {
		request := box.Posted.Load()
		if box.Tables == 0 {
			s.last.reply, s.last.err = s.stepAll()
		} else if e := &s.copies[box.Copy]; !s.states.put(e.env.Observation(), &e.copyView, uint(box.Tables)) {
			return
		}
		if s.last.request = request; s.last.reply != nil || s.last.err != nil {
			return
		}
		box.Served.Store(request)
	}
}

// collect returns the reply to the posted request, which it first serves if that has not been done.
func (s *server) collect() (reply any, err error) {
	box, last := s.shared.mailbox, s.last
	s.last = outcome{request: box.Posted.Load()}
	switch {
	case last.request == s.last.request:
		return last.reply, last.err
	case box.Tables == 0:
		return s.stepAll()
	}
	e := &s.copies[box.Copy]
	return nil, s.states.write(s.conn, e.env.Observation(), &e.copyView, uint(box.Tables))
}
