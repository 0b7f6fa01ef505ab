package grid

// EventKind says what an Event reports.
type EventKind uint8

// The kinds of event. Those that concern a VM are reported for each part of a job too: see VM.Parent.
// Packages agent and sites have more.
const (
	Arrived     EventKind = iota // VM was submitted at Site
	Enqueued                     // VM joined Site's queue
	Placed                       // VM was given Host
	Started                      // VM began to run, for the first time or after a crash
	Resized                      // VM wants another reservation
	Migrated                     // VM now runs on Host
	Ended                        // VM's job stopped running on Host
	Completed                    // VM's job is done, its output delivered
	Rejected                     // VM's job was turned away
	WentIdle                     // VM is kept on Host without a job
	Withdrawn                    // a VM has left Site's queue unplaced
	Freed                        // Host has more room
	HostEmptied                  // Host is on and has no VM
)

// Event tells agents and policies what has just happened. Its pointers are valid until they return.
type Event struct {
	Kind EventKind
	Site int
	VM   *VM
	Host *Host
	Key  int64 // of a timer
}

// EventKinds is a set of kinds of event.
type EventKinds uint32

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
}

// Notify reports an event. One that has a VM is given the VM's site and last host.
func (g *Grid) Notify(e Event) {
	if e.VM != nil {
		g.notifyVM(e.Kind, e.VM)
	} else if g.Heard.Has(e.Kind) || e.Kind == Freed {
		g.notices.events = append(g.notices.events, e)
	}
}

func (g *Grid) notifyVM(kind EventKind, vm *VM) {
	if g.Heard>>kind&1 != 0 {
		g.addNotice(kind, int(vm.site), vm, vm.seat.Host)
	}
}

// addNotice fills in an event where it lies, which is much quicker than copying it there.
func (g *Grid) addNotice(kind EventKind, site int, vm *VM, host int32) {
	g.notices.events = append(g.notices.events, Event{})
	e := &g.notices.events[len(g.notices.events)-1]
	e.Kind, e.Site, e.VM = kind, site, vm
	if host != none {
		e.Host = &g.Hosts[host]
	}
}

// Notice completes the last change, and returns the next unread event, or nil. All must be read before
// anything else is taken from the clock.
func (g *Grid) Notice() *Event {
	if len(g.marked) > 0 {
		g.Refresh()
	}
	n := &g.notices
	if n.read < len(n.events) {
		n.read++
		return &n.events[n.read-1]
	}
	n.events, n.read = n.events[:0], 0
	g.vms.Recycle()
	return nil
}
