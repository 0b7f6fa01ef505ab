package grid

import (
	"math"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/power"
)

// marks say what has happened to a host since it was last refreshed.
type marks uint8

const (
	changed marks = 1 << iota
	freed         // it has more room
	woken         // it has come on
)

func (g *Grid) mark(h *Host, m marks) {
	if h.marks == 0 {
		g.marked = append(g.marked, h.id)
	}
	h.marks |= m
}

// reserve changes a reservation at a seat from one size to another.
func (g *Grid) reserve(at numa.Seat, from, to Resources) {
	h, gained := &g.Hosts[at.Host], from.Minus(to)
	if at.Nodes == 1 {
		g.Room[at.First] = g.Room[at.First].Plus(gained)
	} else {
		gained = g.Room.Change(at, from, to)
	}
	s := &g.Sites[h.group.site]
	h.free, s.Free = h.free.Plus(gained), s.Free.Plus(h.group.limited(gained))
	g.mark(h, changed)
}

// Refresh completes a change: it books and indexes each host that was touched, and reports the room that
// was freed. The books and the searches of a pool are right only after it.
func (g *Grid) Refresh() {
	for i := 0; i < len(g.marked); i++ {
		h := &g.Hosts[g.marked[i]]
		if h.marks&freed != 0 && h.wanting {
			g.regrow(h)
		}
		if h.load > h.group.capacity.CPU || h.rate != 1 || h.level.Speed != 1 {
			g.pace(h)
		}
		last := i // The hosts of a wide job mostly change alike, and are then booked as one.
		for last+1 < len(g.marked) && h.isTwin(&g.Hosts[g.marked[last+1]]) {
			last++
		}
		g.book(h, last-i+1)
		p := g.Pool(h.Site())
		p.index(h)
		isNews := h.marks&(freed|woken) != 0
		if isNews {
			g.report(p, h, true)
		}
		h.marks = 0
		for ; i < last; i++ {
			twin := &g.Hosts[g.marked[i+1]]
			twin.booked = h.booked
			p.indexTwin(twin, h)
			if isNews {
				g.report(p, twin, g.Heard.Has(Freed))
			}
			twin.marks = 0
		}
	}
	g.marked = g.marked[:0]
}

// report tells of a host that has more room or has woken. The room can be left out if it is no news.
func (g *Grid) report(p *Pool, h *Host, room bool) {
	if room && (h.marks&freed != 0 || h.state == power.On && g.AwakeOnly()) && (p.QueueLen() > 0 || g.Heard.Has(Freed)) {
		g.addNotice(Freed, h.Site(), nil, h.id)
	}
	if h.Empty() && h.state == power.On {
		h.since = g.Clock.Now
		if g.Heard.Has(HostEmptied) {
			g.addNotice(HostEmptied, h.Site(), nil, h.id)
		}
	}
}

// isTwin reports whether another marked host needs just the refreshing that this one does.
func (h *Host) isTwin(o *Host) bool {
	return h.level == o.level && h.group.nodes.Count == 1 && h.group.GPUs == 0 && h.rate == 1 && o.rate == 1 && !h.wanting && h.Empty() == o.Empty() &&
		h.status == o.status && h.free == o.free && h.busy == o.busy && h.load == o.load && h.use == o.use && h.booked == o.booked
}

// book enters a host in the ledger, and so many twins in all.
func (g *Grid) book(h *Host, twins int) {
	k := h.group
	var is ledger.Entry
	is.Draw, is.Activity = power.FromWatts(h.Watts()*k.pue), h.Activity()
	if h.on {
		occupied := h.occupied()
		is.On, is.Capacity, is.Served = 1, k.capacity.CPU, min(occupied, k.capacity.CPU)
		is.Short, is.Demanded, is.Reserved = occupied-is.Served, h.demanded, k.limit.CPU-h.free.CPU
		is.Memory, is.Work, is.Utility = min(h.memory, k.limit.Memory), h.work*h.rate, h.utility*h.rate
		if is.Short > 0 {
			is.Overloaded = 1
		}
		if h.rate != 1 { // Slowed jobs hold their memory for longer, which the bound must not count as needed.
			is.Memory = int64(float64(is.Memory) * h.rate)
		}
		if speed := h.level.Speed; speed != 1 { // these count CPU at full speed
			is.Short, is.Demanded = int64(math.Ceil(float64(is.Short)*speed)), h.series+int64(float64(h.demanded-h.series)*speed)
			is.Work += float64(h.series) * h.rate * (1/speed - 1)
		}
	}
	if k.capacity.GPU > 0 {
		g.bookGPUs(h)
	}
	if twins == 1 {
		g.Ledger.Book(k.site, k.meter, &h.booked, &is)
		return
	}
	g.Ledger.Book(k.site, k.meter, new(h.booked.Times(twins)), new(is.Times(twins)))
	h.booked = is
}
