package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
)

// Agent acts unasked inside the grid.
type Agent interface {
	// Notice is called for every event, except the timers of others. An agent that needs only some kinds
	// speeds the run up by naming them with a method Hears() grid.EventKinds. So does a Listener.
	Notice(*World, *Event)
	// Clone returns an independent copy, for a new episode or a cloned one.
	Clone() Agent
}

// heardBy returns the kinds of event that an agent or listener needs. It may be told of others too.
func heardBy(hearer any) grid.EventKinds {
	if h, ok := hearer.(interface{ Hears() grid.EventKinds }); ok {
		return h.Hears()
	}
	return grid.AllEvents
}

// World is the grid as an agent holds it: it may change anything.
type World struct {
	*grid.Grid
	owner int
}

// After arranges a grid.TimerFired event with this key for the agent. The episode stays alive for it
// while any job is unfinished, so a timer that recurs must stop when its work is done.
func (w *World) After(d time.Duration, key int64) { w.SetTimer(w.owner, w.Now()+d, key, false) }

// Routinely is After for a timer that may recur for ever, since it does not keep the episode alive.
func (w *World) Routinely(d time.Duration, key int64) { w.SetTimer(w.owner, w.Now()+d, key, true) }

// The owners of timers. Agents follow in order.
const (
	retryTimer = iota
	reviewTimer
	firstAgent
)
