package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

type eventKind uint8

const (
	// The key of these is a Ref. They lapse when it does.
	vmEnds eventKind = iota
	vmReturned
	vmMoved
	vmBooted
	vmUsageDue
	vmResizeDue
	vmExpires
	vmCatchesUp
	vmReaches

	hostChanged
	outageBegins
	outageEnds
	mailDue
	signalDue
	reportDue
	firstTimer // two kinds for each owner: live, then routine

	lastVMEvent = vmReaches
)

// The phases of an instant.
const (
	ends = iota
	timers
	arrivals
)

func (k eventKind) phase() uint64 {
	switch k {
	case vmEnds, vmReturned, vmMoved, hostChanged, outageEnds:
		return ends
	case vmReaches:
		return arrivals
	}
	return timers
}

// routine events do not keep an episode going.
func (k eventKind) routine() bool {
	return k == outageBegins || k == outageEnds || k == signalDue || k == reportDue || k >= firstTimer && (k-firstTimer)%2 == 1
}

func (k eventKind) owner() int { return int(k-firstTimer) / 2 }

type event struct {
	at    time.Duration // not negative
	order uint64        // phase, sequence and kind, from the highest bits down
	key   int64
}

func (e *event) kind() eventKind { return eventKind(e.order & 0xff) }

// clock is the time, and what is to come.
type clock struct {
	now      time.Duration
	events   calendar
	sequence uint64
	live     int // events that are not routine
}

func (c *clock) next() time.Duration {
	if len(c.events.soon) == 0 {
		return workload.Forever
	}
	return c.events.soon[0].at
}

func (c *clock) schedule(at time.Duration, kind eventKind, key int64) {
	c.sequence++
	c.push(event{max(at, c.now), kind.phase()<<62 | c.sequence<<8 | uint64(kind), key})
}

func (c *clock) push(e event) {
	if !e.kind().routine() {
		c.live++
	}
	c.events.push(e)
}

func (c *clock) pop() event {
	e := c.events.pop()
	if !e.kind().routine() {
		c.live--
	}
	return e
}

// SetTimer arranges a TimerFired event with this owner and key. A routine timer does not keep the
// episode going.
func (g *Grid) SetTimer(owner int, at time.Duration, key int64, routine bool) {
	kind := firstTimer + eventKind(2*owner)
	if routine {
		kind++
	}
	g.clock.schedule(at, kind, key)
}
