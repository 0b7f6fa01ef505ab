package grid

// EventKind says what an Event reports.
type EventKind uint8

// The kinds of event. Those that concern a VM are reported for each component of an application
// too: see VM.Parent.
const (
	Arrived      EventKind = iota // VM was submitted at Site
	Reached                       // VM came to Site from another
	Enqueued                      // VM joined Site's queue
	Placed                        // VM was given Host
	Started                       // VM began to run, for the first time or after a crash
	Resized                       // VM wants another reservation
	Migrated                      // VM now runs on Host
	Ended                         // VM's job stopped running on Host
	Completed                     // VM's job is done, its output delivered
	Rejected                      // VM's job was turned away: see VM.Rejection
	WentIdle                      // VM is kept on Host without a job
	Freed                         // Host has more room
	HostEmptied                   // Host is on and has no VM
	HostFailed                    // Host stopped working
	HostRepaired                  // Host can be used again
	VMCrashed                     // VM was running on Host when it failed
	Abandoned                     // VM has crashed, and the agent that claimed it has given up
	Delivered                     // Message reached Site
	TimerFired                    // Owner's timer with this Key is due
)

// Event tells agents and policies what has just happened. Its pointers are valid until they return.
type Event struct {
	Kind    EventKind
	Site    int
	VM      *VM
	Host    *Host
	Message *Message
	Owner   int
	Key     int64
}

// EventKinds is a set of kinds of event.
type EventKinds uint32

// AllEvents is the set of all kinds.
const AllEvents = ^EventKinds(0)

// Events returns the set of these kinds.
func Events(kinds ...EventKind) (set EventKinds) {
	for _, k := range kinds {
		set |= 1 << k
	}
	return set
}

// Has reports whether a kind is in the set.
func (s EventKinds) Has(k EventKind) bool { return s>>(k%32)&1 == 1 }

// notices holds events until the change that caused them is complete, so that whoever reacts meets a
// consistent grid.
type notices struct {
	events []Event
	read   int
	muted  EventKinds
}

// ReportOnly limits the events that Notice returns from now on to some kinds, which saves making the others.
func (g *Grid) ReportOnly(kinds EventKinds) { g.notices.muted = ^kinds }

func (g *Grid) notify(e Event) {
	if !g.notices.muted.Has(e.Kind) {
		g.notices.events = append(g.notices.events, e)
	}
}

// add fills in an event where it lies, which is much quicker than copying it there.
func (n *notices) add(kind EventKind, site int32) *Event {
	n.events = append(n.events, Event{})
	e := &n.events[len(n.events)-1]
	e.Kind, e.Site = kind, int(site)
	return e
}

func (g *Grid) notifyVM(kind EventKind, vm *VM) {
	if g.notices.muted.Has(kind) {
		return
	}
	e := g.notices.add(kind, vm.site)
	if e.VM = vm; vm.seat.host != none {
		e.Host = &g.hosts[vm.seat.host]
	}
}

func (g *Grid) notifyHost(kind EventKind, h *Host) {
	if !g.notices.muted.Has(kind) {
		g.notices.add(kind, h.kind.site).Host = h
	}
}

// Notice returns the next unread event, or nil. All must be read before the next Tick.
func (g *Grid) Notice() *Event {
	n := &g.notices
	if n.read < len(n.events) {
		n.read++
		return &n.events[n.read-1]
	}
	n.events, n.read = n.events[:0], 0
	g.vms.recycle()
	return nil
}
