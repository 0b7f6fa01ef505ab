// Package clock is the simulated time and the calendar of what is to come. Each event has one owner,
// which alone gives it a meaning.
package clock

import (
	"math"
	"time"
)

// Never is when the next event comes if there is none.
const Never time.Duration = math.MaxInt64

// Kind is the sum of an owner, a number below 16 that the owner chooses, a phase, and any flags.
type Kind uint16

// The owners of events. Agents follow in order, each OwnerStep after the last.
const (
	Grid Kind = iota * OwnerStep
	Signals
	Network
	Migration
	Faults
	Workflow
	Powering
	Precedence
	Env
	FirstAgent

	OwnerStep = 16
)

// The phases, in the order in which they come within an instant, and the flags.
const (
	Ends     Kind = 0
	Timers   Kind = 1 << 14
	Arrivals Kind = 2 << 14

	Routine Kind = 1 << 13 // it may recur for ever, and does not keep an episode going
	Secret  Kind = 1 << 12 // no policy could know of it, so an imagined future leaves it out
)

// Owner returns the owner of a kind.
func (k Kind) Owner() Kind { return k & (Secret - OwnerStep) }

// Event is something that will happen. Its owner gives the key a meaning.
type Event struct {
	At    time.Duration // not negative
	order uint64        // phase, sequence and kind, from the highest bits down
	Key   int64
}

// Kind returns the event's kind.
func (e *Event) Kind() Kind { return Kind(e.order) }

// Clock is the time, and what is to come.
type Clock struct {
	Now time.Duration

	events   calendar
	lanes    [laneCount]lane
	interval time.Duration // see ScheduleSample
	sequence uint64
	live     int // events that are not routine
}

// Next returns the time of the next event.
func (c *Clock) Next() time.Duration {
	if len(c.events.soon) == 0 {
		return Never
	}
	return c.events.soon[0].At
}

// EndDue reports whether an event of the first phase is due.
func (c *Clock) EndDue() bool { return c.Next() <= c.Now && c.events.soon[0].Kind() < Timers }

// Live reports whether any event that is not routine is to come.
func (c *Clock) Live() bool { return c.live > 0 }

// Schedule adds an event. Those of one instant and phase come in the order in which they were added.
func (c *Clock) Schedule(at time.Duration, kind Kind, key int64) {
	c.events.push(c.add(at, kind, key))
}

// add counts a new event, and returns it.
func (c *Clock) add(at time.Duration, kind Kind, key int64) Event {
	c.sequence++
	if kind&Routine == 0 {
		c.live++
	}
	return Event{max(at, c.Now), uint64(kind>>14)<<62 | c.sequence<<16 | uint64(kind), key}
}

// Pop removes the next event, which must exist.
func (c *Clock) Pop() Event {
	e := c.events.soon[0]
	if e.Kind()&Routine == 0 {
		c.live--
	}
	for i := range c.lanes {
		if l := &c.lanes[i]; l.first == e.order {
			l.advance(&c.events)
			return e
		}
	}
	c.events.pop()
	return e
}

// Events yields the events in no order.
func (c *Clock) Events(yield func(Event) bool) {
	parts := [2 + laneCount][]Event{c.events.soon, c.events.later}
	for i := range c.lanes {
		parts[2+i] = c.lanes[i].behind.Items()
	}
	for _, part := range parts {
		for _, e := range part {
			if !yield(e) {
				return
			}
		}
	}
}

// Drop removes the events of some kinds.
func (c *Clock) Drop(unwanted func(Kind) bool) {
	old := *c
	*c = Clock{Now: c.Now, sequence: c.sequence}
	for e := range old.Events {
		if unwanted(e.Kind()) {
			continue
		}
		c.events.push(e)
		if e.Kind()&Routine == 0 {
			c.live++
		}
	}
}

// CopyFrom makes c an independent copy of another clock, in the memory that c already has.
func (c *Clock) CopyFrom(from *Clock) {
	soon, later, lanes := c.events.soon, c.events.later, c.lanes
	*c = *from
	for i := range lanes {
		lanes[i].behind.CopyFrom(&from.lanes[i].behind)
		c.lanes[i].behind = lanes[i].behind
	}
	c.events.soon, c.events.later = append(soon[:0], from.events.soon...), append(later[:0], from.events.later...)
}
