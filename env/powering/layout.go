package powering

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// rounding is more than the error in a sum of shares of hosts.
const rounding = 1e-6

// layout is the hosts of a pool that no job is expected to hold, as steps in time. A step lasts until the next, and
// has a stock for each kind of host.
type layout struct {
	kinds  int
	times  []time.Duration
	stocks []stock // by step, then kind

	changes []change  // scratch
	least   []float64 // scratch, by kind
}

// stock counts free hosts. The cold ones are those of the free that have yet to be woken.
type stock struct{ free, cold float64 }

// change is hosts that come free.
type change struct {
	at   time.Duration
	kind int
	stock
}

// claim is what a queued job asks of a layout.
type claim struct {
	length time.Duration
	pieces slots
	slots  []slots // of an empty host of each kind
}

// slots is wide.Slots for shares of hosts.
type slots struct{ large, any float64 }

func (l *layout) step(i int) []stock { return l.stocks[i*l.kinds:][:l.kinds] }

// note adds a change, in any order. Call accumulate after the last.
func (l *layout) note(c change) {
	if n := len(l.changes) - 1; n >= 0 && l.changes[n].at == c.at && l.changes[n].kind == c.kind {
		l.changes[n].free, l.changes[n].cold = l.changes[n].free+c.free, l.changes[n].cold+c.cold
	} else {
		l.changes = append(l.changes, c)
	}
}

// accumulate turns the changes into steps, from a time at which so many kinds have no host free.
func (l *layout) accumulate(from time.Duration, kinds int) {
	slices.SortFunc(l.changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	l.kinds, l.times, l.stocks = kinds, append(l.times[:0], from), append(l.stocks[:0], make([]stock, kinds)...)
	for _, c := range l.changes {
		if last := len(l.times) - 1; c.at > l.times[last] {
			l.times, l.stocks = append(l.times, c.at), append(l.stocks, l.step(last)...)
		}
		s := &l.stocks[len(l.stocks)-kinds+c.kind]
		s.free, s.cold = s.free+c.free, s.cold+c.cold
	}
	l.changes, l.least = l.changes[:0], append(l.least[:0], make([]float64, kinds)...)
}

// take gives a job hosts at the first step, from a given one on, at which they are free for long enough. It returns
// that step, or -1 if there is none. It takes awake hosts before cold ones, and those too small for a large piece last.
func (l *layout) take(from int, c *claim) int {
	first, end := l.find(from, c)
	if first < 0 {
		return -1
	}
	until := workload.After(l.times[first], c.length)
	if end == len(l.times) || l.times[end] > until {
		l.times, l.stocks = slices.Insert(l.times, end, until), append(l.stocks, l.step(0)...)
		copy(l.stocks[end*l.kinds:], l.stocks[(end-1)*l.kinds:])
	}
	lacking := c.pieces.any
	for _, turn := range [...]struct{ awake, large bool }{{l.kinds > 1, true}, {false, true}, {false, false}} {
		for kind := 0; kind < l.kinds && lacking > rounding; kind++ {
			most, each := l.least[kind], c.slots[kind]
			if s := l.step(first)[kind]; turn.awake {
				most = min(most, s.free-s.cold)
			}
			if most <= 0 || each.any == 0 || turn.large && each.large == 0 {
				continue
			}
			hosts := min(most, lacking/each.any)
			l.least[kind], lacking = l.least[kind]-hosts, lacking-hosts*each.any
			for i := first; i < end; i++ {
				l.stocks[i*l.kinds+kind].free -= hosts
			}
		}
	}
	return first
}

// find returns the steps that take would give a job, or -1, and leaves in least the hosts that are free through them.
func (l *layout) find(from int, c *claim) (first, end int) {
	if l.kinds == 1 {
		return l.findInOneKind(from, c)
	}
	for first, end = from, from; end < len(l.times) && (end == first || l.times[end]-l.times[first] < c.length); {
		var then, throughout slots
		for kind, s := range l.step(end) {
			if end == first || s.free < l.least[kind] {
				l.least[kind] = s.free
			}
			then.add(c.slots[kind], s.free+rounding)
			throughout.add(c.slots[kind], l.least[kind]+rounding)
		}
		switch {
		case throughout.covers(c.pieces):
			end++
		case then.covers(c.pieces): // on other kinds than before
			first, end = first+1, first+1
		default:
			first, end = end+1, end+1
		}
	}
	if first == len(l.times) {
		return -1, -1
	}
	return first, end
}

// findInOneKind is a quicker find for a pool of like hosts. It leaves in least just the hosts that the job takes.
func (l *layout) findInOneKind(first int, c *claim) (_, end int) {
	times, hosts := l.times, c.pieces.any/c.slots[0].any
	for end = first; end < len(times) && (end == first || times[end]-times[first] < c.length); end++ {
		if l.stocks[end].free < hosts-rounding {
			first = end + 1
		}
	}
	if first == len(times) {
		return -1, -1
	}
	l.least[0] = hosts
	return first, end
}

func (s *slots) add(each slots, hosts float64) {
	s.large, s.any = s.large+each.large*hosts, s.any+each.any*hosts
}

func (s slots) covers(pieces slots) bool { return s.large >= pieces.large && s.any >= pieces.any }
