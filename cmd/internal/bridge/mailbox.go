package bridge

import (
	"runtime"
	"sync/atomic"
	"time"
)

// mailbox is where Python posts the requests of a tight loop, which are steps and states. It lies in shared
// memory, with what each side writes in a cache line of its own.
//
// While this side is awake it serves what is posted, and no line is sent. Whenever Python does not see its
// request served soon, it sends an empty line, and waits for the line of the reply. So no request depends on Soon.
type mailbox struct {
	Posted atomic.Int64 // counts the requests
	Tables int64        // of the state that is wanted, or 0 for a step
	Copy   int64        // whose state
	_      [5]int64

	Served atomic.Int64 // the last request whose reply was empty
	// Soon is 1 where Python should stay awake for the answer: to a step, and to a request for a state.
	Soon [2]atomic.Int64
	_    [5]int64
}

// inOrder says that each side sees the other's writes in the order in which they were made.
// Python has no way to ask a processor for that, so elsewhere each request waits for its line.
const inOrder = runtime.GOARCH == "amd64"

func (m *mailbox) promise(step, state bool) {
	for i, soon := range [...]bool{step, state} {
		if was := m.Soon[i].Load(); soon != (was == 1) {
			m.Soon[i].Store(1 - was)
		}
	}
}

// outcome is that of a posted request.
type outcome struct {
	request int64
	reply   any
	err     error
}

// servePosted serves requests until Python pauses or sends a line, or must be sent one.
func (s *server) servePosted() {
	box := s.shared.mailbox
	defer box.promise(false, false)
	var asked, written int64 // the tables that were asked for since the last step, and those that are up to date
	for {
		// If a step can use every core, Python's is better spent on that than on waiting.
		workers, awake := s.workers(), inOrder && mayLinger(time.Since(launch))
		box.promise(awake && (workers == 1 || workers < s.cores), awake)
		if !s.conn.linger(func() bool { return inOrder && box.Posted.Load() != s.last.request }) {
			return
		}
		request, tables := box.Posted.Load(), box.Tables
		switch {
		case tables == 0:
			s.last.reply, s.last.err = s.stepAll()
		case tables != written && !s.putState(box.Copy, tables):
			return
		}
		s.last.request = request
		if s.last.reply != nil || s.last.err != nil {
			return
		}
		box.Served.Store(request)
		// A single environment that asks at every step finds its state written while it was reading the step.
		written = 0
		if tables == 0 && asked != 0 && len(s.copies) == 1 && s.putState(0, asked) {
			written = asked
		}
		asked = tables
	}
}

func (s *server) putState(ofCopy, tables int64) bool {
	e := &s.copies[ofCopy]
	return s.states.put(e.env.Observation(), &e.copyView, uint(tables))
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
