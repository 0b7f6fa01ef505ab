// Package network carries jobs, data, messages and reports between sites.
package network

import (
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

// The kinds of event that it reports.
const (
	Reached   = grid.HostEmptied + 1 + iota // VM came to Site from another
	Delivered                               // a message reached Site
)

const (
	vmReaches  = clock.Network + 0 + clock.Arrivals
	vmReturned = clock.Network + 1 + clock.Ends
	mailDue    = clock.Network + 2 + clock.Timers
	reportDue  = clock.Network + 3 + clock.Timers + clock.Routine
)

// Message is a note from one site's policy to another's. The meaning of its fields is theirs.
type Message struct {
	From, To int
	Topic    int
	Keys     [2]int
	Value    float64
}

// Network is what is under way between the sites of a grid.
type Network struct {
	Paths   *setup.Network
	Message Message // the last to be delivered

	g    *grid.Grid
	hops index.Table[int32] // by VM
	mail []Message
	free []int32 // places in mail

	rounds    [][]Report // the newest first; each is kept until a newer one has reached every site
	current   []Report   // of each site, as it was last asked for
	ranBefore []float64  // seconds that jobs ran at each site before the books were opened
}

// New returns the network of a new grid.
func New(g *grid.Grid) Network {
	n := Network{Paths: g.Setup.Network, g: g, current: make([]Report, len(g.Sites)), ranBefore: make([]float64, len(g.Sites))}
	if n.Paths == nil {
		n.Paths = setup.FreeNetwork(len(g.Sites))
	}
	n.publish()
	return n
}

// CopyFrom makes n a copy of another network, for a copy of its grid.
func (n *Network) CopyFrom(from *Network, g *grid.Grid) {
	n.Paths, n.g, n.hops = from.Paths, g, append(n.hops[:0], from.hops...)
	n.mail, n.free = append(n.mail[:0], from.mail...), append(n.free[:0], from.free...)
	n.current, n.ranBefore = append(n.current[:0], from.current...), append(n.ranBefore[:0], from.ranBefore...)
	n.rounds = slices.Grow(n.rounds[:0], len(from.rounds))[:len(from.rounds)]
	for i, round := range from.rounds {
		n.rounds[i] = append(n.rounds[i][:0], round...)
	}
}

// Handle carries out one of the network's events. It returns the VM whose output has come home, if it was that.
func (n *Network) Handle(e clock.Event) (returned *grid.VM) {
	g := n.g
	switch e.Kind() {
	case mailDue:
		n.Message, n.free = n.mail[e.Key], append(n.free, int32(e.Key))
		g.Notify(grid.Event{Kind: Delivered, Site: n.Message.To})
	case reportDue:
		n.publish()
	case vmReturned:
		return g.Find(grid.Ref(e.Key))
	case vmReaches:
		vm := g.Find(grid.Ref(e.Key))
		if vm == nil {
			break
		}
		if _, isPart := vm.Parent(); isPart {
			g.Enqueue(vm, vm.Site(), false)
			break
		}
		g.Hold(vm, workload.Pending, vm.Site())
		g.Notify(grid.Event{Kind: Reached, VM: vm})
	}
	return nil
}

// Send delivers a message after the latency of its path.
func (n *Network) Send(m Message) {
	slot := int32(len(n.mail))
	if last := len(n.free) - 1; last >= 0 {
		slot, n.free = n.free[last], n.free[:last]
		n.mail[slot] = m
	} else {
		n.mail = append(n.mail, m)
	}
	n.g.Clock.ScheduleIn(clock.Messages, n.g.Clock.Now+n.Paths.Path(m.From, m.To).Latency, mailDue, int64(slot))
}

// DropMail loses the messages that are under way, which would mean nothing to another policy.
func (n *Network) DropMail() {
	if len(n.mail) > len(n.free) {
		n.g.Clock.Drop(func(k clock.Kind) bool { return k == mailDue })
		n.mail, n.free = n.mail[:0], n.free[:0]
	}
}
