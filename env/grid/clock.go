package grid

import (
	"math/bits"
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

// precedes returns 1 if e comes before o, else 0. It subtracts them as 128-bit numbers, since a branch here
// would be guessed wrong half the time.
func (e *event) precedes(o *event) int {
	_, borrow := bits.Sub64(e.order, o.order, 0)
	_, borrow = bits.Sub64(uint64(e.at), uint64(o.at), borrow)
	return int(borrow)
}

// clock holds coming events in a heap with four children to a parent, which halves the cache misses
// of a binary one.
type clock struct {
	now      time.Duration
	events   []event
	sequence uint64
	live     int // events that are not routine
}

func (c *clock) next() time.Duration {
	if len(c.events) == 0 {
		return workload.Forever
	}
	return c.events[0].at
}

func (c *clock) schedule(at time.Duration, kind eventKind, key int64) {
	c.sequence++
	c.push(event{max(at, c.now), kind.phase()<<62 | c.sequence<<8 | uint64(kind), key})
}

func (c *clock) push(e event) {
	if !e.kind().routine() {
		c.live++
	}
	c.events = append(c.events, e)
	c.rise(len(c.events)-1, e)
}

func (c *clock) rise(hole int, e event) {
	heap := c.events
	for hole > 0 {
		parent := (hole - 1) / 4
		if e.precedes(&heap[parent]) == 0 {
			break
		}
		heap[hole] = heap[parent]
		hole = parent
	}
	heap[hole] = e
}

// pop sinks the hole to a leaf before it puts the last event there, since that event seldom rises far.
func (c *clock) pop() event {
	n := len(c.events) - 1
	first, last := c.events[0], c.events[n]
	heap := c.events[:n]
	c.events = heap
	if !first.kind().routine() {
		c.live--
	}
	if n == 0 {
		return first
	}
	hole := 0
	for child := 1; child < n; child = 4*hole + 1 {
		least := child
		if child+4 <= n {
			c := (*[4]event)(heap[child:])
			left, right := c[1].precedes(&c[0]), 2+c[3].precedes(&c[2])
			least += left + (right-left)*c[right&3].precedes(&c[left&1])
		} else {
			for i := child + 1; i < n; i++ {
				least += (i - least) * heap[i].precedes(&heap[least])
			}
		}
		heap[hole] = heap[least]
		hole = least
	}
	c.rise(hole, last)
	return first
}

// MaxOwners is how many owners of timers a grid can tell apart.
const MaxOwners = int(255-firstTimer) / 2

// SetTimer arranges a TimerFired event with this owner and key. A routine timer does not keep the
// episode going.
func (g *Grid) SetTimer(owner int, at time.Duration, key int64, routine bool) {
	kind := firstTimer + eventKind(2*owner)
	if routine {
		kind++
	}
	g.clock.schedule(at, kind, key)
}
