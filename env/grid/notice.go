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

// notices holds events until the change that caused them is complete, so that whoever reacts meets a
// consistent grid.
type notices struct {
	events []Event
	read   int
}

func (g *Grid) notify(e Event) { g.notices.events = append(g.notices.events, e) }

func (g *Grid) notifyVM(kind EventKind, vm *VM) {
	e := Event{Kind: kind, Site: int(vm.site), VM: vm}
	if vm.seat.host != none {
		e.Host = &g.hosts[vm.seat.host]
	}
	g.notify(e)
}

func (g *Grid) notifyHost(kind EventKind, h *Host) {
	g.notify(Event{Kind: kind, Site: h.Site(), Host: h})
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
