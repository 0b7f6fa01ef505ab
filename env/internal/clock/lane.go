package clock

import (
	"time"

	"github.com/joulegym/joulegym/internal/queue"
)

// Lane names a kind of event that mostly falls due in the order in which it is scheduled, as after a fixed delay.
// Such events wait in a plain queue, and only the first of them is in the calendar.
type Lane uint8

// The lanes.
const (
	Forwards Lane = iota
	Messages
	Expiries
	samples
	laneCount
)

type lane struct {
	first  uint64 // the order of its event in the calendar, or 0 if it is empty
	last   time.Duration
	behind queue.Queue[Event]
}

// ScheduleIn is Schedule, and quicker. All the events of a lane must be of one phase.
func (c *Clock) ScheduleIn(name Lane, at time.Duration, kind Kind, key int64) {
	switch l, e := &c.lanes[name], c.add(at, kind, key); {
	case l.first == 0:
		l.first, l.last = e.order, e.At
		c.events.push(e)
	case e.At >= l.last:
		l.last = e.At
		l.behind.Push(e)
	default:
		c.events.push(e)
	}
}

// ScheduleSample is Schedule for the next change in a series. Most come one interval on, which is taken to be the least
// delay so far. Only those use a lane, since a later one would keep them out of it.
func (c *Clock) ScheduleSample(at time.Duration, kind Kind, key int64) {
	delay := at - c.Now
	if c.interval > 0 && delay > c.interval {
		c.Schedule(at, kind, key)
		return
	}
	c.interval = delay
	c.ScheduleIn(samples, at, kind, key)
}

// advance takes the lane's first event, which is the calendar's too, out of both.
func (l *lane) advance(c *calendar) {
	if l.behind.Len() == 0 {
		l.first = 0
		c.pop()
		return
	}
	next := l.behind.Pop()
	l.first = next.order
	c.replaceFirst(next)
}
